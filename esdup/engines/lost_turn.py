"""What can go wrong with a writer's turn, which `Engine.exclusive` gives."""

from esdup.errors import EngineError


class TurnLostError(EngineError):
    """The writer was silent for so long that others may have gone ahead, so it must decide again."""
