"""The engine that needs no server."""

from esdup.engines.embedded.engine import EmbeddedEngine

__all__ = ["EmbeddedEngine"]
