"""Results on stdout; messages and progress on stderr."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import orjson

from esdup import Document, InputError, Intake, ReadOptions
from esdup.output import check_output, labelled
from esdup.output.terminal import harmless
from esdup.reading import total_bytes

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

MATCHED, WRONG_USAGE, FAILED = 1, 2, 3

_SKIPS_SHOWN, _REFUSALS_SHOWN, _REFUSALS_KEPT = 20, 100, 1000
_QUIET_SECONDS = 0.3
"""Work that ends sooner gets no progress bar."""


def say(message: str) -> None:
    print(harmless(message), file=sys.stderr)


def show(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(line)


def show_json(value: Any) -> None:
    sys.stdout.buffer.write(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def indexed_summary(new: int, changed: int, unchanged: int) -> str:
    count = counted(new + changed + unchanged, "document")
    return f"indexed {count} ({new:,} new, {changed:,} changed, {unchanged:,} unchanged)"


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


class CommandInput(Intake):
    """An `Intake` that tells the user of its progress and its refusals, and gives the exit status."""

    def __init__(self, paths: Sequence[str] = (), options: ReadOptions | None = None) -> None:
        super().__init__(paths, options, most_listed=_REFUSALS_KEPT)
        self._paths = paths

    def refuse(self, error: InputError) -> None:
        super().refuse(error)
        if self.refused <= _REFUSALS_SHOWN:
            say(f"refused: {error}")

    def rows_with_bar(self, label: str, *, prints: bool = False) -> Iterator[tuple[Document, dict[str, Any]]]:
        """A command that `prints` as it reads gets a bar only if its results do not go to the terminal."""
        total, done = total_bytes(self._paths) if sys.stderr.isatty() else 0, 0
        with progress(label, shown=not (prints and sys.stdout.isatty())) as update:

            def on_bytes(count: int) -> None:
                nonlocal done
                done += count
                update(done, total)

            yield from self.rows(on_bytes)

    def documents_with_bar(self, label: str, *, prints: bool = False) -> Iterator[Document]:
        return (document for document, _ in self.rows_with_bar(label, prints=prints))

    def take_counts(self, refused: int, unsupported: Iterable[str]) -> None:
        """Adopt the totals of a job whose workers read the files themselves."""
        self.refused = refused
        self.unsupported += unsupported

    def destination(self, output: Path) -> Path:
        """Where to write the result: to `output`, or to NAME.partial.EXT if any input was refused."""
        if not self.refused:
            return output
        partial = labelled(output, "partial")
        check_output(partial, self._paths)
        say(f"{output} is not written, because the result is incomplete; what there is goes to {partial}")
        return partial

    def finish(self, summary: str = "", *, matched: bool = False) -> int:
        """Print the counts, and give the exit status."""
        if self.unsupported:
            names, more = ", ".join(self.unsupported[:_SKIPS_SHOWN]), len(self.unsupported) - _SKIPS_SHOWN
            names += f" and {more} more" if more > 0 else ""
            say(f"passed over {counted(len(self.unsupported), 'unsupported file')}: {names}")
        if summary or self.refused:
            say(", ".join(filter(None, [summary, f"{self.refused:,} refused" if self.refused else ""])))
        return FAILED if self.refused else MATCHED if matched else 0
