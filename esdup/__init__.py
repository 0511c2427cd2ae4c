"""Find where a text was seen before."""
