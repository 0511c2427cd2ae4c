"""The options of `dedupe` and `index` for training corpora, and the runs that they ask for."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import esdup
from esdup import ReadOptions, UsageError
from esdup.cli import options
from esdup.cli.console import CommandInput, counted, indexed_summary, progress, say
from esdup.cli.streams import stop_when_unread
from esdup.reading import is_url, shown_url

if TYPE_CHECKING:
    from esdup import Cleaned, Members

_PLAIN_OUTPUTS = (".jsonl", ".jsonl.gz", ".json", ".csv", ".tsv", ".xlsx")
_EXCERPT, _TEMPLATES_SHOWN = 100, 20

_CLUSTER = {
    "--cluster": {"metavar": "ADDRESS", "help": "Run on the workers of this Dask scheduler."},
    "--work": {
        "metavar": "DIR",
        "help": "A folder that all workers share. An interrupted job resumes from what it left there.",
    },
}


@dataclass(frozen=True)
class CorpusOptions:
    against: tuple[str, ...]
    against_field: tuple[str, ...]
    overlap: bool
    paragraphs: bool
    cluster: str | None
    work: str | None
    partitions: int | None

    def apply_to(self, output: str | None) -> bool:
        """Whether the job needs `clean_corpus`, which alone has these options and these kinds of output."""
        is_plain = output is None or (output.lower().endswith(_PLAIN_OUTPUTS) and not is_url(output))
        is_folder = output is not None and Path(output).is_dir()
        return any(asdict(self).values()) or self.cluster is not None or not is_plain or is_folder

    def dedupe(
        self,
        paths: Sequence[str],
        output: str | None,
        reading: ReadOptions,
        choices: Mapping[str, Any],
        report: "Callable[[Members, CommandInput], object] | None",
        *,
        min_size: int,
        fail_on_match: bool,
    ) -> int:
        """Run the job, and give the exit status. `report` prints or draws the groups."""
        if not paths:
            raise UsageError(
                "name the files: these options and this kind of --output do not apply to an index"
            )
        if output == "-" and not (report or fail_on_match):
            stop_when_unread()
        intake = CommandInput(paths, reading)
        with _stage_bars() as on_progress:

            def on_members(members: "Members") -> None:
                on_progress("", 0, 0)
                if report:
                    report(members, intake)

            cleaned = esdup.clean_corpus(
                paths,
                output,
                reading=reading,
                on_error=intake.refuse,
                on_progress=on_progress,
                on_members=on_members if report else None,
                processes=_processes(output, self.work),
                **asdict(self),
                **choices,
            )
        intake.take_counts(cleaned.refused, cleaned.skipped)
        _say_findings(cleaned)
        groups = cleaned.groups(min_size)
        counts = [
            counted(cleaned.records, "record"),
            counted(cleaned.duplicates, "duplicate"),
            f"{counted(groups, 'group')} of {min_size} or more",
            *[f"{counted(cleaned.conflicts, 'question')} kept for another answer key"]
            * bool(cleaned.conflicts),
            *[f"{cleaned.leaked:,} dropped for the test set"] * bool(self.against),
            *[f"{counted(cleaned.paragraphs, 'repeated paragraph')} removed"] * self.paragraphs,
            *[f"{counted(cleaned.emptied, 'record')} dropped with none left"] * bool(cleaned.emptied),
        ]
        return intake.finish(", ".join(counts), matched=fail_on_match and bool(groups or cleaned.leaked))


@dataclass(frozen=True)
class ClusterOptions:
    cluster: str | None
    work: str | None

    @property
    def apply(self) -> bool:
        if self.work and self.cluster is None:
            raise UsageError("--work applies only with --cluster")
        return self.cluster is not None

    def index(self, paths: Sequence[str], target: "esdup.Index", reading: ReadOptions, **adding: Any) -> int:
        """Run the job, and give the exit status. `adding` is for `Index.add`."""
        intake = CommandInput(paths, reading)
        with _stage_bars() as on_progress:
            indexed = esdup.index_corpus(
                paths,
                target,
                reading=reading,
                on_error=intake.refuse,
                on_progress=on_progress,
                **asdict(self),
                **adding,
            )
        intake.take_counts(indexed.refused, indexed.skipped)
        return intake.finish(indexed_summary(indexed.new, indexed.changed, indexed.unchanged))


corpus_options = options.bundle(
    "corpus",
    CorpusOptions,
    {
        "--against": {
            "multiple": True,
            "metavar": "PATH",
            "help": "Drop the records that duplicate one in this test set. Repeatable.",
        },
        "--against-field": {
            "multiple": True,
            "metavar": "NAME",
            "help": "The test set's column with the text, if it is another. Repeatable.",
        },
        "--overlap": {
            "is_flag": True,
            "help": "Also drop those that share 13 words or 20 Chinese characters with it.",
        },
        "--paragraphs": {
            "is_flag": True,
            "help": "Remove repeated paragraphs, keeping each where it first occurs.",
        },
        **_CLUSTER,
        "--partitions": {
            "type": click.IntRange(1),
            "metavar": "N",
            "help": "How many tasks a stage has. More need less memory each.",
        },
    },
)
cluster_options = options.bundle("cluster", ClusterOptions, _CLUSTER)


def _processes(*places: str | None) -> int:
    """No workers are forked for a `memory://` URL, since what they wrote there would end with them."""
    return 0 if any(place and place.startswith("memory://") for place in places) else options.PROCESSES


@contextmanager
def _stage_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Gives a function that shows one bar at a time, for the stage that it is told of."""
    # Dask logs a traceback when its scheduler is lost, which we report in a line.
    logging.getLogger("distributed.client").addFilter(lambda record: not record.exc_info)
    with ExitStack() as stack:
        bars: dict[str, Callable[[int, int], None]] = {}

        def update(stage: str, done: int, total: int) -> None:
            if stage not in bars:
                stack.close()
                bars[stage] = stack.enter_context(progress(stage.capitalize(), shown=bool(stage)))
            bars[stage](done, total)

        yield update


def _say_findings(cleaned: "Cleaned") -> None:
    if cleaned.resumed:
        say(f"resumed after the stage {cleaned.resumed[-1]!r}")
    if cleaned.templates:
        say("set aside as a prompt, a footer or a set phrase, and so no overlap (test records, passage):")
    templates = sorted(cleaned.templates.items(), key=lambda each: -each[1])
    for template, count in templates[:_TEMPLATES_SHOWN]:
        say(f"{count:>10,}  {_excerpt(template)}")
    if len(templates) > _TEMPLATES_SHOWN:
        say(f"and {len(templates) - _TEMPLATES_SHOWN:,} more")
    if cleaned.commonest:
        say("the commonest paragraphs (records, paragraph, where it is kept):")
    for paragraph in cleaned.commonest:
        say(f"{paragraph.records:>10,}  {_excerpt(paragraph.text)}  [{paragraph.first_id}]")
    if cleaned.refused and cleaned.output:
        say(f"the result is incomplete, so it is written to {shown_url(cleaned.output)}")


def _excerpt(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _EXCERPT else f"{text[:_EXCERPT]}…"
