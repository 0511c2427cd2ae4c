"""What exact copies have in common."""

from esdup.text.normalise import Text


def identity(text: Text) -> bytes:
    """Equal only for exact copies, and empty for a text with no letter or digit, which is nobody's copy."""
    return text.identity if text.weight else b""
