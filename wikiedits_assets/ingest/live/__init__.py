"""Follows wikis' changes as they happen, and replays recordings of them."""
