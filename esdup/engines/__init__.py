"""Stores that keep documents and return candidates for keys. They never judge text."""
