"""Results on stdout; messages and progress on stderr."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import orjson

from esdup.documents import Document, Item, exported_tenant_field
from esdup.errors import InputError, UsageError
from esdup.output.terminal import harmless
from esdup.writing import labelled

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

    from esdup.reading import ReadOptions

MATCHED, WRONG_USAGE, FAILED = 1, 2, 3

_SKIPS_SHOWN, _REFUSALS_SHOWN, _UNREAD_KEPT = 20, 100, 1000
_QUIET_SECONDS = 0.3


def say(message: str) -> None:
    print(harmless(message), file=sys.stderr)


def show(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(line)


def show_json(value: Any) -> None:
    sys.stdout.buffer.write(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress(label: str, *, shown: bool = True) -> Iterator[Callable[[int, int | None], None]]:
    """Gives a function that takes how much is done and the total. Long work on a terminal gets a bar."""
    with ExitStack() as stack:

        @cache
        def start() -> tuple["Progress", "TaskID"]:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(
                Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            )
            return bar, bar.add_task(label, total=None)

        def update(done: int, total: int | None) -> None:
            if is_shown and time.monotonic() > shown_from:
                bar, task = start()
                bar.update(task, completed=done, total=total)

        is_shown, shown_from = shown and sys.stderr.isatty(), time.monotonic() + _QUIET_SECONDS
        yield update


def check_output(output: Path | None, inputs: Sequence[str]) -> None:
    """Refuse, before any work, to write over an input or into a folder that does not exist."""
    if output is None:
        return
    if not output.parent.is_dir():
        raise UsageError(f"cannot write {output}: there is no folder {output.parent}")
    for path in map(Path, inputs):
        if (
            output.exists()
            and path.exists()
            and (output.samefile(path) or path.resolve() in output.resolve().parents)
        ):
            raise UsageError(f"{output} is one of the inputs; choose another name")


class Intake:
    """Reads a command's input, and keeps count of what it could not take."""

    def __init__(self, paths: Sequence[str] = (), options: "ReadOptions | None" = None) -> None:
        self._paths, self._options = paths, options
        self.refused = 0
        self.refusals: list[str] = []
        """Why the first few were refused."""
        self._exported_tenant_field: str | None = None
        self.unsupported: list[str] = []

    @property
    def unread(self) -> list[str]:
        """For a report to list: what was refused and why, and the files that were passed over."""
        return [
            *self.refusals,
            *(f"{path}: not a supported format" for path in self.unsupported[:_UNREAD_KEPT]),
        ]

    def refuse(self, error: InputError) -> None:
        self.refused += 1
        if self.refused <= _UNREAD_KEPT:
            self.refusals.append(str(error))
        if self.refused <= _REFUSALS_SHOWN:
            say(f"refused: {error}")

    def rows(self, label: str, *, prints: bool = False) -> Iterator[tuple[Document, dict[str, Any]]]:
        """A command that `prints` as it goes gets a bar only when its results go elsewhere."""
        from esdup.reading import ReadOptions, read_rows, total_bytes

        total, done = total_bytes(self._paths) if sys.stderr.isatty() else 0, 0
        with progress(label, shown=not (prints and sys.stdout.isatty())) as update:

            def on_bytes(count: int) -> None:
                nonlocal done
                done += count
                update(done, total)

            for document, row in read_rows(
                self._paths,
                self._options or ReadOptions(),
                on_error=self.refuse,
                on_skip=self.unsupported.append,
                on_bytes=on_bytes,
            ):
                self._exported_tenant_field = exported_tenant_field(row)
                yield document, row

    def documents(self, label: str, *, prints: bool = False) -> Iterator[Document]:
        return (document for document, _ in self.rows(label, prints=prints))

    def keep_tenants(self, items: Iterator[Item], chosen: str | None) -> tuple[Iterator[Item], str | None]:
        """The stream from `rows` or `documents`, and the tenant field for it.

        That is the one `chosen` by the user, or else the one that the input was exported with.
        """
        if chosen is not None:
            return items, chosen
        first = list(islice(items, 1))
        field = self._exported_tenant_field

        def rest() -> Iterator[Item]:
            for item in items:
                if (other := self._exported_tenant_field) in (None, field):
                    yield item
                else:
                    self.refuse(InputError(f"a record has its tenant in {other!r}; give --tenant-field"))

        return chain(first, rest()), field

    def destination(self, output: Path) -> Path:
        """Where to write a result once all input is read: if any was refused, not under the name asked."""
        if not self.refused:
            return output
        partial = labelled(output, "partial")
        check_output(partial, self._paths)
        say(f"{output} is not written, because the result is incomplete; what there is goes to {partial}")
        return partial

    def finish(self, summary: str = "", *, matched: bool = False) -> int:
        """Print the counts, and give the exit status."""
        if self.unsupported:
            more = (
                f" and {len(self.unsupported) - _SKIPS_SHOWN} more"
                if len(self.unsupported) > _SKIPS_SHOWN
                else ""
            )
            say(
                f"passed over {counted(len(self.unsupported), 'unsupported file')}: "
                f"{', '.join(self.unsupported[:_SKIPS_SHOWN])}{more}"
            )
        if summary or self.refused:
            say(", ".join(filter(None, [summary, f"{self.refused:,} refused" if self.refused else ""])))
        return FAILED if self.refused else MATCHED if matched else 0
