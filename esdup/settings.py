"""What an index records about how it was built, and the check that this client would build it alike."""

import base64
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from esdup.documents import Document
from esdup.errors import IndexMismatchError, InputError, UsageError
from esdup.fingerprints.fields import Fingerprinter, digest
from esdup.fingerprints.metadata import spelled, tag, values
from esdup.text.normalise import normalise
from esdup.text.words import vocabulary

FORMAT = 3
"""Goes up with any change to the keys or to how they are stored."""

_PROBE = (
    "<p>圖書館的新館將於下月向讀者開放，館內設有少兒閱覽區、古籍修復室和２４小時自助借還點。</p>"
    "The new wing opens next month &amp; stays open late. Читальный зал работает до утра."
)


@dataclass(frozen=True, kw_only=True)
class Settings:
    lean: bool = False
    dictionary: str = ""
    """The text of the user's dictionary."""
    tenant_field: str | None = None
    layout: Mapping[str, Any] | None = None
    """For an index of the user's own documents, their `text_fields` and `title_field`."""

    @cached_property
    def fingerprinter(self) -> Fingerprinter:
        return Fingerprinter(vocabulary(self.dictionary), self.lean)

    @cached_property
    def probe(self) -> str:
        """A digest of a fixed text's keys. It changes if a library or table that they rest on does."""
        [fields] = self.fingerprinter.fields([Document("", _PROBE)], normalise([_PROBE]))
        return digest(*sorted(tokens.encode() for tokens in fields.values() if isinstance(tokens, str)))

    def to_json(self) -> dict[str, Any]:
        packed = (
            base64.b64encode(zlib.compress(self.dictionary.encode())).decode() if self.dictionary else None
        )
        optional = {"dictionary": packed, "tenant_field": self.tenant_field, "layout": self.layout}
        return {"format": FORMAT, "probe": self.probe, "lean": self.lean} | {
            k: v for k, v in optional.items() if v
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Settings":
        packed = stored.get("dictionary")
        return cls(
            lean=bool(stored.get("lean")),
            dictionary=zlib.decompress(base64.b64decode(packed)).decode() if packed else "",
            tenant_field=stored.get("tenant_field"),
            layout=stored.get("layout"),
        )

    def check(self, stored: Mapping[str, Any], name: str) -> None:
        """Refuse an index whose keys this client would not reproduce."""
        remedy = "`esdup attach --in-place`" if self.layout else "`esdup reindex`"
        if stored.get("format") != FORMAT:
            raise IndexMismatchError(
                f"index {name!r} has format {stored.get('format')}, and this esdup uses format {FORMAT}; "
                f"upgrade esdup, or rebuild the index with {remedy}"
            )
        if stored.get("probe") != self.probe:
            raise IndexMismatchError(
                f"index {name!r} has other fingerprints than this installation makes; run {remedy}"
            )

    def require_words(self, purpose: str) -> None:
        if self.lean:
            remedy = (
                "`esdup attach --in-place` without --lean" if self.layout else "`esdup reindex --no-lean`"
            )
            raise UsageError(
                f"{purpose} needs the words that a lean index leaves out; turn them on with {remedy}"
            )

    def tenant_tags(self, tenant: str) -> tuple[str, ...]:
        """The tags of a Scope that keeps to one tenant."""
        return (tag(self.tenant_field, tenant),) if self.tenant_field else ()

    def tenant(self, document: Document) -> str:
        """The document's tenant, or "" on an index that has none."""
        if self.tenant_field is None:
            return ""
        found = [spelled(value) for name, value in values(document.meta) if name == self.tenant_field]
        if len(found) != 1 or not found[0]:
            raise InputError(
                f"record {document.id!r} needs one value in the tenant field {self.tenant_field!r}"
            )
        return found[0]
