"""The examples in the docs run, and the command line reference is what the help says."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import click
import pytest
from support.command import run

from esdup.cli import cli

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]

_INTRODUCTION = """# Command line

This page is generated from `--help`. Results go to stdout, and messages and progress to stderr.

For completion in bash, add `eval "$(_ESDUP_COMPLETE=bash_source esdup)"` to `~/.bashrc`.
For zsh and fish, use `zsh_source` and `fish_source`.
"""


def reference():
    def section(title, command):
        context = click.Context(command, info_name=title, terminal_width=100)
        return f"\n## {title}\n\n```text\n{command.get_help(context)}\n```\n"

    commands = [(f"esdup {name}", command) for name, command in sorted(cli.commands.items())]
    return _INTRODUCTION + "".join(section(*each) for each in [("esdup", cli), *commands])


def run_examples(page, folder, monkeypatch):
    """Run the page's Python and shell blocks in order, and give the names that they defined."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    monkeypatch.chdir(folder)
    names = {}
    blocks = re.findall(r"```(python|sh)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)
    assert blocks
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        else:
            for line in code.splitlines():
                assert "no match" not in run(*shlex.split(line)[1:]).stdout
    return names


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "README.zh.md",
        *(
            f"docs/{name}.md"
            for name in (
                "matching",
                "collections",
                "python",
                "guides/data-engineers",
                "guides/editors",
                "guides/forums",
                "guides/question-banks",
            )
        ),
    ],
)
def test_examples(page, tmp_path, monkeypatch):
    run_examples(page, tmp_path, monkeypatch)


def test_the_integration_guide(proxy, http, tmp_path, monkeypatch):
    from scrapy.exceptions import DropItem

    used = ["articles", "drafts", "crawl", "sites"]
    assert not [name for prefix in used for name in http.indexes(prefix)], "the guide's names are taken"
    monkeypatch.setenv("ESDUP_URL", proxy.url)
    try:
        pipeline = run_examples("docs/integration.md", tmp_path, monkeypatch)["DropCopies"]()
        pipeline.open_spider()
        item = {"url": "https://example.org/a", "text": "Seed library opens on Saturday"}
        assert pipeline.process_item(item) is item
        with pytest.raises(DropItem, match=r"example\.org/a"):
            pipeline.process_item({**item, "url": "https://example.org/b"})
        pipeline.close_spider()
    finally:
        for name in [name for prefix in used for name in http.indexes(prefix)]:
            http("DELETE", f"/{name}")


def test_the_reference_is_current():
    assert (ROOT / "docs/cli.md").read_text("utf-8") == reference(), "run python tests/test_docs.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_architecture_names_every_module_and_no_other():
    page = (ROOT / "docs/architecture.md").read_text("utf-8").partition("## Modules")[2].partition("\n## ")[0]
    named = {
        f"{folder}{name}.py"
        for folder, names in re.findall(r"^\| (?:`(\S+/)` )?\| (`.*?`) \|", page, re.M)
        for name in re.findall(r"`(\w+)`", names)
    }
    package = ROOT / "esdup"
    assert named == {path.relative_to(package).as_posix() for path in package.rglob("[!_]*.py")}


if __name__ == "__main__":
    sys.exit(not (ROOT / "docs/cli.md").write_text(reference(), "utf-8"))
