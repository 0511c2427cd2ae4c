"""Cleaning a training corpus: its shards, its test set, its repeated paragraphs, and runs on Dask."""
