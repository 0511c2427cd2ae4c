"""An index's link to the user's indexes. Every `Index` has one, so the rest is imported only when used."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any, Unpack, cast

from esdup.documents import OnError
from esdup.duplicates.policy import DuplicateOptions
from esdup.engines.base import Engine
from esdup.errors import UsageError, refuse_unknown_options

if TYPE_CHECKING:
    from threading import Event

    from esdup.engines.server import ServerEngine
    from esdup.settings import Settings

_BEHIND_SECONDS, _UNATTACHED_SECONDS = 0.2, 5.0
"""For so long, queries share one count of what is behind, or one finding that nothing is attached."""


@dataclass
class Attached:
    """What a run did, or under `dry_run` would do."""

    fingerprinted: int = 0
    unchanged: int = 0
    deleted: int = 0
    passed_over: int = 0
    """Documents that someone changed just as they were being fingerprinted. The next pass takes them."""

    def __add__(self, later: "Attached") -> "Attached":
        total = Attached(*map(sum, zip(astuple(self), astuple(later), strict=True)))
        total.unchanged = self.unchanged
        return total


@dataclass(frozen=True)
class PreparedTemplate:
    """A template of the user's, with esdup's mapping in it."""

    name: str
    path: str
    """Where on the server `body` is put."""
    body: dict[str, Any]
    changed: bool
    """False if it had the mapping already."""


class AttachOptions(DuplicateOptions, total=False):
    """If none of the `DuplicateOptions` is given, those of the last run hold."""

    text_fields: Sequence[str] | None
    """Dotted paths. By default those of the last run or of the mapping, and otherwise `text`."""
    title_field: str | None
    """The same, and otherwise `title`. "" is none."""
    in_place: bool
    dry_run: bool
    follow: bool
    """Keep in step with the source until `stop` is set."""
    stop: "Event"
    interval: float
    """The seconds between two looks at the source while following."""
    slice: tuple[int, int] | None
    """(2, 8) takes the second of eight equal shares of the documents."""
    on_error: OnError | None
    on_progress: Callable[[int, int], None]
    on_pass: Callable[[Attached], None]
    """While following, takes what each pass did."""


class Attachment:
    def __init__(self, engine: Engine | None, name: str) -> None:
        """`engine` is that of a server. An embedded index gives None, and can attach to nothing."""
        self._engine = cast("ServerEngine | None", engine)
        self._name = name
        self._behind: tuple[float, int | None] = -math.inf, None

    def run(
        self,
        source: str,
        wanted: Mapping[str, Any],
        settings: Callable[[bool], "Settings"],
        processes: int,
        **options: Unpack[AttachOptions],
    ) -> Attached:
        """`wanted` has the settings that the user chose. `settings(True)` creates the index if need be."""
        refuse_unknown_options(options, AttachOptions.__optional_keys__, "attach")
        if options.get("in_place", False) != (source == self._name):
            raise UsageError("attach copies into an index of another name, unless it is done in place")
        engine = self._server()
        from esdup.cluster.beside import Beside
        from esdup.cluster.following import Follower, check_options
        from esdup.cluster.in_place import InPlace

        check_options(options)
        target = (
            InPlace(engine, source, wanted, options)
            if source == self._name
            else Beside(engine, source, settings, options)
        )
        try:
            return Follower(target, processes, options).run()
        finally:
            self._behind = -math.inf, None

    def prepare_template(
        self,
        wanted: Mapping[str, Any],
        *,
        text_fields: Sequence[str] | None = None,
        title_field: str | None = None,
        dry_run: bool = False,
    ) -> PreparedTemplate:
        from esdup.cluster.preparing import prepare_template

        return prepare_template(
            self._server().connection, self._name, wanted, text_fields, title_field, dry_run
        )

    def behind(self, *, fresh: bool = False) -> int | None:
        """About how many changes to the user's documents are not fingerprinted yet. None if not attached."""
        if self._engine is None:
            return None
        expiry, count = self._behind
        if fresh or time.monotonic() > expiry:
            from esdup.cluster.backlog import backlog

            count = backlog(self._engine)
            self._behind = (
                time.monotonic() + (_UNATTACHED_SECONDS if count is None else _BEHIND_SECONDS),
                count,
            )
        return count

    def _server(self) -> "ServerEngine":
        if self._engine is None:
            raise UsageError("your own index lies on a server, so this needs a URL or a client")
        return self._engine
