"""Builds one partition of one table from what the lake holds. Each asset's step calls one."""
