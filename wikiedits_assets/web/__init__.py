"""The web server: the trending API, its page and the explorer."""
