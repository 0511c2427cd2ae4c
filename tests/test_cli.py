"""The command line, run as users run it."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.command import flags, rows, run, write_records
from support.prose import Prose

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_main_job(name, place):
    where = flags(name, place)
    assert run("index", EXAMPLES / "library", *where).stderr.startswith("indexed 12 documents (12 new,")
    [result] = rows(
        run(
            "query", EXAMPLES / "draft.txt", "--json", "--fail-on-match", "--html", "r.html", *where, status=1
        ).stdout
    )
    assert list(result)[:3] == ["query", "reused", "matches"]
    assert [Path(match["id"]).stem for match in result["matches"]] == [
        "seed-library",
        "rooftop-garden",
        "night-ferry",
    ]
    match = result["matches"][0]
    assert match.keys() >= {
        "id", "title", "relation", "score", "cosine", "lcs", "simhash_distance", "query_coverage",
        "source_coverage", "differences", "passages",
    }  # fmt: skip
    [passage] = match["passages"]
    copied = (EXAMPLES / "draft.txt").read_text("utf-8")[passage["query_start"] : passage["query_end"]]
    assert run("show", match["id"], *where).stdout[passage["source_start"] : passage["source_end"]] == copied
    assert copied[:20] in Path("r.html").read_text("utf-8")
    assert f"«{copied[:30]}" in run("query", EXAMPLES / "draft.txt", *where).stdout
    assert run("query", "--text", "nothing like it", "--fail-on-match", *where).stdout == "text: no match\n"
    assert rows(run("search", "-garden +ferry", "--json", *where).stdout)[0]["matches"][0]["id"].endswith(
        "ferry.md"
    )
    assert "deleted 1 document" in run("delete", os.path.relpath(match["id"]), *where).stderr
    run("reindex", "--lean", *where)
    assert rows(run("status", "--json", *where).stdout)[0].items() >= {"documents": 11, "lean": True}.items()


def test_an_export_moves_an_index_whole(name, place):
    records = [
        {"id": "a", "title": "t", "text": "one", "content": "other", "n": {"x": [1]}},
        {"id": "b", "text": ""},
    ]
    run("index", write_records(Path("in.jsonl"), records))
    run("index", "-", *flags(name, place), input=run("export").stdout)
    run("export", "--output", "out.jsonl", *flags(name, place))
    exported = rows(Path("out.jsonl").read_text("utf-8"))
    assert all(row.pop("_esdup")["added"] for row in exported)
    assert sorted(exported, key=str) == records


def test_good_records_are_kept_and_each_kind_is_counted():
    Path("in").mkdir()
    Path("in/a.jsonl").write_text('{"text": "one"}\n{broken\n{"text": "One!"}\n')
    Path("in/b.png").write_bytes(b"\x89PNG\0")
    done = run("index", "in", "--skip-duplicates", status=3)
    assert "a.jsonl, line 2" in done.stderr
    assert "1 unsupported file" in done.stderr
    assert done.stderr.endswith(
        "indexed 1 document (1 new, 0 changed, 0 unchanged), skipped 1 duplicate, 1 refused\n"
    )
    assert "duplicate of" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["index", "absent.txt"], 3, "absent.txt"),
        (["query", "--text", "a"], 3, "there is no index 'esdup'"),
        (["query"], 2, "either files"),
        (["query", "--text", "a", "--filter", "site"], 2, "KEY=VALUE"),
        (["query", "--text", "a", "--url", ""], 2, "URL"),
        (["delete"], 2, "say what to delete"),
        (["delete", "--filter", "site="], 2, "KEY=VALUE"),
        (["status", "--index", "../x"], 2, "cannot name an index"),
        (["attach", "other"], 2, "needs a URL"),
        (["compare", "tea", "oak"], 3, "--text"),
        (["compare", "--text", "a"], 2, "two files"),
        (["dedupe", EXAMPLES / "posts.csv", "--output", EXAMPLES / "posts.csv"], 2, "one of the inputs"),
        (["dedupe", EXAMPLES / "posts.csv", "--by", "poster"], 2, "author"),
        (["dedupe", EXAMPLES / "posts.csv", "--threshold", "7"], 2, "between 0 and 1"),
    ],
)
def test_a_failure_names_its_cause(arguments, status, message):
    done = run(*arguments, status=status)
    assert message in done.stderr
    assert done.stdout == ""
    assert not list(Path().glob(".esdup/*/index.json"))


def test_a_server_that_is_down_is_named_without_its_password(proxy):
    proxy.close()
    done = run(
        "query", "--text", "a", "--fail-on-match", "--url", proxy.url.replace("//", "//me:secret@"), status=3
    )
    assert "127.0.0.1" in done.stderr
    assert (
        "secret"
        not in done.stderr + run("query", "--help", env={**os.environ, "ESDUP_PASSWORD": "secret"}).stdout
    )


def test_terminal_escapes_stay_text():
    text = f"\x1b]0;x\x07{Prose().text(2)}\x9b2J"
    run(
        "index",
        write_records(
            Path("in.jsonl"), [{"id": f"\x1b[2J{n}", "title": "\x1b[1m", "text": text} for n in "ab"]
        ),
    )
    printed = run("query", "in.jsonl").stdout + run("dedupe").stdout + run("search", text[6:10]).stdout
    assert printed.count("2Ja") >= 3
    assert not {"\x1b", "\x07", "\x9b"} & set(printed)


def test_compare_pairs_prints_every_measure():
    write_records(
        Path("pairs.jsonl"),
        [{"id": "p", "a": "你好啊", "b": "你好啊啊"}, {"id": "q", "a": "tea", "b": "oak"}],
    )
    first, second = rows(run("compare", "--pairs", "pairs.jsonl", "--json").stdout)
    expected = {"id": "p", "relation": "near", "lcs_length": 3, "edit_distance": 1, "hamming_distance": 1}
    assert first.items() >= expected.items()
    assert first.keys() >= {"lcs", "cosine", "edit", "hamming", "words", "simhash_distance"}
    assert (second["id"], second["relation"]) == ("q", "none")


def test_repeated_titles_and_the_kept_records():
    command = ["dedupe", EXAMPLES / "posts.csv", "--text-field", "title"]
    printed = run(
        *command, "--min-size", 3, "--by", "Author", "--fail-on-match", status=1
    ).stdout.splitlines()
    assert [line[:3] for line in printed[::2]] == ["5 ×", "3 ×", "3 ×"]
    assert printed[1].strip() == "author: bike_2041 (3), wheel_77 (2)"
    run(*command, "--min-size", 6, "--fail-on-match")

    members = rows(run(*command, "--json", "--output", "kept.csv", "--html", "groups.html").stdout)
    original, kept, dropped = (
        list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))
        for path in (EXAMPLES / "posts.csv", "kept.csv", "kept.dropped.csv")
    )
    assert kept == [row for row, member in zip(original, members, strict=True) if member["keep"]]
    assert [(row["id"], row["duplicate_of"]) for row in dropped] == [
        (m["id"], m["group"]) for m in members if not m["keep"]
    ]


def test_shell_completion():
    words = {"_ESDUP_COMPLETE": "bash_complete", "COMP_WORDS": "esdup query --me", "COMP_CWORD": "2"}
    assert run(env={**os.environ, **words}).stdout == "plain,--measure\n"


def test_starting_the_command_loads_no_heavy_library():
    loaded = subprocess.check_output([sys.executable, "-c", "import sys, esdup.cli; print(*sys.modules)"])
    assert {"numpy", "rjieba", "tantivy", "jinja2", "rich", "fastapi"}.isdisjoint(loaded.decode().split())
