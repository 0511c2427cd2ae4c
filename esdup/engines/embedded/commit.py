"""One commit of a generation, checked for damage and open for reading."""

import time
from contextlib import suppress
from pathlib import Path

from esdup.engines.embedded import checksums, postings, segments
from esdup.engines.embedded.files import Stamp, stamp
from esdup.engines.embedded.postings import Postings
from esdup.engines.embedded.segments import Segments
from esdup.engines.errors import DamagedIndexError

_WATCHING_SHARE = 1 / 200
"""The most of its time that a busy reader spends on seeing whether its files have been touched."""

_TRUST_SECONDS = 600
"""A process that stays up checks its files afresh after this long, since a disk may fail at any time."""


class Commit:
    """It stays readable when later commits delete its files."""

    def __init__(self, generation: Path, earlier: "Commit | None" = None) -> None:
        """The files that an `earlier` commit has checked lately are not read through again."""
        self.generation, self.damaged = generation, list[str]()
        self._segments: Segments | None = None
        self._postings: Postings | None = None
        self._lists = {
            str(generation / name): stamp(generation / name) for name in (segments.LIST, postings.LIST)
        }
        self._files: dict[str, Stamp] = {}
        self._watch_at = 0.0
        self._trusted_until: float = time.monotonic() + _TRUST_SECONDS
        if earlier and earlier._is_trusted():
            self._trusted_until, self._files = earlier._trusted_until, earlier._files
        self._check_files()
        if all(name.endswith((".postings", postings.LIST)) for name in self.damaged):
            self._open_segments()
        # Postings are published before their commit and purged after it, so these two agree.
        self._open_postings()

    @classmethod
    def latest(cls, generation: Path, earlier: "Commit | None") -> "Commit":
        """What looks like damage while another process commits is only a file that it has merged away."""
        while True:
            commit = earlier = cls(generation, earlier)
            if not commit._is_superseded():
                return commit

    def is_current(self) -> bool:
        """False after a later commit, or once anything else has touched one of its files."""
        if self.damaged or self._is_superseded() or not self._is_trusted():
            return False
        if (started := time.perf_counter()) >= self._watch_at:
            if any(stamp(f"{self.generation}/{name}") != known for name, known in self._files.items()):
                return False
            self._watch_at = started + (time.perf_counter() - started) / _WATCHING_SHARE
        return True

    @property
    def has_documents(self) -> bool:
        """Whether `segments` works. It does if only the postings are damaged."""
        return self._segments is not None

    @property
    def segments(self) -> Segments:
        if self._segments is None:
            raise self.damage()
        return self._segments

    @property
    def postings(self) -> Postings:
        if self._postings is None:
            raise self.damage()
        return self._postings

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(known[1] for known in self._files.values())

    def damage(self) -> DamagedIndexError:
        return damage_in(self.generation.parent, [f"{self.generation.name}/{name}" for name in self.damaged])

    def _is_trusted(self) -> bool:
        return time.monotonic() < self._trusted_until

    def _is_superseded(self) -> bool:
        return any(stamp(path) != known for path, known in self._lists.items())

    def _check_files(self) -> None:
        wanted: dict[str, int | None] = {}
        try:
            wanted |= dict.fromkeys(name for each in segments.listed(self.generation) for name in each.files)
        except (FileNotFoundError, ValueError):
            self.damaged.append(segments.LIST)
        try:
            files = postings.listed(self.generation)
            wanted |= {file.name: file.checksum for file in files if file.checksum is not None}
        except ValueError:
            self.damaged.append(postings.LIST)
        self._files, damaged = checksums.check(self.generation, wanted, self._files)
        self.damaged += damaged

    def _open_segments(self) -> None:
        try:
            self._segments = Segments(self.generation)
        except (FileNotFoundError, ValueError) as error:
            if "os error" in str(error) and not self._is_superseded():
                raise  # the system refused, which says nothing against the files
            self.damaged.append(f"{segments.LIST} or .managed.json ({error})")

    def _open_postings(self) -> None:
        if self._segments is not None and not self.damaged:
            with suppress(FileNotFoundError, ValueError):
                found = Postings(self.generation)
                if found.documents >= self._segments.documents:
                    self._postings = found
                    return
            self.damaged.append(postings.LIST)


def damage_in(folder: Path, places: list[str]) -> DamagedIndexError:
    named = ", ".join(places[:3]) + (f" and {len(places) - 3} more" if len(places) > 3 else "")
    return DamagedIndexError(
        f"the index in {folder} is damaged, in {named}; "
        "`esdup reindex` rebuilds it from the text that survives"
    )
