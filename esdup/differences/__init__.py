"""List what differs between two texts, and classify each difference."""

from pathlib import Path

from esdup.text.wordlists import WordLists

lists = WordLists(Path(__file__).with_name("wordlists"))
