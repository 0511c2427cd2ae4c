"""List what differs between two texts, and classify each difference.

The steps, in order:

- `identity` proves two texts exact copies, and `prefilter` proves them different, with no alignment.
- `spelling` and `latex` give each text one spelling, and `tokenising` cuts that into tokens.
- `options` pairs the parts of two questions, and `edits` aligns the parts.
- `classifying` gives each edit a kind. It asks `frames` about what surrounds the content, `additions`
  about whole sentences, and `inline` about words.
- `comparison` runs the steps, and says whether the differences leave the two texts duplicates.
"""

from pathlib import Path

from esdup.text.wordlists import WordLists

lists = WordLists(Path(__file__).with_name("wordlists"))
