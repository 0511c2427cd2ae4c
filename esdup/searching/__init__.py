"""Answering queries against an index: candidates from the engine, verdicts from `matching`."""
