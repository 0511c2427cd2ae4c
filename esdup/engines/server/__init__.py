"""The engine for Elasticsearch and OpenSearch."""

from esdup.engines.server.engine import ServerEngine

__all__ = ["ServerEngine"]
