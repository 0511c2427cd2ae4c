"""Words that say little about a subject."""

from esdup.text.wordlists import wordlists

STOP_WORDS = wordlists.words("stop_words")
EVERYDAY_WORDS = wordlists.words("everyday_words")
