"""TSV history that has been read, and that history has not adopted yet."""
