"""The failures of an engine that its callers can recover from."""

from esdup.errors import EngineError


class DamagedIndexError(EngineError):
    """The index cannot be searched or written to until it is rebuilt."""


class DocumentsLostError(DamagedIndexError):
    """Ends a scan of a damaged index, after every document that survives, if any may be missing or wrong."""


class TurnLostError(EngineError):
    """A writer in `Engine.exclusive` was silent for so long that others may have gone ahead of it."""
