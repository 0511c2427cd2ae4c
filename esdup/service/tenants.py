"""The index as one caller sees it. All that keeps a tenant to its own documents is here."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import esdup
from esdup import Document, IndexMissingError
from esdup.service.failures import RequestError

_ID_KEYS = frozenset(["id", "query", "duplicate_of", "conflict"])


class TenantView:
    """Translates ids and filters for a caller's tenant. For a caller with no tenant, it changes nothing.

    An index has one set of ids. So that a tenant can neither replace another's document nor learn that it
    exists, what it adds is stored as "TENANT:ID", and shown to it without that prefix.
    """

    def __init__(self, index: "esdup.Index", tenant_field: str | None, tenant: str | None) -> None:
        assert tenant is None or tenant_field is not None
        self.index, self.tenant, self.tenant_field = index, tenant, tenant_field
        self._prefix = "" if tenant is None else f"{tenant}:"

    def filter(self, asked: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The caller's filter, kept within its tenant."""
        if self.tenant is None:
            return dict(asked or {})
        own = {str(self.tenant_field): self.tenant}
        if any(str(value) != self.tenant for name, value in (asked or {}).items() if name in own):
            raise self._other_tenant()
        return {**(asked or {}), **own}

    def get(self, id: str) -> Document | None:
        """The stored document that the caller knows by this id."""
        found = (self.index.get(each) for each in self.stored_ids([id]))
        return next((each for each in found if each and self._is_own(each)), None)

    def stored_ids(self, ids: Iterable[str]) -> list[str]:
        """What these ids may be stored as. Documents that the operator indexed have no prefix."""
        return list(dict.fromkeys(prefix + id for id in ids for prefix in ("", self._prefix)))

    def to_store(self, document: Document) -> Document:
        """The document with the caller's tenant, under the id that it is stored by."""
        if self.tenant is None:
            return document
        if self._tenant_of(document) not in (None, self.tenant):
            raise self._other_tenant()
        id = self._prefix + document.id
        with suppress(IndexMissingError):
            if (unprefixed := self.index.get(document.id)) and self._is_own(unprefixed):
                id = document.id
        meta = document.meta if self._is_own(document) else {**document.meta, **self.filter()}
        return replace(document, id=id, meta=meta)

    def shown(self, answer: Any, is_id: bool = False) -> Any:
        """An answer's JSON, with ids as the caller knows them."""
        if self.tenant is None:
            return answer
        if isinstance(answer, dict):
            return {key: self.shown(value, key in _ID_KEYS) for key, value in answer.items()}
        if isinstance(answer, list):
            return [self.shown(each, is_id) for each in answer]
        return answer.removeprefix(self._prefix) if is_id and isinstance(answer, str) else answer

    def _is_own(self, document: Document) -> bool:
        return self.tenant is None or self._tenant_of(document) == self.tenant

    def _tenant_of(self, document: Document) -> str | None:
        return esdup.tenant_of(document, str(self.tenant_field))

    def _other_tenant(self) -> RequestError:
        return RequestError("forbidden", f"this token is only for {self.tenant_field} {self.tenant!r}")
