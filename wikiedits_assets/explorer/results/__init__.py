"""Shapes a query's rows as charts and lists, with what must be said about them."""
