"""Sizes past which input is refused by name."""

DOCUMENT_BYTES = 32 * 2**20
"""One document's text as UTF-8. With its keys it still fits a server's 100 MB request."""

ID_CHARACTERS = 8192
