"""Reading the lake with SQL. Imports no Dagster, so that it starts fast."""
