"""Fixtures that give each test a real server, started on first use, or a folder for the embedded engine."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import pytest
from hypothesis import settings
from support import openapi, servers
from support.http import Http
from support.prose import Prose
from support.proxy import Proxy

import esdup
from esdup.engines.server import ServerEngine
from esdup.engines.server.connection import connect

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_SERVER_URL = pytest.StashKey[str]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "server: needs Elasticsearch or OpenSearch (added automatically)")
    config.addinivalue_line(
        "markers", "extended: left to .ci/run, as it needs a further server, browser or installation"
    )
    # Here and not in a fixture, so that fixtures of any scope are safe from the developer's own settings.
    for variable in list(os.environ):
        if variable.startswith("ESDUP_") and not variable.startswith("ESDUP_TEST_"):
            del os.environ[variable]


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config: pytest.Config) -> None:
    """Parallel workers share one server, which they learn of through their environment.

    It starts while they collect their tests, and each waits for it only when a test first needs it.
    """
    if "not server" not in config.option.markexpr:
        stack = ExitStack()
        config.add_cleanup(stack.close)
        with suppress(pytest.skip.Exception):
            os.environ["ESDUP_TEST_URL"] = stack.enter_context(servers.any_server(wait=False))


def pytest_make_parametrize_id(val: object) -> str | None:
    """Parallel workers must name each test alike, but gzip and zip put the time into their bytes."""
    return "bytes" if isinstance(val, bytes) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        fixtures = set(getattr(item, "fixturenames", ()))
        if {"server_url", "installation"} & fixtures:
            item.add_marker("server")
        if "installation" in fixtures:
            item.add_marker("extended")


@pytest.hookimpl(wrapper=True, specname="pytest_runtest_makereport")
def pytest_no_skipped_test_in_ci() -> Any:
    return _unskipped((yield))


@pytest.hookimpl(wrapper=True, specname="pytest_make_collect_report")
def pytest_no_skipped_module_in_ci() -> Any:
    return _unskipped((yield))


def _unskipped(report: Any) -> Any:
    if report.skipped and os.environ.get("CI") == "true" and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped when CI=true. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def server_url(pytestconfig: pytest.Config) -> Iterator[str]:
    with servers.any_server() as url:
        pytestconfig.stash[_SERVER_URL] = url
        yield url


@pytest.fixture(scope="session")
def installation() -> servers.Installation:
    """The server from which to start nodes, for tests that kill them."""
    return servers.install()


@pytest.fixture(scope="session")
def http(server_url: str) -> Http:
    """`http(method, path, body=None)` gives the server's parsed reply."""
    return Http(server_url)


@pytest.fixture
def name(pytestconfig: pytest.Config) -> Iterator[str]:
    """An unused index name. Every index that starts with it is deleted afterwards."""
    name = f"esdup-test-{secrets.token_hex(5)}"
    yield name
    if _SERVER_URL in pytestconfig.stash:
        http = Http(pytestconfig.stash[_SERVER_URL])
        if made := http.indexes(name) + http.indexes(f"esdup--{name}"):
            http("DELETE", "/" + ",".join(made))


@pytest.fixture
def put_template(http: Http, name: str) -> Iterator[Callable[..., str]]:
    """`put_template(contents, legacy=False)` makes one for `name-*`, and gives its path."""
    paths = set()

    def put(
        contents: dict[str, Any], *, legacy: bool = False, pattern: str = f"{name}-*", **rest: Any
    ) -> str:
        path = f"/{'_template' if legacy else '_index_template'}/{name}"
        body = {"index_patterns": [pattern], **(contents if legacy else {"template": contents}), **rest}
        reply = http("PUT", path, body, check=False)
        if "data_stream" in rest and "unknown field [data_stream]" in str(reply):
            pytest.xfail("the test build of Elasticsearch 7 has no data streams")
        assert "error" not in reply, reply
        paths.add(path)
        return path

    yield put
    for path in paths:
        # A template stays while it has a data stream, which Elasticsearch's test build cannot delete.
        http("DELETE", path, check=False)


@pytest.fixture(params=["embedded", pytest.param("server", marks=pytest.mark.server)])
def place(request: pytest.FixtureRequest, tmp_path: Path) -> dict[str, Any]:
    """The keyword arguments that put `esdup.Index(name, **place)` on each engine in turn."""
    if request.param == "embedded":
        return {"data": tmp_path / "data"}
    return {"url": request.getfixturevalue("server_url")}


@pytest.fixture
def make_proxy(server_url: str, tmp_path: Path) -> Iterator[Callable[..., Proxy]]:
    """`make_proxy(tls=False)`. Afterwards, all that went through it must be valid for Elasticsearch."""
    made: list[Proxy] = []

    def make(*, tls: bool = False) -> Proxy:
        made.append(Proxy(server_url, tmp_path if tls else None))
        return made[-1]

    yield make
    for proxy in made:
        proxy.close()
    problems = openapi.problems(request for proxy in made for request in proxy.requests)
    assert not problems, "\n".join(sorted(set(problems)))


@pytest.fixture
def proxy(make_proxy: Callable[..., Proxy]) -> Proxy:
    return make_proxy()


@pytest.fixture
def server_engine(name: str, server_url: str) -> Iterator[Callable[..., ServerEngine]]:
    """`server_engine(url, **options)` opens the index `name`, by default straight on the server."""
    with ExitStack() as stack:

        def make(url: str | None = server_url, index: str = name, **options: Any) -> ServerEngine:
            return ServerEngine(stack.enter_context(closing(connect(url=url, **options))), index)

        yield make


@pytest.fixture
def index(name: str, place: dict[str, Any]) -> Iterator[esdup.Index]:
    with esdup.Index(name, **place) as opened:
        yield opened


@pytest.fixture(params=["zh", "en"])
def prose(request: pytest.FixtureRequest) -> Prose:
    return Prose(request.param)
