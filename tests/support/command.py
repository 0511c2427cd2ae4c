"""Run the command line as users do, in a process of its own."""

import atexit
import json
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

COMMAND = [sys.executable, "-m", "esdup"]

_SECONDS = 120
_forker_in_use = threading.Lock()


def flags(name, place):
    return ["--index", name, *(str(part) for key, value in place.items() for part in (f"--{key}", value))]


def run(*arguments, status=0, cold=False, **options):
    """Run a command, which must end with this status. `options` are for `subprocess.run`.

    With no option but `cwd`, the command is forked from a process that has esdup loaded, which is quicker.
    A test that depends on how Python starts, or on how long that takes, asks for a `cold` one.
    """
    arguments = [str(each) for each in arguments]
    can_fork = sys.platform == "linux" and not cold and options.keys() <= {"cwd"}
    if can_fork and _forker_in_use.acquire(blocking=False):
        try:
            done = _run_forked(arguments, Path(options.get("cwd", ".")))
        finally:
            _forker_in_use.release()
    else:
        options = {"encoding": "utf-8", **options}
        done = subprocess.run([*COMMAND, *arguments], capture_output=True, timeout=_SECONDS, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def run_until_killed(*arguments, seconds):
    """Run a command, and end it without warning after this long, unless it has ended by then."""
    arguments = [str(each) for each in arguments]
    if sys.platform == "linux":
        with _forker_in_use:
            _run_forked(arguments, Path(), seconds)
    else:
        with suppress(subprocess.TimeoutExpired):
            subprocess.run([*COMMAND, *arguments], capture_output=True, timeout=seconds)


def _run_forked(arguments, folder, seconds=_SECONDS):
    with tempfile.TemporaryDirectory() as outputs:
        stdout, stderr = Path(outputs, "stdout"), Path(outputs, "stderr")
        command = {
            "arguments": arguments,
            "environment": dict(os.environ),
            "folder": str(folder.resolve()),
            "streams": [os.devnull, str(stdout), str(stderr)],
            "seconds": seconds,
        }
        print(json.dumps(command), file=_forker().stdin, flush=True)
        status = int(_forker().stdout.readline())
        errors = "replace" if status < 0 else "strict"  # a killed command may stop within a character
        printed = (path.read_text("utf-8", errors) for path in (stdout, stderr))
        return subprocess.CompletedProcess(arguments, status, *printed)


@cache
def _forker():
    # Without -P, the modules beside the script would hide those of the standard library, such as `http`.
    command = [sys.executable, "-P", Path(__file__).with_name("forking.py")]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(process.communicate)
    return process


def rows(text):
    return [json.loads(line) for line in text.split("\n") if line]


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path
