"""The assets. Each table is built by its own asset's step, and by nothing else."""
