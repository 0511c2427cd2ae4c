"""`index.json`, which holds an index's settings and names the folder of its current generation.

A rebuild makes a new generation, and switches to it by replacing this one file.
"""

import os
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from esdup.engines.embedded.files import put, read
from esdup.engines.errors import DamagedIndexError
from esdup.errors import IndexMismatchError

MANIFEST, JOURNAL = "index.json", "journal.jsonl"
_COPY = "manifest-copy.json"
_GENERATION = re.compile("segments-[0-9a-f]{12}")


@dataclass(frozen=True)
class Manifest:
    generation: Path
    settings: dict[str, Any]
    rebuilds: int = 0
    """How many generations came before."""
    absorbed_journal: str | None = None
    """The heading of the journal whose entries the rebuild took in, in case a crash leaves it behind."""

    def has_absorbed(self, heading: str | None) -> bool:
        return heading is not None and heading == self.absorbed_journal

    def publish(self) -> None:
        """Make this the index's manifest. The generation keeps a copy, against damage to it."""
        stored: dict[str, Any] = {
            "segments": self.generation.name,
            "settings": self.settings,
            "rebuilds": self.rebuilds,
            "absorbed_journal": self.absorbed_journal,
        }
        stored["checksum"] = zlib.crc32(orjson.dumps(stored))
        for path in (self.generation.parent / MANIFEST, self.generation / _COPY):
            put(path, [orjson.dumps(stored, option=orjson.OPT_INDENT_2)])


def new_generation(folder: Path) -> Path:
    generation = folder / f"segments-{os.urandom(6).hex()}"
    generation.mkdir()
    return generation


def generations(folder: Path) -> list[Path]:
    return [path for path in folder.glob("segments-*") if _GENERATION.fullmatch(path.name)]


def load(folder: Path) -> Manifest | None:
    """The manifest of the index in this folder, or if that is damaged its copy. None if there is no index."""
    if manifest := _parse(folder, folder / MANIFEST):
        return manifest
    found = generations(folder)
    if copies := list(filter(None, (_parse(folder, generation / _COPY) for generation in found))):
        return max(copies, key=lambda copy: copy.rebuilds)
    sizes = {each: sum(path.stat().st_size for path in each.glob("*.store")) for each in found}
    if any(sizes.values()) or (found and (folder / JOURNAL).exists()):
        # Another process may have created and filled the index since the first look.
        if manifest := _parse(folder, folder / MANIFEST):
            return manifest
        raise DamagedIndexError(
            f"{folder / MANIFEST} is damaged or lost, and with it the index's settings. Restore it, or write "
            f'{{"segments": "{max(found, key=sizes.__getitem__).name}", "settings": {{}}}} to it, '
            "and run `esdup reindex` with the options that the index had"
        )
    if (folder / MANIFEST).exists() and not found:
        if manifest := _parse(folder, folder / MANIFEST):
            return manifest
        raise IndexMismatchError(f"{folder} is not an esdup index")
    return None


def _parse(folder: Path, path: Path) -> Manifest | None:
    with suppress(FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError):
        stored = dict(orjson.loads(read(path)))
        # Format 2 had no checksum, nor has a manifest that someone wrote to repair an index.
        if stored.pop("checksum", None) not in (None, zlib.crc32(orjson.dumps(stored))):
            return None
        if _GENERATION.fullmatch(stored["segments"]) and isinstance(stored["settings"], dict):
            return Manifest(
                folder / stored["segments"],
                stored["settings"],
                stored.get("rebuilds", 0),
                stored.get("absorbed_journal"),
            )
    return None
