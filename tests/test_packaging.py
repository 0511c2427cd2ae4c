"""Installed outside the checkout, esdup has all that it needs."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def pip(*arguments):
    subprocess.run(
        [sys.executable, "-m", "pip", "--quiet", *map(str, arguments), "--no-deps", "--no-build-isolation"],
        check=True,
    )


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(way, tmp_path):
    if way == "wheel":
        pip("wheel", ROOT, "--wheel-dir", tmp_path)
    elif not (ROOT / ".git").exists():
        pytest.skip("installing from a git URL needs a clone")
    site = tmp_path / "site"
    pip("install", next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}"), "--target", site)

    def esdup(*arguments):
        command = [sys.executable, "-m", "esdup", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(site)})

    esdup("index", ROOT / "examples/library")
    assert (
        len(json.loads(esdup("query", ROOT / "examples/draft.txt", "--json", "--html", "r.html"))["matches"])
        == 3
    )
    assert "keys" in json.loads(esdup("mapping"))["properties"]["esdup"]["properties"]
    assert all(
        (site / name).exists() for name in ("bin/esdup", "esdup/py.typed", "esdup/mappings/index.json")
    )
