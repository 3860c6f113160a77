"""wmf.wikistats_monthly: the monthly figures of Wikistats, by its own definitions."""
