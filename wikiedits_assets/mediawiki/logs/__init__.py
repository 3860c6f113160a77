"""A wiki's log: its items, their dumps, and what they tell. The API's reader is in api/."""
