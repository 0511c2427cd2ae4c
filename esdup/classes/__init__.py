"""Check a class of essays against each other, with no index."""

from esdup.classes.checking import check_class
from esdup.classes.results import ClassResult, Pair, SharedPassage

__all__ = ["ClassResult", "Pair", "SharedPassage", "check_class"]
