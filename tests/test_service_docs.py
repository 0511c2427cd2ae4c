"""The service's documented examples run, and it keeps to its own OpenAPI description."""

import json
import re
import subprocess
import sys
import tomllib

import pytest
from support.service import EXAMPLES, Service

from esdup.service.access import AccessTokens
from esdup.service.failures import STATUSES

ROOT = EXAMPLES.parent
MANUAL = (ROOT / "docs/service.md").read_text("utf-8")
GUIDE = (ROOT / "docs/guides/crawlers.md").read_text("utf-8")
ADDRESS = "http://127.0.0.1:8000"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service("--data", tmp_path_factory.mktemp("data")) as started:
        yield started


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.S)


def cut_to(answer, shown):
    """The answer with only the keys that the page shows."""
    if isinstance(shown, dict):
        return {key: cut_to(answer.get(key), value) for key, value in shown.items()}
    if isinstance(shown, list) and isinstance(answer, list) and len(answer) == len(shown):
        return list(map(cut_to, answer, shown))
    return answer


@pytest.mark.parametrize("page", [MANUAL, GUIDE], ids=["manual", "guide"])
def test_the_curl_examples(service, page):
    for command, shown in zip(blocks(page, "sh"), map(json.loads, blocks(page, "json")), strict=True):
        printed = subprocess.check_output(command.replace(ADDRESS, service.url), shell=True, cwd=ROOT)
        assert cut_to(json.loads(printed), shown) == shown, printed.decode()


def test_the_guide_s_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in blocks(GUIDE, "python"):
        exec(code, names)
    assert names["outcomes"]


def test_the_request_of_the_logstash_recipe(service):
    [recipe] = blocks(MANUAL, "ruby")
    path = re.search(rf'url => "{ADDRESS}(.*)"', recipe)[1]
    fields = dict(re.findall(r'"(\w+)" => "%\{\[(\w+)\]\}"', recipe))
    events = [{"url": f"https://example.org/{name}", "body": "Repair fair this Sunday"} for name in "ab"]
    answers = [service("POST", path, {key: event[name] for key, name in fields.items()}) for event in events]
    assert [each["duplicate_of"] for each in answers] == [None, "https://example.org/a"]


def test_the_token_file_the_routes_and_the_codes_are_as_documented(service, tmp_path):
    [example] = blocks(MANUAL, "toml")
    (tmp_path / "tokens.toml").write_text(example)
    caller = AccessTokens(file=tmp_path / "tokens.toml").caller(
        f"Bearer {tomllib.loads(example)['token'][1]['secret']}"
    )
    assert (caller.read_only, caller.tenant) == (True, "courier")
    names = [*service("GET", "/openapi.json")["paths"], *STATUSES]
    assert [name for name in names if f"{name}`" not in MANUAL] == []


def test_schemathesis_finds_no_server_error_and_no_undescribed_answer(service, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = f"--checks {checks} --phases examples,fuzzing --max-examples 6 --seed 1"
    options += " --generation-database none --suppress-health-check all"
    command = [
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{service.url}/openapi.json",
        *options.split(),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"\d{2,} generated", done.stdout), done.stdout
