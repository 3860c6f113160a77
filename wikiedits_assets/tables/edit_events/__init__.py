"""wmf.edit_events: changes as they happen, from EventStreams or a recording."""
