"""Run the command line as users do, in a process of its own."""

import json
import subprocess
import sys

COMMAND = [sys.executable, "-m", "esdup"]


def flags(name, place):
    return ["--index", name, *(str(part) for key, value in place.items() for part in (f"--{key}", value))]


def run(*arguments, status=0, **options):
    options = {"encoding": "utf-8", **options}
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, timeout=120, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def rows(text):
    return [json.loads(line) for line in text.split("\n") if line]


def write_records(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path
