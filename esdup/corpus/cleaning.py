"""Clean a corpus from shards to shards: read, check against a test set, group, trim, and write."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import Any, Unpack

from esdup.corpus import repeats
from esdup.corpus.against import TestSet, sampled_numbers
from esdup.corpus.deciding import Deciding
from esdup.corpus.destinations import Output
from esdup.corpus.members import CorpusMembers
from esdup.corpus.outputs import OutputWriter
from esdup.corpus.partitions import PartitionedGrouping
from esdup.corpus.repeats import RepeatedParagraph
from esdup.corpus.runners import Job, OnProgress, open_job
from esdup.corpus.shards import Corpus, Inputs, Shard, store_shard, tenant_field_of
from esdup.corpus.storage import SplitList
from esdup.documents import Document, OnError, TextField, raise_error
from esdup.duplicates.collection import Members
from esdup.duplicates.policy import DuplicateOptions, Keep, Policy
from esdup.errors import InputError, UsageError
from esdup.reading import ReadOptions, read
from esdup.reading.paths import StrPath

_PARTITION_RECORDS, _PARTITION_CHARACTERS = 100_000, 2**27
"""The most in one partition, which keeps a task well within 1 GB. Every task reads from every partition
of the stage before, so smaller partitions cost reads by the square."""

_SPREAD, _SPREAD_RECORDS, _SPREAD_CHARACTERS = 16, 20_000, 2**22
"""A small corpus is still cut into up to this many partitions of about this size, to use several cores."""


@dataclass(frozen=True)
class Cleaned:
    """What `clean_corpus` did."""

    records: int
    refused: int
    """Records and files that could not be read. If there are any, `output` is `NAME.partial`."""
    skipped: list[str]
    """The files in no supported format."""
    output: str | None
    group_sizes: Counter[int]
    """How many groups there are of each size above one."""
    duplicates: int = 0
    conflicts: int = 0
    """Questions that are kept only because they have another answer key."""
    leaked: int = 0
    """Records dropped because of the test set."""
    templates: dict[str, int] = field(default_factory=dict)
    """The prompts, footers and set phrases that were no overlap, with how many test records hold each."""
    paragraphs: int = 0
    """How many were removed."""
    emptied: int = 0
    """Records dropped because no paragraph was left."""
    commonest: list[RepeatedParagraph] = field(default_factory=list)
    resumed: list[str] = field(default_factory=list)
    """The stages that an interrupted run had finished."""

    def groups(self, min_size: int = 2) -> int:
        """How many groups have at least this many records. A record with no duplicate is a group of one."""
        if min_size <= 1:
            return self.records - self.duplicates - self.leaked
        return sum(count for size, count in self.group_sizes.items() if size >= min_size)


def clean_corpus(
    paths: StrPath | Iterable[StrPath],
    output: StrPath | None = None,
    *,
    reading: ReadOptions | None = None,
    keep: Keep = "first",
    tenant_field: str | None = None,
    against: StrPath | Iterable[StrPath] = (),
    against_field: TextField = None,
    overlap: bool = False,
    paragraphs: bool = False,
    cluster: Any = None,
    work: StrPath | None = None,
    partitions: int | None = None,
    processes: int = 0,
    on_error: OnError = raise_error,
    on_progress: OnProgress = lambda _stage, _done, _total: None,
    on_members: Callable[[Members], None] | None = None,
    **options: Unpack[DuplicateOptions],
) -> Cleaned:
    """`esdup dedupe` of files, folders, globs or URLs, whose options these are. No process holds the corpus.

    `cluster` is a Dask scheduler's address or a client. `on_error` gets the first refusals of each shard.
    `on_members` gets what `dedupe` would return, which can be read only until it returns.
    """
    reading, policy = reading or ReadOptions(), Policy.of(options, tenant_field, keep)
    corpus_files, test_files = Inputs.of(paths), Inputs.of(against)
    if (overlap or against_field) and not test_files.named:
        raise UsageError("--overlap and --against-field need a test set; name it with --against")
    if partitions is not None and partitions < 1:
        raise UsageError("there must be at least one partition")
    named = [*corpus_files.named, *test_files.named]
    target = (
        None if output is None else Output.plan(os.fspath(output), corpus_files.named, corpus_files.shards)
    )
    if target:
        target.check(named)
    if corpus_files.has_pipe or test_files.has_pipe:
        if cluster is not None or work:
            raise UsageError("a pipe can be read neither by a cluster's workers nor again; save it to a file")
        processes = 0
    if work is None and cluster is not None:
        work = target.parent if target else "."
    stamps = corpus_files.stamps(), test_files.stamps()
    identity = stamps, target, reading, policy, against_field, overlap, paragraphs, partitions

    with open_job(identity, os.fspath(work) if work else None, cluster, processes, on_progress) as job:
        shards = _read(job, corpus_files, reading, target, paragraphs)
        refused = corpus_files.report(shards, on_error)
        policy = replace(policy, tenant_field=tenant_field or tenant_field_of(shards))
        records = SplitList(job.folder, "shards", [0, *accumulate(shard.count for shard in shards)])
        corpus = Corpus(records, partitions or _partitions_for(shards))

        templates = {}
        if test_files.named:
            readings = _test_readings(reading, against_field)
            [templates] = job.run(
                "test-set", partial(_prepare_test_set, corpus, test_files, readings, policy, overlap), 1
            )
        grouping = PartitionedGrouping(corpus, policy, has_test_set=bool(test_files.named))
        group_sizes = grouping.run(job)
        counts, commonest = _decide(job, Deciding(grouping, paragraphs))

        if target and refused:
            target = target.labelled("partial")
            target.check(named)
        if target:
            if not corpus_files.has_pipe and corpus_files.stamps() != stamps[0]:
                raise InputError("a shard changed while the job ran, so nothing is written")
            writer = OutputWriter(
                target,
                corpus,
                corpus_files.shards,
                shards,
                reading,
                grouping.has_test_set,
                bool(counts["conflicts"]),
            )
            writer.run(job)
        if on_members:
            on_members(CorpusMembers(grouping))
        return Cleaned(
            len(corpus),
            refused,
            corpus_files.skipped(shards),
            target.path if target else None,
            group_sizes,
            templates=templates,
            commonest=commonest,
            resumed=job.resumed,
            **counts,
        )


def _read(
    job: Job, files: Inputs, reading: ReadOptions, target: Output | None, paragraphs: bool
) -> list[Shard]:
    with_rows = [bool(target and target.needs_rows_of(shard)) for shard in files.shards]
    task = partial(store_shard, job.folder, files.shards, reading, with_rows, rewrites_text=paragraphs)
    return job.run("read", task, len(files.shards))


def _partitions_for(shards: Sequence[Shard]) -> int:
    records, characters = sum(shard.count for shard in shards), sum(shard.characters for shard in shards)
    needed = max(records // _PARTITION_RECORDS, characters // _PARTITION_CHARACTERS)
    return 1 + max(needed, min(_SPREAD - 1, records // _SPREAD_RECORDS + characters // _SPREAD_CHARACTERS))


def _test_readings(reading: ReadOptions, against_field: TextField) -> list[ReadOptions]:
    """A test set may have the corpus's columns, or else others with the usual names."""
    plain = ReadOptions(text_field=against_field, encoding=reading.encoding, lines=reading.lines)
    same = replace(reading, text_field=against_field or reading.text_field)
    return [same, replace(plain, text_field=same.text_field), plain]


def _prepare_test_set(
    corpus: Corpus, files: Inputs, readings: Sequence[ReadOptions], policy: Policy, overlap: bool, _task: int
) -> dict[str, int]:
    if files.unsupported:
        raise InputError(f"the test set's {files.unsupported[0]} is in no supported format; name the others")
    documents = [document for shard in files.shards for document in _test_documents(shard, readings)]
    sample = corpus.documents_at(sampled_numbers(len(corpus))) if overlap else None
    test_set = TestSet(documents, policy, sample=sample)
    corpus.folder.save("test set", test_set)
    return test_set.templates


def _test_documents(path: str, readings: Sequence[ReadOptions]) -> list[Document]:
    """A record that cannot be read stops the job, since its copies would pass for clean."""
    errors = []
    for reading in readings:
        try:
            return list(read([path], reading))
        except InputError as error:
            errors.append(error)
    raise InputError(f"the test set cannot be read: {errors[-1]}".replace("--text-field", "--against-field"))


def _decide(job: Job, deciding: Deciding) -> tuple[Counter[str], list[RepeatedParagraph]]:
    corpus, commonest = deciding.grouping.corpus, []
    if deciding.removes_paragraphs:
        job.run("paragraphs", deciding.list_paragraphs, corpus.partitions)
        counted = job.run("repeats", partial(repeats.count_paragraphs, corpus), corpus.partitions)
        commonest = list(repeats.commonest(corpus, counted))
    return sum(job.run("decide", deciding.decide, corpus.partitions), Counter()), commonest
