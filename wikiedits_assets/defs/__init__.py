"""All Dagster wiring: assets, checks, jobs, sensors and schedules."""

import warnings

import dagster as dg

# These tell of Dagster's features in preview, about which no user can do anything.
for category in (dg.PreviewWarning, dg.BetaWarning):
    warnings.simplefilter("ignore", category)
