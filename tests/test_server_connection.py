"""Reaching a server: URLs, credentials, TLS and the user's own client objects."""

import asyncio
import base64
import logging
import subprocess
import sys
import time
import traceback
from contextlib import closing

import elasticsearch
import opensearchpy
import pytest
from support import faults
from support.entries import SETTINGS, as_keys, created, entry, found, ids, put, stored
from support.http import free_port

from esdup.documents import raise_error
from esdup.engines.base import Lookup, Scope
from esdup.engines.server import ServerEngine
from esdup.engines.server.connection import connect
from esdup.errors import EngineError, EsdupError, UsageError

SECRET = "hunter,2@/é"
QUOTED = "hunter,2%40%2F%C3%A9"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def exercise(engine):
    """Send each kind of request that an engine has."""
    assert engine.settings() is None
    created(engine, entry("a", tags="tag001", dates=[5], words="word01"), entry("b"))
    engine.create(SETTINGS)
    scope = Scope(("tag001",), ((1, 9),), ("b",))
    lookups = [
        Lookup("keys", as_keys("common"), 5, scope),
        Lookup("words", "word01 word02", 5, required=("word01",), forbidden="word03"),
        Lookup("keys", as_keys("common"), 5, least=2),
    ]
    assert list(map(ids, engine.search(lookups))) == [["a"], ["a"], []]
    assert found(engine, "word01", "words") == ids(engine.get(["a", "absent"])) == ["a"]
    with engine.exclusive([entry("c")]):
        engine.admit_all([entry("c")], raise_error)
    assert (engine.delete(["b"]), engine.count(scope)) == (1, 1)
    with engine.rebuild(SETTINGS) as new:
        put(new, *engine.scan(Scope()))
    assert stored(engine) == ["a", "c"]
    assert engine.describe()["engine"] == "server"


def test_index_privileges_suffice_and_no_setting_is_required(server_engine, proxy, name):
    """Serverless refuses most settings. `test_server_faults.py` shows that esdup can do without these two."""
    proxy.index_privileges_only = True
    exercise(server_engine(proxy.url))
    sent = {name for put in proxy.sent("PUT") for name in put.lines[0].get("settings", ())}
    assert sent - {"index.hidden"} == {"index.gc_deletes", "index.translog.durability"}
    outside = {request.path for request in proxy.requests if not request.path.startswith(f"/{name}")}
    assert outside == {"/_aliases", "/_index_template", "/_search/scroll"}


@pytest.mark.parametrize(
    ("userinfo", "options", "header"),
    [
        ("", {"api_key": "a2V5\n"}, "ApiKey a2V5"),
        ("", {"api_key": "id:key"}, "ApiKey " + encoded("id:key")),
        ("", {"api_key": ("id", "key")}, "ApiKey " + encoded("id:key")),
        ("", {"user": "ann", "password": SECRET}, "Basic " + encoded(f"ann:{SECRET}")),
        (f"ann:{QUOTED}@", {}, "Basic " + encoded(f"ann:{SECRET}")),
    ],
)
def test_credentials_and_a_path_prefix(server_engine, proxy, userinfo, options, header):
    proxy.authorization, proxy.prefix = header, "/search/es"
    engine = created(server_engine(proxy.url.replace("//", f"//{userinfo}") + "/search/es/", **options))
    assert engine.settings() == SETTINGS
    assert engine.describe()["location"] == f"{proxy.url}/search/es"


def test_a_wrong_path_is_not_a_missing_index(server_engine, proxy):
    proxy.prefix = "/search"
    with pytest.raises(EngineError, match=r"does not answer as Elasticsearch does \(HTTP 404\)"):
        server_engine(proxy.url).settings()


@pytest.mark.parametrize(
    ("url", "message"),
    [
        (f"http://ann:{QUOTED}@{{live}}", "refused the credentials"),
        (f"http://ann:{QUOTED}@{{dead}}", "cannot reach http://127.0.0.1:.*Connection refused"),
        (f"https://ann:{QUOTED}@{{live}}", "TLS failed"),
        ("http://ann:hunter/2@{live}", "a URL must look like"),
        ("ann:hunter@{live}", "a URL must look like"),
    ],
)
def test_a_first_failure_is_quick_and_shows_no_credentials(proxy, name, caplog, url, message):
    caplog.set_level(logging.DEBUG)
    proxy.authorization = "ApiKey other"
    url = url.format(live=proxy.url.removeprefix("http://"), dead=f"127.0.0.1:{free_port()}")
    started, connection = time.monotonic(), None
    with pytest.raises(EsdupError, match=message) as caught:
        connection = connect(url=url)
        ServerEngine(connection, name).settings()
    assert time.monotonic() - started < 4
    shown = "".join(traceback.format_exception(caught.value)) + caplog.text + repr(connection)
    assert "hunter" not in shown and encoded(f"ann:{SECRET}") not in shown


def test_tls_is_verified_by_default(server_engine, make_proxy):
    proxy, stranger = make_proxy(tls=True), make_proxy(tls=True)
    for options in (
        {"ca_certs": proxy.ca_certs},
        {"fingerprint": proxy.fingerprint},
        {"verify_certs": False},
    ):
        assert created(server_engine(proxy.url, **options)).settings() == SETTINGS
    proxy.requests.clear()
    for options in ({}, {"ca_certs": stranger.ca_certs}, {"fingerprint": stranger.fingerprint}):
        with pytest.raises(EngineError, match=f"TLS failed with {proxy.url}"):
            server_engine(proxy.url, **options).settings()
    with pytest.raises(EngineError, match="TLS failed"):  # the certificate is for the address alone
        server_engine(proxy.url.replace("127.0.0.1", "localhost"), ca_certs=proxy.ca_certs).settings()
    assert proxy.requests == []


def test_a_cloud_id_names_its_host():
    cloud_id = "mine:" + encoded("eu.example.com:9243$cluster$kibana")
    assert connect(cloud_id=cloud_id).location == "https://cluster.eu.example.com:9243"


def test_requests_fail_over_to_the_next_host(server_engine, make_proxy):
    first, second, third = make_proxy(), make_proxy(), make_proxy()
    engine = created(server_engine(f"http://127.0.0.1:{free_port()}, {first.url},{second.url},{third.url}"))
    first.fail(faults.drop_request, times=99)
    second.fail(faults.status(503), times=99)
    put(engine, entry("a"))
    assert stored(engine) == ["a"]
    assert (len(first.sent("PUT")), len(second.requests), len(third.sent("_bulk"))) == (1, 1, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"url": None}, "exactly one"),
        ({"cloud_id": "a:b"}, "exactly one"),
        ({"url": None, "cloud_id": "nonsense"}, "cloud id"),
        ({"url": None, "client": object()}, "not object"),
        ({"url": None, "client": object(), "api_key": "k"}, "its own credentials"),
        ({"url": "https://127.0.0.1:99999"}, "must look like"),
        ({"url": "http://127.0.0.1:1,127.0.0.1:2"}, "must look like"),
        ({"url": "http://127.0.0.1:1", "fingerprint": "ab" * 32}, "https://"),
        ({"api_key": "k", "user": "ann"}, "not both"),
        ({"api_key": "k\r\nk"}, "characters"),
        ({"password": "p"}, "needs a user"),
        ({"ca_certs": "absent.pem"}, "absent.pem: No such file"),
        ({"ca_certs": __file__}, "holds no certificate"),
        ({"fingerprint": "abc"}, "64 hexadecimal"),
        ({"fingerprint": "ab" * 32, "verify_certs": False}, "only one"),
        ({"timeout": 0}, "positive"),
    ],
)
def test_options_that_cannot_work(options, message):
    with pytest.raises(UsageError, match=message):
        connect(**{"url": "https://127.0.0.1:1"} | options)


@pytest.mark.parametrize(
    "index", ["", "*", "a*", "a,b", "_all", "-a", "a/b", "..", "c:a", "<a>", "a b", "a" * 256]
)
def test_a_name_must_be_of_one_index(index):
    with pytest.raises(UsageError, match="cannot name one index"):
        ServerEngine(connect(url="http://127.0.0.1:1"), index)


def test_a_name_that_only_the_server_refuses(server_engine, name):
    with pytest.raises(UsageError, match="lowercase"):
        server_engine(index=name.upper()).create(SETTINGS)


def make_client(kind, proxy):
    proxy.authorization = "Basic " + encoded("ann:hunter2")
    credentials = "basic_auth" if "Elasticsearch" in kind else "http_auth"
    module = elasticsearch if "Elasticsearch" in kind else opensearchpy
    return getattr(module, kind)(proxy.url, ca_certs=proxy.ca_certs, **{credentials: ("ann", "hunter2")})


def exercise_with_faults(client, proxy, name, loop=None):
    for fault in (faults.status(413), faults.status(429), faults.drop_request, faults.stall(3)):
        proxy.fail(fault, "_bulk")
    proxy.fail(faults.status(502), "_msearch")
    proxy.fail(faults.drop_reply, "_refresh")
    engine = ServerEngine(connect(client=client, timeout=2.5, loop=loop), name)
    exercise(engine)
    proxy.authorization = "ApiKey other"
    with pytest.raises(EngineError, match="refused the credentials") as caught:
        engine.count(Scope())
    assert caught.value.__context__ is None


@pytest.mark.parametrize("kind", ["Elasticsearch", "OpenSearch"])
def test_the_users_client(make_proxy, name, kind):
    proxy = make_proxy(tls=True)
    with closing(make_client(kind, proxy)) as client:
        exercise_with_faults(client, proxy, name)


@pytest.mark.parametrize("kind", ["AsyncElasticsearch", "AsyncOpenSearch"])
def test_the_users_async_client(make_proxy, name, kind):
    proxy = make_proxy(tls=True)

    async def main():
        loop = asyncio.get_running_loop()
        async with make_client(kind, proxy) as client:
            with pytest.raises(UsageError, match=r"esdup\.AsyncIndex"):
                connect(client=client)
            with pytest.raises(UsageError, match=r"esdup\.AsyncIndex"):
                ServerEngine(connect(client=client, loop=loop), name).settings()
            await asyncio.to_thread(exercise_with_faults, client, proxy, name, loop)

    asyncio.run(main())


@pytest.mark.parametrize("kind", [elasticsearch.Elasticsearch, opensearchpy.OpenSearch])
def test_a_client_whose_server_is_down(kind):
    client = kind(f"http://127.0.0.1:{free_port()}")
    with closing(client), pytest.raises(EngineError, match=r"cannot reach .*refused"):
        ServerEngine(connect(client=client), "articles").settings()


def test_slow_imports_wait_until_they_are_needed():
    code = """
import sys
from esdup.engines.server import connection, mapping
assert mapping.index_mapping({}) and "urllib3" not in sys.modules
connection.connect(url="http://127.0.0.1:1")
assert not {"elasticsearch", "elastic_transport"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True)
