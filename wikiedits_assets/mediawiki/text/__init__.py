"""Words, the differences between texts, and who wrote each word."""
