"""The web server: the trending API and its page."""
