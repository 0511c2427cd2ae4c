"""Zip files, compression, globs, feeds and files in memory."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile

import pytest

from esdup.reading import MemoryFile, read, total_bytes

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def load(*paths):
    """Each document's text by its id, the refusals, and what was passed over."""
    errors, skipped = [], []
    documents = read(paths, on_error=errors.append, on_skip=skipped.append)
    return {document.id: document.text for document in documents}, list(map(str, errors)), skipped


def test_a_zip_is_read_as_a_folder(tmp_path):
    inner = zipped({"b.txt.gz": gzip.compress(b"two")})
    files = {"z/a.txt": "one", "more.zip": inner, "bad.pdf": "?", "p.jpg": "", "__MACOSX/a.txt": "", "d/": ""}
    (path := tmp_path / "class.zip").write_bytes(zipped(files | {"../../up.txt": "three"}))
    assert load(path) == (
        {f"{path}/up.txt": "three", f"{path}/more.zip/b.txt.gz": "two", f"{path}/z/a.txt": "one"},
        [f"{path}/bad.pdf: it is not a PDF, or it is damaged"],
        [f"{path}/p.jpg"],
    )
    sizes = []
    assert {each.file for each in read([path], on_error=id, on_bytes=sizes.append)} == {str(path)}
    assert sum(sizes) == total_bytes([path])


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("张三", "gbk"), ("张三", "utf-8"), ("朱镕基的作文", "gbk"), ("陳小明的期末報告", "big5")],
)
def test_names_in_a_zip_that_does_not_state_their_encoding(name, encoding):
    stand_in = "#" * len(name.encode(encoding))
    data = zipped({f"{stand_in}.txt": "essay"}).replace(stand_in.encode(), name.encode(encoding))
    [document] = read([MemoryFile("a.zip", data)])
    assert (document.id, document.title) == (f"a.zip/{name}.txt", name)


def test_a_damaged_member_costs_only_itself():
    data = zipped({"a.txt": "one " * 50, "b.txt": "two"})
    texts, [error], _ = load(MemoryFile("a.zip", data[:37] + b"\xff\xff\xff" + data[40:]))
    assert texts == {"a.zip/b.txt": "two"} and error.startswith("a.zip/a.txt: it is damaged")


def test_limits_hold_inside_archives():
    deep = zipped({"a.txt": "one"})
    for _ in range(3):
        deep = zipped({"a.zip": deep})
    assert "3 archives inside one another" in load(MemoryFile("a.zip", deep))[1][0]
    # Each inner archive is within the limit, and together they are not.
    inner = zipped({"a.bin": bytes(20 * 2**20)})
    _, errors, skipped = load(MemoryFile("a.zip", zipped({f"{n}.zip": inner for n in range(5)})))
    assert len(skipped) == 1 and "decompressed size limit" in errors[-1]


@pytest.mark.parametrize(("extension", "module"), [("bz2", bz2), ("xz", lzma), ("zst", zstd)])
def test_compressed_files(extension, module):
    data = b"".join(module.compress(b'{"id": %d, "text": "a"}\n' % number) for number in (1, 2))
    assert load(MemoryFile(f"a.json.{extension}", data)) == ({"1": "a", "2": "a"}, [], [])
    for damaged in (data[:-5], data[:14] + bytes(8) + data[22:]):
        assert load(MemoryFile(f"a.json.{extension}", damaged))[1]


def test_globs_and_folders_of_shards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a/1.txt", "a/b/2.txt", "a/_SUCCESS", "[x].txt", "c/0.jsonl.lz4", "c/README.md", "d/p.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    texts, errors, skipped = load("a/**", "[x].txt")
    assert (list(texts.values()), errors, skipped) == (["a/1.txt", "a/b/2.txt", "[x].txt"], [], [])
    assert load("a/*.csv", "c", "d")[1] == [
        "a/*.csv: no such file or directory",
        "c/0.jsonl.lz4: .lz4 is not a supported format; unpack or convert it first",
        "d: it holds no file of a supported format",
    ]


@pytest.mark.parametrize("name", ["-", "/etc/hostname", "*.txt", "file:///etc/hostname"])
def test_the_name_of_a_file_in_memory_is_only_a_name(name):
    assert load(MemoryFile(name, b"words")) == ({name: "words"}, [], [])


def test_each_entry_of_a_feed_is_a_document():
    feed = """<rss><channel><title>Post</title>
        <item><title>Otters</title><guid>7</guid><description>&lt;p&gt;They are back.</description>
        <pubDate>Thu, 05 Mar 2026 08:00:00 +0800</pubDate></item>
        <item><title>Only a headline</title><guid>7</guid></item></channel></rss>"""
    first, second = read([MemoryFile("a.rss", feed.encode())])
    assert (first.id, first.title, first.text) == ("a.rss#7", "Otters", "They are back.")
    assert first.meta["date"] == "2026-03-05T00:00:00Z"
    assert second.text == "Only a headline" and second.id != first.id
