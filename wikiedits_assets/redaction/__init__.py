"""What wikis have hidden, and its removal from every table."""
