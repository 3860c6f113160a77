"""Reads the messages of EventStreams. The connection is in resources/."""
