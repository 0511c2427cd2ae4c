"""Moved to `esdup.duplicates.hits`."""

from esdup.duplicates.hits import fold_hits as fold_hits
