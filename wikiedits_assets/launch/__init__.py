"""Whole jobs that a user starts, from the command line or the Launchpad."""
