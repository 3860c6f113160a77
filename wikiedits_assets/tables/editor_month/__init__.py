"""wmf.editor_month: what each editor did in each month, and the retention of new editors."""
