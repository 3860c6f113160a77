"""The Dagster configuration that every lake starts with."""
