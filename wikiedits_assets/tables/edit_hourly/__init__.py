"""wmf.edit_hourly: edits counted by hour and by who, where and how."""
