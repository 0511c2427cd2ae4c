"""Who may use the service, and how much."""

import asyncio
import http.client
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
import trustme
from starlette.requests import Request
from starlette.responses import Response
from support.command import run
from support.prose import Prose
from support.service import Client, Service, document_path

import esdup
from esdup.service import limits
from esdup.service.access import AccessTokens, Caller, Sites
from esdup.service.failures import RequestError
from esdup.service.guard import Guard
from esdup.service.metrics import Metrics

ADMIN, READER, ACME, BOLT = (f"{name}-0123456789abcdef" for name in ("admin", "reader", "acme", "bolt"))
TOKENS = f"""
[[token]]
secret = "{ADMIN}"
[[token]]
secret = "{READER}"
read_only = true
tenant = "acme"
[[token]]
secret = "{ACME}"
tenant = "acme"
[[token]]
secret = "{BOLT}"
tenant = "bolt"
"""
OLD = {"id": "old", "text": "The harbour ledger was indexed by the operator long ago.", "site": "acme"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    (folder / "tokens.toml").write_text(TOKENS)
    with esdup.Index(data=folder, tenant_field="site") as index:
        index.add([OLD])
    with Service(
        "--data", folder, "--tokens", folder / "tokens.toml", "--max-upload", 1, token=ADMIN
    ) as started:
        yield started
        assert "0123456789abcdef" not in started.log


@pytest.fixture
def acme(service):
    return Client(service.url, ACME)


@pytest.fixture
def bolt(service):
    return Client(service.url, BOLT)


def test_every_route_of_the_api_needs_a_token(service):
    paths = Client(service.url)("GET", "/openapi.json")["paths"]
    routes = [(method.upper(), path) for path in paths for method in paths[path] if path != "/health"]
    assert len(routes) > 15
    for token in (None, "wrong-0123456789abcdef"):
        client = Client(service.url, token)
        answers = {client.refusal(method, f"{path}?token={ADMIN}") for method, path in routes}
        assert answers == {(401, "token_needed")}
    assert Client(service.url)("GET", "/health") == {"status": "ok"}


def test_a_read_only_token_changes_nothing(service):
    reader = Client(service.url, READER)
    assert reader.refusal("POST", "/v1/documents", {"text": "a"}) == (403, "read_only")
    assert reader.refusal("POST", "/v1/documents?if_new=true", {"text": "a"}) == (403, "read_only")
    assert reader.refusal("DELETE", document_path("old")) == (403, "read_only")
    assert reader.upload("documents", ("a.txt", b"a"), status=403)["error"]["code"] == "read_only"
    assert reader.found(OLD["text"]) == ["old"]


def test_a_tenant_sees_nothing_of_another(acme, bolt):
    assert acme("GET", document_path("old")) == OLD
    assert bolt.found(OLD["text"]) == bolt.found(OLD["text"], topic=True) == []
    assert bolt.upload("query", ("a.txt", OLD["text"]))["results"][0]["matches"] == []
    assert bolt("GET", "/v1/search?q=ledger")["matches"] == []
    assert bolt("GET", "/v1/documents") == {"count": 0, "documents": []}
    assert bolt("GET", "/v1/status")["documents"] == 0
    for method in ("GET", "DELETE"):
        assert bolt(method, document_path("old"), status=404) == bolt(
            method, document_path("none"), status=404
        )
    for wanted in ("acme", ["bolt", "acme"], {"gte": "2020-01-01"}):
        assert bolt.refusal("POST", "/v1/query", {"text": "a", "filter": {"site": wanted}}) == (
            403,
            "forbidden",
        )
    assert bolt.refusal("POST", "/v1/documents", {"text": "a", "site": "acme"}) == (403, "forbidden")
    assert bolt.refusal("GET", "/metrics") == (403, "forbidden")


def test_tenants_may_use_the_same_ids_and_texts(service, acme, bolt):
    text, other = Prose(seed=1).text(), Prose(seed=2).text()
    for tenant in (acme, bolt):
        assert tenant("POST", "/v1/documents?if_new=true", {"id": "1", "text": text})["added"]
        assert tenant("POST", "/v1/documents?if_new=true", {"id": "2", "text": text})["duplicate_of"] == "1"
    names = ["1", "old", "acme:1"]
    bolt("POST", "/v1/documents", [{"id": name, "text": other, "site": ["acme", "bolt"]} for name in names])
    assert sorted(bolt.found(other)) == sorted(names)
    assert (acme.found(text), acme.found(other), acme("GET", document_path("old"))) == (["1"], [], OLD)
    assert acme.found(text, exclude=["1"]) == acme.found(text, id="1") == []
    for name in names:
        bolt("DELETE", document_path(name))
    assert service.found(text, filter={"site": "acme"}) == ["acme:1"]
    assert service.refusal("POST", "/v1/query", {"text": text}) == (422, "invalid")


def test_a_tenant_replaces_its_own_document_from_the_operator(service, acme):
    notice = {"id": "notice", "text": "first wording", "site": "acme"}
    service("POST", "/v1/documents", [notice, {"text": "of no tenant"}], status=422)
    assert service("POST", "/v1/documents", notice)["new"] == 1
    acme("POST", "/v1/documents", {"id": "notice", "text": "second wording"})
    assert service("GET", document_path("notice"))["text"] == "second wording"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.rebound.example:8000"},
        {"Host": "localhost@rebound.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_another_site_is_refused(acme, headers):
    assert acme.refusal("GET", document_path("old"), headers=headers) == (403, "forbidden")
    assert acme.refusal("POST", "/v1/documents", {"text": "a"}, headers=headers) == (403, "forbidden")


def test_the_page_itself_and_links_to_it_are_let_in(service, acme):
    acme("GET", document_path("old"), headers={"Origin": service.url, "Sec-Fetch-Site": "same-origin"})
    home = Client(service.url).send("GET", "/", headers={"Sec-Fetch-Site": "cross-site"})
    assert (home.status, "frame-ancestors 'none'" in home.headers["Content-Security-Policy"]) == (200, True)


def test_the_names_of_a_service_on_a_network():
    sites = Sites("0.0.0.0", ["Dup.Example"])
    for host in ("192.0.2.7:8000", "[2001:db8::1]:8000", "dup.example:8000"):
        sites.check({"host": host, "origin": f"http://{host}"}, is_home_page=False)
    sites.check({"host": "127.0.0.1:8000", "origin": "https://dup.example"}, is_home_page=False)
    for headers in (
        {"host": "other.example"},
        {"host": "dup.example", "origin": "http://dup.example:81"},
        {},
    ):
        with pytest.raises(RequestError):
            sites.check(headers, is_home_page=False)


def test_a_large_body_is_refused_before_it_is_sent(service):
    for path, size in (("/v1/query", 2**30), ("/v1/files/query", 2**20 + 1)):
        connection = http.client.HTTPConnection(urlsplit(service.url).netloc, timeout=30)
        connection.request("POST", path, headers={"Authorization": f"Bearer {ACME}", "Content-Length": size})
        assert connection.getresponse().status == 413
        connection.close()


def test_a_body_of_no_stated_length_is_cut_off(acme):
    pieces = [
        b'--x\r\nContent-Disposition: form-data; name="files"; filename="a.txt"\r\n\r\n',
        *[b"a" * 2**19] * 3,
    ]
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    assert acme.refusal("POST", "/v1/files/query", body=iter(pieces), chunked=True, headers=headers) == (
        413,
        "too_large",
    )


def test_bodies_in_hand_are_limited_and_a_stalled_one_is_dropped(monkeypatch):
    monkeypatch.setattr(limits, "BODY_PAUSE_SECONDS", 0.05)
    monkeypatch.setattr(limits, "UPLOADS_HELD", 1)
    piece = bytes(limits.JSON_BYTES * 3 // 4)

    async def route(scope, receive, send):
        await Response(str(len(await Request(scope, receive).body())))(scope, receive, send)

    guard = Guard(route, AccessTokens(), Sites("127.0.0.1"), limits.Limits(upload_bytes=1), Metrics([]))

    async def status(body, *, stalls=False):
        received, sent = asyncio.Queue(), asyncio.Queue()
        received.put_nowait({"type": "http.request", "body": body, "more_body": stalls})
        headers = [(b"host", b"localhost"), (b"content-type", b"application/json")]
        await guard(
            {"type": "http", "method": "POST", "path": "/v1/query", "headers": headers},
            received.get,
            sent.put,
        )
        return sent.get_nowait()["status"]

    async def statuses():
        return [
            *await asyncio.gather(status(piece, stalls=True), status(piece), status(b"{}")),
            await status(piece),
        ]

    assert asyncio.run(statuses()) == [408, 429, 200, 200]


def test_a_rate_allows_a_burst_and_then_refills(monkeypatch):
    now, caller = [100.0], Caller()
    monkeypatch.setattr("time.monotonic", lambda: now[0])

    def allowed():
        count = 0
        with pytest.raises(RequestError, match="4 requests a second"):
            for count in range(100):  # noqa: B007
                caller.count_request(4)
        return count

    assert allowed() == 8
    now[0] += 1
    assert allowed() == 4


def test_https_and_the_rate_option(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "both.pem")
    arguments = "--data", tmp_path, "--tls-cert", tmp_path / "both.pem", "--max-rate", 1
    with Service(*arguments, ca_certs=str(tmp_path / "ca.pem")) as service:
        assert service.url.startswith("https://")
        # The service would wait half a minute for an open TLS connection to end.
        responses = [service.send("GET", "/metrics", headers={"Connection": "close"}) for _ in range(20)]
        assert responses[0].status == 200
        assert {each.headers["Retry-After"] for each in responses if each.status == 429} == {"1"}


@pytest.mark.parametrize(
    "arguments", [["--host", "0.0.0.0"], ["--host", ""], ["--allow-host", "dup.example"]]
)
def test_other_machines_are_not_served_without_a_token(tmp_path, arguments):
    assert "ESDUP_TOKEN" in run("serve", "--data", tmp_path, *arguments, status=2).stderr


def test_tenants_tokens_need_an_index_with_tenants(tmp_path):
    (tmp_path / "tokens.toml").write_text(TOKENS)
    done = run("serve", "--data", tmp_path, "--tokens", tmp_path / "tokens.toml", status=2)
    assert "--tenant-field" in done.stderr


@pytest.mark.parametrize(
    "content",
    [
        "",
        "SECRET-0123456789abcdef",
        '[[token]]\nsecret = "SECRET"',
        '[[token]]\nsecret = "SECRET-0123456789abcdef"\nreadonly = true',
        '[[token]]\nsecret = "SECRET-0123456789abcdef"\nread_only = "yes"',
        '[[token]]\nsecret = "SECRET-0123456789abcdef"\ntenant = ""',
        'read_only = true\n[[token]]\nsecret = "SECRET-0123456789abcdef"',
        '[[token]]\nsecret = "SECRET-0123456789abcdef"\n' * 2,
    ],
)
def test_a_doubtful_token_file_is_refused_and_never_quoted(tmp_path, content):
    (tmp_path / "tokens.toml").write_text(content)
    with pytest.raises(esdup.UsageError) as caught:
        AccessTokens(file=tmp_path / "tokens.toml")
    assert "SECRET" not in str(caught.value).replace(str(tmp_path), "")


def test_the_missing_extra_is_named():
    code = "import sys; sys.modules['fastapi'] = None; from esdup.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "serve"], capture_output=True, text=True)
    assert (done.returncode, "'.[serve]'" in done.stderr) == (2, True)
