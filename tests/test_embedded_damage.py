"""Damage to an embedded index is named, never read as "no match", and repaired where the text survives."""

import os
import random
import shutil
from pathlib import Path

import pytest
from support.command import rows, run
from support.prose import Prose, verdicts

import esdup
from esdup.engines.embedded import checksums, commit, salvage
from esdup.engines.errors import DamagedIndexError, DocumentsLostError

RECORDS = [{"id": record["id"], "text": record["text"], "site": "a"} for record in Prose().records(64)]
COMMITTED, DELETED, REPLACEMENT, PENDING = RECORDS[:58], RECORDS[58], RECORDS[59], RECORDS[60:63]
EXPECTED = {record["id"]: record["text"] for record in [*COMMITTED, *PENDING]} | {"d1": REPLACEMENT["text"]}
SITE = {"site": "a"}

# tantivy compresses 15 of these records to a block. Noise costs one record or a whole block, depending on the
# byte that it meets, and it can reach across into the next block.
LEFT_BY_NOISE = len(EXPECTED) - 2 * 15


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """Two segments, a deleted and a replaced document, and a journal."""
    made, copy = tmp_path_factory.mktemp("made"), tmp_path_factory.mktemp("sound")
    with esdup.Index(data=made, tenant_field="site", lean=True) as index:
        index.add([*COMMITTED, DELETED])
        index.add([REPLACEMENT | {"id": "d1"}])
        index.delete([DELETED["id"]])
    with esdup.Index(data=made) as index:
        assert all(index.add_if_new(record).added for record in PENDING)
        shutil.copytree(made, copy, dirs_exist_ok=True)
    return copy


@pytest.fixture
def data(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "data")


def largest(data, pattern):
    return max(data.rglob(pattern), key=lambda path: path.stat().st_size)


def spoil(path, how, share=0.5):
    """The time of the last change is put back, as a restore from a backup would."""
    status, content = path.stat(), path.read_bytes()
    place = int(len(content) * share)
    if how == "lost":
        return path.unlink()
    spoiled = {
        "zeroed": bytes(len(content)),
        "cut": content[:place],
        "noise": content[:place] + random.Random(0).randbytes(8) + content[place + 8 :],
    }[how]
    with path.open("r+b") as file:
        file.write(spoiled)
        if how == "cut":
            file.truncate()
    if os.name != "nt":  # only elsewhere is there a second time, which cannot be put back
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def texts(records):
    return {record["id"]: record["text"] for record in records}


def survivors(index):
    found = []
    with pytest.raises(DocumentsLostError) as raised:
        found.extend(index.export())
    return texts(found), str(raised.value)


def assert_works(index, expected):
    assert texts(index.export()) == expected
    for name in list(expected)[::20]:
        assert verdicts(index.query(expected[name], filter=SITE))[:1] == [(name, "exact")]
    assert index.status()["tenant_field"] == "site"


TEXTLESS = ["*.postings", "postings.json", "*.idx", "*.term", "*.fast", "*.fieldnorm", "*.pos", "meta.json"]


@pytest.mark.parametrize("how", ["lost", "zeroed", "cut", "noise"])
@pytest.mark.parametrize("pattern", TEXTLESS)
def test_damage_beside_the_text_is_named_and_repaired_whole(data, pattern, how):
    spoil(path := largest(data, pattern), how)
    with esdup.Index(data=data) as index:
        for call in (
            lambda: index.query(RECORDS[0]["text"], filter=SITE),
            lambda: index.add_if_new(RECORDS[0] | {"id": "copy"}),
            lambda: index.add(RECORDS[-1:]),
            index.status,
        ):
            with pytest.raises(DamagedIndexError, match=f"{path.name}.*esdup reindex"):
                call()
        assert texts(index.export()) == EXPECTED
        assert index.reindex() == len(EXPECTED)
        assert_works(index, EXPECTED)


@pytest.mark.parametrize("how", ["lost", "zeroed", "noise"])
@pytest.mark.parametrize("pattern", ["index.json", "manifest-copy.json", "checked.json", ".managed.json"])
def test_damage_to_the_bookkeeping_loses_nothing(data, pattern, how):
    spoil(largest(data, pattern), how)
    with esdup.Index(data=data) as index:
        assert texts(index.export()) == EXPECTED
        assert index.reindex() == len(EXPECTED)
        assert_works(index, EXPECTED)


def test_a_changed_letter_in_the_settings_does_not_lift_the_tenant_field(data):
    path = data / "esdup/index.json"
    path.write_text(path.read_text().replace("tenant_field", "tenant_fielf"))
    with esdup.Index(data=data) as index:
        assert_works(index, EXPECTED)


def test_an_index_that_lost_its_settings_is_not_started_afresh(data):
    for pattern in ("index.json", "manifest-copy.json"):
        spoil(largest(data, pattern), "lost")
    with pytest.raises(DamagedIndexError, match=r"index\.json is damaged or lost") as raised:
        esdup.Index(data=data).add(RECORDS[-1:])
    advice = str(raised.value)
    (data / "esdup/index.json").write_text(advice[advice.index("{") : advice.rindex("}") + 1])
    with esdup.Index(data=data) as index:
        assert index.reindex(tenant_field="site") == len(EXPECTED)
        assert_works(index, EXPECTED)


@pytest.mark.parametrize("pattern", ["*.postings", "*.term"])
def test_an_open_index_notices_damage(data, pattern):
    with esdup.Index(data=data) as index:
        assert_works(index, EXPECTED)
        spoil(largest(data, pattern), "zeroed")
        with pytest.raises(DamagedIndexError):
            for _ in range(200):  # a busy reader looks only every few milliseconds
                index.query(RECORDS[0]["text"], filter=SITE)


@pytest.fixture
def failing_disk(data, monkeypatch):
    """Files that were found intact, and whose times then never change, not even the one of their metadata."""
    for module in (checksums, commit):
        monkeypatch.setattr(module, "stamp", lambda path: (1, Path(path).stat().st_size))
    with esdup.Index(data=data) as index:
        index.count()


@pytest.mark.parametrize("how", ["zeroed", "noise"])
@pytest.mark.parametrize("pattern", ["*.postings", "*.idx", "*.term", "*.fast", "*.del"])
def test_keys_that_a_failing_disk_changed_are_named(data, failing_disk, pattern, how):
    spoil(path := largest(data, pattern), how)
    with esdup.Index(data=data) as index, pytest.raises(DamagedIndexError, match=path.name):
        index.query(RECORDS[0]["text"], filter=SITE)


def test_a_process_that_stays_up_checks_its_files_again(data, failing_disk, monkeypatch):
    monkeypatch.setattr(commit, "_TRUST_SECONDS", 0)
    with esdup.Index(data=data) as index:
        index.query(RECORDS[0]["text"], filter=SITE)
        spoil(largest(data, "*.term"), "noise")
        with pytest.raises(DamagedIndexError):
            index.query(RECORDS[0]["text"], filter=SITE)


def test_text_that_a_failing_disk_changed_is_never_returned(data, failing_disk):
    spoil(largest(data, "*.store"), "noise")
    with esdup.Index(data=data) as index:
        with pytest.raises(DamagedIndexError):
            list(index.export())
        assert survivors(index)[0].items() < EXPECTED.items()


def test_a_wrong_size_in_the_list_of_segments_hides_no_document(data):
    path = largest(data, "meta.json")
    path.write_text(path.read_text().replace('"max_doc": 59', '"max_doc": 19'))
    with esdup.Index(data=data) as index:
        with pytest.raises(DamagedIndexError, match=path.name):
            index.count()
        assert texts(index.export()) == EXPECTED


@pytest.mark.parametrize(
    ("how", "fewest"), [("noise", LEFT_BY_NOISE), ("zeroed", 4), ("cut", 4), ("lost", 4)]
)
def test_damaged_text_is_counted_and_the_rest_is_kept(data, how, fewest):
    spoil(store := largest(data, "*.store"), how)
    with esdup.Index(data=data) as index:
        with pytest.raises(DamagedIndexError, match=store.name):
            index.query(RECORDS[0]["text"], filter=SITE)
        found, message = survivors(index)
        assert len(found) >= fewest
        assert found.items() < EXPECTED.items()
        assert f"{len(EXPECTED) - len(found)} are lost in {store.name}" in message
        with pytest.raises(DocumentsLostError, match="works again"):
            index.reindex()
        assert_works(index, found)
        assert index.reindex() == len(found)
    assert (store.parent / "DAMAGED").exists()


def test_noise_anywhere_in_the_text_costs_only_the_records_near_it(sound, tmp_path):
    for percent in range(10, 90, 4):
        data = shutil.copytree(sound, tmp_path / str(percent))
        spoil(largest(data, "*.store"), "noise", percent / 100)
        with esdup.Index(data=data) as index:
            found = survivors(index)[0]
        assert found.items() < EXPECTED.items()
        assert len(found) >= LEFT_BY_NOISE


def test_a_lost_list_of_deletions_is_told_and_the_newer_text_wins(data):
    spoil(largest(data, "*.del"), "zeroed")
    found, message = survivors(esdup.Index(data=data))
    assert found == EXPECTED | texts([DELETED])
    assert "deleted may be back" in message


@pytest.mark.parametrize(
    ("change", "lost", "named"),
    [
        (lambda lines: [*lines[:2], b"junk\n", *lines[2:]], [], "line 3"),
        (lambda lines: [*lines[:2], bytes(40) + lines[2][40:], *lines[3:]], PENDING[1:2], "line 3"),
        (lambda lines: [*lines[:2], lines[2][:-30] + b"\n", *lines[3:]], [], "line 3"),
        (lambda lines: [*lines[:3], lines[3][:-1] + b"!"], [], "line 4"),
        (lambda lines: [b"junk\n", *lines[1:]], [], "line 1"),
        (lambda lines: [bytes(len(b"".join(lines)))], PENDING, "line 1"),
    ],
    ids=["junk", "text", "keys", "last byte", "heading", "zeroed"],
)
def test_a_bad_journal_line_costs_no_other_record(data, change, lost, named):
    journal = data / "esdup/journal.jsonl"
    journal.write_bytes(b"".join(change(journal.read_bytes().splitlines(keepends=True))))
    expected = dict(EXPECTED.items() - texts(lost).items())
    with esdup.Index(data=data) as index:
        with pytest.raises(DamagedIndexError, match=f"{named} of journal.jsonl"):
            index.query(RECORDS[0]["text"], filter=SITE)
        found, message = survivors(index)
        assert (found, named in message) == (expected, True)
        with pytest.raises(DocumentsLostError):
            index.reindex()
        assert_works(index, expected)


def test_the_command_line_fails_with_status_3_and_exports_what_survives(data, tmp_path):
    spoil(largest(data, "*.idx"), "noise")
    spoil(largest(data, "*.store"), "noise")
    query = ["query", "--text", RECORDS[0]["text"], "--filter", "site=a", "--fail-on-match", "--data", data]
    assert "is damaged" in (failed := run(*query, status=3)).stderr
    assert "panicked" not in failed.stderr
    (good := tmp_path / "backup.jsonl").write_text("good")
    assert "are lost" in run("export", "--output", good, "--data", data, status=3).stderr
    assert good.read_text() == "good"
    assert len(rows(Path(tmp_path, "backup.partial.jsonl").read_text("utf-8"))) >= LEFT_BY_NOISE
    assert "works again" in run("reindex", "--data", data, status=3).stderr
    run(*query, status=1)


def test_documents_that_cannot_be_read_are_told_even_if_their_file_is_intact(data, monkeypatch):
    spoil(largest(data, "*.idx"), "zeroed")
    monkeypatch.setattr(salvage, "_MOST_FIELDS", 1)
    assert "are lost" in survivors(esdup.Index(data=data))[1]


def test_a_damaged_index_of_the_last_release_is_repaired(tmp_path):
    shutil.copytree(Path(__file__).with_name("stored") / "format-2/tenants", tmp_path / "esdup")
    spoil(largest(tmp_path, "*.term"), "zeroed")
    assert esdup.Index(data=tmp_path).reindex() == 4
