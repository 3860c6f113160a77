"""The SQL of each view. It is only written here: the explorer's connection runs it."""
