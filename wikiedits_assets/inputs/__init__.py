"""Finding, downloading, classifying and staging dumps."""
