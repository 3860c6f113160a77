"""After any fault, each table is as it was or would have been, and the next run succeeds."""
