"""The sensors and schedules that `up` runs."""
