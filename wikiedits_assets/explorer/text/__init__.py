"""The answers that come from pages' texts, and not from counts of edits."""
