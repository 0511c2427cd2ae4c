"""What an engine raises when its files are not as it wrote them."""

from esdup.errors import EngineError


class DamagedIndexError(EngineError):
    """The index cannot be searched or written to until it is rebuilt."""


class DocumentsLostError(DamagedIndexError):
    """Ends a scan of a damaged index, after every document that survives, if any may be missing or wrong."""
