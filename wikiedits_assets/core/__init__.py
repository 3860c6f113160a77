"""What every family of assets shares: partitions, checks and publishing."""
