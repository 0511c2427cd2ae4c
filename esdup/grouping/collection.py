"""Moved to `esdup.duplicates.collection`."""

from esdup.duplicates.collection import Members as Members
from esdup.duplicates.collection import dedupe as dedupe
