"""What a URL can ask for, how that is read and worded, and where a click leads. No SQL is run."""
