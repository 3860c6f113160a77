"""wmf.editor_month: what each account did in each month, and the retention of new editors."""
