"""Normalising text and cutting it into weighted words."""
