# Copied into a new lake's dagster/ folder. Edit it there.
telemetry:
  enabled: false

# The pop-up that asks for an email address.
nux:
  enabled: false

python_logs:
  managed_python_loggers: [wikiedits]
  python_log_level: INFO

# Steps report through the event log, and capturing a command's output would hide its progress.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

concurrency:
  runs:
    max_concurrent_runs: 8
  pools:
    # A pooled run may use the whole of MEMORY_LIMIT.
    granularity: run
    default_limit: 2

# The stream is not followed between one run and the next, so the queue is read often.
run_coordinator:
  module: dagster.core.run_coordinator
  class: QueuedRunCoordinator
  config:
    dequeue_interval_seconds: 1

run_monitoring:
  enabled: true
  free_slots_after_run_end_seconds: 60

retention:
  schedule:
    purge_after_days: 30
  sensor:
    purge_after_days: 7
