"""All Dagster wiring: assets, checks, jobs, sensors and schedules."""
