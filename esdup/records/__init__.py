"""Find the text in a record, whether that comes from a file or from Python."""
