"""The ways that documents get into an index."""
