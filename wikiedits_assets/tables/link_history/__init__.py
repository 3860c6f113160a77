"""Each link that a page has held, and from when until when."""
