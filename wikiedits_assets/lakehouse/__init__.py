"""Iceberg for any table, and the engines that read and write it. It knows nothing of wikis."""
