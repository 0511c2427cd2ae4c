"""Results as people read them: on a terminal, in a page or in a table."""
