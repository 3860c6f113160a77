"""Each wiki's namespaces."""
