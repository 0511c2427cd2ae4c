"""Learn a dictionary from a corpus: new Chinese words, and the IDF of every word."""

from esdup.learning.dictionary import Learned, learn

__all__ = ["Learned", "learn"]
