"""A job over partitions gives what one process gives: on this machine, and on a real Dask cluster."""

import os
import random
import signal

import numpy as np
import pytest
from distributed import Client, LocalCluster
from support.command import flags, rows, run
from support.corpora import mixed_records, outcomes, read_rows, write_shards

import esdup
from esdup.corpus.components import Components, core_links, first_links
from esdup.duplicates.judging import MATCH

RECORDS = mixed_records()


@pytest.fixture
def shards(tmp_path):
    return write_shards(tmp_path / "train", RECORDS)


@pytest.fixture(scope="module")
def kept():
    return [record for record, member in zip(RECORDS, esdup.dedupe(RECORDS), strict=True) if member.keep]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(
            n_workers=2, local_directory=str(tmp_path_factory.mktemp("dask")), **settings
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize(
    ("partitions", "options"),
    [
        (1, {}),
        (7, {}),
        (3, {"keep": "longest", "tenant_field": "site"}),
        (4, {"keep": "newest", "within": "2d"}),
        (3, {"measure": "lcs", "threshold": 0.9}),
    ],
)
def test_partitions_change_nothing(shards, partitions, options):
    found = []
    esdup.clean_corpus(
        shards, partitions=partitions, on_members=lambda m: found.extend(outcomes(m)), **options
    )
    assert found == outcomes(esdup.dedupe(RECORDS, **options))
    assert {"exact", "near"} == {relation.value for _, _, keep, _, relation, *_ in found if not keep}


def test_bucketing_band_by_band_changes_nothing(shards, monkeypatch):
    monkeypatch.setattr("esdup.corpus.partitions.ROWS_TOGETHER", 1)
    found = []
    esdup.clean_corpus(shards, partitions=2, on_members=lambda m: found.extend(outcomes(m)))
    assert found == outcomes(esdup.dedupe(RECORDS))


def test_more_partitions_than_records(tmp_path):
    shards = write_shards(tmp_path / "train", [{"text": "one and the same"}] * 2)
    assert esdup.clean_corpus(shards, tmp_path / "clean.jsonl", partitions=4).duplicates == 1


@pytest.mark.parametrize("seed", range(20))
def test_connected_parts_match_a_plain_search(seed):
    chance = random.Random(seed)
    edges = {tuple(sorted(chance.sample(range(60), 2), reverse=True)) for _ in range(chance.randrange(60))}
    matches = np.array([(*edge, 1.0, False) for edge in edges], MATCH)
    halves = [matches[matches["later"] % 2 == half] for half in (0, 1)]
    links = [core_links(own, matches["earlier"][matches["earlier"] % 2 == n]) for n, own in enumerate(halves)]
    labels = Components.of(np.concatenate(links)).label(first_links(np.arange(60), matches))

    parts = [{number} for number in range(60)]
    for later, earlier in edges:
        for number in (joined := parts[later] | parts[earlier]):
            parts[number] = joined
    assert [set((labels == label).nonzero()[0]) for label in labels] == parts


def test_cluster_writes_what_one_process_writes(client, shards, tmp_path):
    alone = run("dedupe", shards, "--output", tmp_path / "alone.jsonl", "--json")
    address = client.scheduler.address
    together = run(
        "dedupe",
        "train",
        "--cluster",
        address,
        "--partitions",
        3,
        "--output",
        "clean/",
        "--json",
        cwd=tmp_path,
    )
    assert rows(together.stdout) == rows(alone.stdout)
    assert read_rows(tmp_path / "clean") == read_rows(tmp_path / "alone.jsonl")
    assert read_rows(tmp_path / "clean.dropped") == read_rows(tmp_path / "alone.dropped.jsonl")
    assert not list(tmp_path.glob(".esdup*"))


def test_interrupted_job_resumes(client, shards, tmp_path, kept):
    def interrupt(stage, done, _total):
        if (stage, done) == ("judge", 1):
            raise KeyboardInterrupt

    job = {"output": tmp_path / "clean.jsonl", "cluster": client, "partitions": 2}
    with pytest.raises(KeyboardInterrupt):
        esdup.clean_corpus(shards, on_progress=interrupt, **job)
    assert not job["output"].exists()
    stages = []
    cleaned = esdup.clean_corpus(shards, on_progress=lambda stage, *_: stages.append(stage), **job)
    assert stages[0] == "judge"
    assert {"read", "sketch", "bucket"} <= set(cleaned.resumed)
    assert read_rows(job["output"]) == kept


def test_changed_input_is_not_resumed(shards, tmp_path):
    def interrupt(stage, *_):
        if stage == "digest":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        esdup.clean_corpus(shards, work=tmp_path, on_progress=interrupt)
    with (shards / "0.jsonl").open("a") as shard:
        shard.write('{"text": "a late arrival"}\n')
    cleaned = esdup.clean_corpus(shards, work=tmp_path)
    assert (cleaned.resumed, cleaned.records) == ([], len(RECORDS) + 1)


def test_work_folder_that_workers_cannot_see(client, shards):
    with pytest.raises(esdup.EsdupError, match="cannot see the work folder"):
        esdup.clean_corpus(shards, cluster=client, work="memory://only-here")


def test_workers_index_on_a_server(client, shards, name, server_url, tmp_path):
    where = flags(name, {"url": server_url})
    done = run("index", shards, "--lean", "--cluster", client.scheduler.address, *where, cwd=tmp_path)
    assert f"indexed {len(RECORDS)} documents" in done.stderr
    with esdup.Index(name, url=server_url) as index:
        exported = [{key: each[key] for key in each.keys() - {"_esdup"}} for each in index.export()]
        assert {each["id"]: each for each in exported} == {each["id"]: each for each in RECORDS}
        longest = max(RECORDS, key=lambda record: len(record["text"]))
        assert longest["id"] in [match.id for match in index.query(longest["text"]).matches]


def test_workers_cannot_share_an_embedded_index(client, shards, tmp_path):
    with esdup.Index(data=tmp_path / "data") as index, pytest.raises(esdup.UsageError, match="server"):
        esdup.index_corpus(shards, index, cluster=client, work=tmp_path)


def test_job_survives_a_killed_worker(client, shards, tmp_path, kept):
    victim = min(client.run(os.getpid).values())

    def kill(stage, done, _total):
        if (stage, done) == ("sketch", 1):
            os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))

    esdup.clean_corpus(shards, tmp_path / "clean", cluster=client, partitions=8, on_progress=kill)
    assert victim not in client.run(os.getpid).values()
    assert read_rows(tmp_path / "clean") == kept
