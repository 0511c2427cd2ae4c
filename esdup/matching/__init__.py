"""Aligning and judging texts."""
