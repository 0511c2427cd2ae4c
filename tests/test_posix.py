"""Signals, resource limits, permissions and terminals, which Windows does not have in this form."""

import os
import signal
import stat
import subprocess
import sys
import time

import pytest
from support.command import COMMAND, flags, run, write_records
from test_durability import RECORDS, TEXT, stored

import esdup
from esdup.writing import write_text

resource = pytest.importorskip("resource")


def test_ctrl_c_stops_a_run_that_waits_for_input(name, place, tmp_path):
    lines = write_records(tmp_path / "in.jsonl", RECORDS).read_bytes()
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    # A shell makes its background jobs deaf to Ctrl-C.
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([*COMMAND, "index", "-", *flags(name, place)], **pipes) as process:
        process.stdin.write(lines)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
        assert process.stderr.read().strip() == b"interrupted"
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    run("status", *flags(name, place))


@pytest.mark.parametrize("job", ["index", "reindex"])
def test_a_disk_that_takes_no_more_leaves_the_store_intact(name, tmp_path, job):
    place = {"data": tmp_path}
    esdup.Index(name, **place).add(RECORDS[:400])
    arguments = [write_records(tmp_path / "in.jsonl", RECORDS[:900])] if job == "index" else []
    done = run(
        job,
        *arguments,
        *flags(name, place),
        status=3,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5)),
    )
    assert "too large" in done.stderr
    assert stored(name, place).keys() >= {record["id"] for record in RECORDS[:400]}


def test_a_read_only_store_is_read_and_left_intact(name, tmp_path):
    place = {"data": tmp_path / "data"}
    esdup.Index(name, **place).add(RECORDS[:3])
    subprocess.run(["chmod", "-R", "a-w", place["data"]], check=True)
    # Root writes anywhere unless it gives up the right to.
    prefix = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    query, delete = (
        subprocess.run([*prefix, *COMMAND, *words, *flags(name, place)], capture_output=True, text=True)
        for words in (["query", "--text", TEXT], ["delete", "d0"])
    )
    subprocess.run(["chmod", "-R", "u+w", place["data"]], check=True)
    assert (query.returncode, query.stderr, "exact" in query.stdout) == (0, "", True)
    assert (delete.returncode, "Permission denied" in delete.stderr) == (3, True)
    assert len(stored(name, place)) == 3


def test_long_work_shows_a_bar_on_a_terminal(tmp_path):
    lines = write_records(tmp_path / "in.jsonl", RECORDS[:1500]).read_bytes()
    ours, theirs = os.openpty()
    options = {"stdin": subprocess.PIPE, "stderr": theirs, "env": {**os.environ, "TERM": "xterm"}}
    with subprocess.Popen([*COMMAND, "index", "-"], cwd=tmp_path, **options) as process:
        for _ in range(2):
            process.stdin.write(lines)
            time.sleep(0.5)
        process.stdin.close()
        seen = b""
        while b"indexed" not in seen:
            seen += os.read(ours, 4096)
    assert b"Indexing" in seen


def test_a_replaced_output_keeps_its_link_and_its_permissions(tmp_path):
    (private := tmp_path / "private.html").write_text("old")
    private.chmod(0o600)
    (link := tmp_path / "link.html").symlink_to(private)
    write_text(link, "new")
    assert (link.is_symlink(), private.read_text(), stat.S_IMODE(private.stat().st_mode)) == (
        True,
        "new",
        0o600,
    )


def test_an_output_that_is_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with subprocess.Popen(["cat", pipe], stdout=subprocess.PIPE) as reader:
        write_text(pipe, "through")
        assert (reader.stdout.read(), pipe.is_fifo()) == (b"through", True)


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only there")
def test_a_forked_process_does_not_keep_the_lock_that_another_thread_held(name, tmp_path):
    """Here the script holds the lock during the fork, as a thread of tantivy's does now and then."""
    esdup.Index(name, data=tmp_path).add(RECORDS[:20])
    [lock] = tmp_path.rglob(".tantivy-meta.lock")
    script = f"""
import esdup, fcntl, os, signal
esdup.Index({name!r}, data={str(tmp_path)!r}).count()
with open({str(lock)!r}) as held:
    fcntl.flock(held, fcntl.LOCK_EX)
    if not os.fork():
        signal.alarm(20)
        print(esdup.Index({name!r}, data={str(tmp_path)!r}).count(), flush=True)
        os._exit(0)
os.wait()"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stdout == b"20\n"
