"""Sorting a stream of documents into groups of duplicates."""
