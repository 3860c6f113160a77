"""What decides by looking at the tables: loads, builds and the follower."""
