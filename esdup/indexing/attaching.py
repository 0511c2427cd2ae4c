from typing import Any

from esdup import cluster
from esdup.cluster import Attached

__all__ = ["Attached", "Attachment"]


class Attachment:
    def __init__(
        self, engine: Any, name: str, text: Any, title: Any, on_error: Any, on_progress: Any
    ) -> None:
        self._name, self._attachment = name, cluster.Attachment(engine, getattr(engine, "name", ""))
        self._options: Any = {"text_fields": text, "title_field": title, "on_error": on_error}

    def beside(self, target: Any, *, dry_run: bool) -> Attached:
        return self._attachment.run(self._name, {}, lambda _: target(), 0, dry_run=dry_run, **self._options)

    def in_place(self, wanted: Any, *, dry_run: bool) -> Attached:
        unused: Any = None
        return self._attachment.run(
            self._name, wanted, unused, 0, in_place=True, dry_run=dry_run, **self._options
        )
