"""Installed outside the checkout, with and without each extra, esdup runs its jobs or names what it lacks."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.service import EXAMPLES, Service

pytestmark = pytest.mark.extended

ROOT = EXAMPLES.parent
WAYS = [("wheel", ""), ("wheel", "serve"), ("git", "corpus"), ("git", "corpus,serve")]

_EVERY_PUBLIC_NAME = """
import esdup, esdup.output, esdup.reading
for module in (esdup, esdup.output, esdup.reading):
    [getattr(module, name) for name in module.__all__]
print(esdup.__path__[0])
"""


class Installed:
    """A new virtual environment that holds only esdup and what it requires."""

    def __init__(self, folder, way, extras):
        self.folder, self.extras, self.programs = folder, extras.split(","), folder / "venv/bin"
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith("PYTHON")
        }
        if not shutil.which("uv") or not (ROOT / ".git").exists():
            pytest.skip("this test needs uv, and a clone to install from")
        if way == "wheel":  # by way of the source archive, which must be whole too
            self.call("uv", "build", ROOT, "--out-dir", folder, "--python", sys.executable)
        source = next(folder.glob("*.whl")).as_uri() if way == "wheel" else f"git+{ROOT.as_uri()}"
        self.call("uv", "venv", "venv", "--python", sys.executable)
        self.call("uv", "pip", "install", "--python", "venv", f"esdup[{extras}] @ {source}")
        shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)

    def call(self, *command, status=0):
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
        return done

    def __call__(self, command, status=0):
        return self.call(self.programs / "esdup", *command.split(), status=status)


@pytest.mark.parametrize(("way", "extras"), WAYS)
def test_an_installed_copy_runs_its_jobs_and_names_a_missing_extra(way, extras, tmp_path):
    esdup = Installed(tmp_path, way, extras)
    package = Path(esdup.call(esdup.programs / "python", "-c", _EVERY_PUBLIC_NAME).stdout.strip())
    assert package.is_relative_to(tmp_path)
    assert all((package / name).exists() for name in ("py.typed", "mappings/index.json"))

    esdup("index library")
    assert len(json.loads(esdup("query draft.txt --json --html report.html").stdout)["matches"]) == 3
    if not extras:
        check_the_other_commands(esdup)
    check_the_corpus_extra(esdup)
    check_the_serve_extra(esdup)


def check_the_other_commands(esdup):
    assert "night-ferry" in esdup("search +ferry").stdout
    assert "variant" in esdup("compare --text 山河纪行第11集 --text 山河纪行第12集").stdout
    assert "cluster 1" in esdup("class class --html class.html --output class.xlsx").stdout
    assert "drop" in esdup("dedupe posts.csv --output unique.xlsx --html groups.html").stdout
    assert "0 duplicates" in esdup("dedupe unique.xlsx").stderr
    esdup("learn library --output words.txt")
    assert "rebuilt 12" in esdup("reindex --dictionary words.txt").stderr
    assert len(esdup("export").stdout.splitlines()) == 12
    assert "keys" in json.loads(esdup("mapping").stdout)["properties"]["esdup"]["properties"]


def check_the_corpus_extra(esdup):
    if "corpus" in esdup.extras:
        esdup("dedupe posts.csv --output unique.parquet")
        assert "0 duplicates" in esdup("dedupe unique.parquet").stderr
        return
    (esdup.folder / "shard.parquet").write_bytes(b"PAR1")
    for command in (
        "dedupe posts.csv --output unique.parquet",
        "dedupe shard.parquet",
        "index memory://a.txt",
    ):
        assert "pip install 'esdup[corpus]'" in esdup(command, status=2).stderr


def check_the_serve_extra(esdup):
    if "serve" not in esdup.extras:
        assert "pip install 'esdup[serve]'" in esdup("serve", status=2).stderr
        return
    data, program = esdup.folder / ".esdup", [esdup.programs / "esdup"]
    with Service("--data", data, program=program, env=esdup.environment) as service:
        assert len(service.upload("query", EXAMPLES / "draft.txt")["results"][0]["matches"]) == 3
        assert all(service.send("GET", path).status == 200 for path in ("/", "/page/labels.json", "/metrics"))
