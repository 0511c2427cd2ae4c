"""A real Elasticsearch with TLS and roles, as clusters in production have."""

import base64
import datetime
import hashlib
import ipaddress
import json
import ssl
from contextlib import closing
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from support import servers
from support.http import Http
from support.prose import Prose, verdicts
from support.sources import sources, store

import esdup

pytestmark = [pytest.mark.server, pytest.mark.extended]

TEXT = Prose("en", 18).text()
PASSWORD = "only-for-this-test"
READ = ["read", "view_index_metadata"]
WRITE = [*READ, "write", "create_index", "maintenance"]


def role(pattern, privileges, *others, **options):
    return {"indices": [{"names": [pattern], "privileges": privileges, **options}, *others]}


ROLES = {
    "owner": role("*", ["all"]) | {"cluster": ["all"]},
    "copies_writer": role("copies*", WRITE, {"names": ["articles"], "privileges": READ}),
    "copies_rebuilder": role("copies*", [*WRITE, "manage", "delete_index"]),
    "copies_reader": role("copies*", READ),
    "articles_writer": role("articles*", [*WRITE, "manage"]),
    "articles_reader": role("articles*", READ),
    "staff_writer": role("staff*", ["all"], field_security={"grant": ["*"], "except": ["salary"]}),
    "narrow_writer": role("news-dup*", WRITE),
    "news_writer": role("news*", ["all"]),
}


def write_users(folder):
    """One user for each role, and named after it."""
    salt = b"0" * 32
    key = hashlib.pbkdf2_hmac("sha512", PASSWORD.encode(), salt, 10_000, 32)
    hashed = f"{{PBKDF2}}10000${base64.b64encode(salt).decode()}${base64.b64encode(key).decode()}"
    (folder / "users").write_text("".join(f"{name}:{hashed}\n" for name in ROLES))
    (folder / "users_roles").write_text("".join(f"{name}:{name}\n" for name in ROLES))
    (folder / "roles.yml").write_text(
        "".join(f"{name}:\n  {json.dumps(each)}\n" for name, each in ROLES.items())
    )


def write_certificates(folder):
    """A CA without `keyUsage`, as Elasticsearch made them until 2025. Gives its fingerprint."""
    now, keys = datetime.datetime.now(datetime.UTC), {}

    def certificate(name, extension):
        keys[name] = ec.generate_private_key(ec.SECP256R1())
        subject, issuer = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (name, "ca"))
        day = datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(
            issuer, subject, keys[name].public_key(), len(keys), now - day, now + day
        )
        return builder.add_extension(extension, critical=False).sign(keys["ca"], hashes.SHA256())

    authority = certificate("ca", x509.BasicConstraints(ca=True, path_length=None))
    node = certificate(
        "node", x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    )
    pem = serialization.Encoding.PEM
    (folder / "ca.pem").write_bytes(authority.public_bytes(pem))
    (folder / "node.pem").write_bytes(node.public_bytes(pem) + authority.public_bytes(pem))
    (folder / "node.key").write_bytes(
        keys["node"].private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return hashlib.sha256(authority.public_bytes(serialization.Encoding.DER)).hexdigest()


@pytest.fixture(scope="module")
def cluster():
    chosen = servers.CHOSEN if str(servers.CHOSEN).startswith("elasticsearch") else servers.ELASTICSEARCH
    with closing(servers.Node(servers.install(chosen), heap="512m")) as node:
        fingerprint, ca_certs = write_certificates(node.config), str(node.config / "ca.pem")
        node.settings |= {
            "xpack.license.self_generated.type": "trial",  # for roles that hide fields
            "xpack.security.enabled": "true",
            "xpack.security.http.ssl.enabled": "true",
            "xpack.security.http.ssl.certificate": "node.pem",
            "xpack.security.http.ssl.key": "node.key",
        }
        write_users(node.config)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(ca_certs)
        url = node.url.replace("http:", "https:")
        http = Http(url, context, credentials=f"owner:{PASSWORD}")
        node.start()
        node.wait(http=http)

        def user(name):
            return {"url": url, "ca_certs": ca_certs, "user": name, "password": PASSWORD}

        yield SimpleNamespace(http=http, user=user, admin=user("owner"), fingerprint=fingerprint)


def test_elasticsearch_with_tls_and_roles(cluster, monkeypatch):
    """One test, so that parallel workers do not each start the node."""
    check_trust(cluster, monkeypatch)
    check_the_documented_privileges(cluster)
    check_a_role_that_hides_fields(cluster)
    check_a_role_that_cannot_avoid_a_template(cluster)


def check_trust(cluster, monkeypatch):
    def strict_as_from_python_3_13(*arguments, make=ssl.create_default_context, **options):
        context = make(*arguments, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict_as_from_python_3_13)
    untrusting = cluster.admin | {"ca_certs": None}
    for place in (cluster.admin, untrusting | {"fingerprint": cluster.fingerprint}):
        with esdup.Index("trust", **place) as index:
            assert index.add([{"id": "a", "text": TEXT}]).count == 1
    for place, message in (
        (untrusting, "TLS failed"),
        (untrusting | {"url": untrusting["url"].replace("https:", "http:")}, "https://"),
        (cluster.admin | {"password": "wrong"}, "refused the credentials"),
    ):
        with pytest.raises(esdup.EngineError, match=message):
            esdup.Index("trust", **place).count()


def check_the_documented_privileges(cluster):
    def opened(name, duty):
        return esdup.Index(name, **cluster.user(f"{name}_{duty}"))

    store(cluster.http, "articles", a={"text": TEXT})
    with opened("copies", "writer") as index:
        assert index.attach("articles").fingerprinted == 1
        assert index.add_if_new({"id": "b", "text": TEXT}).duplicate_of == "a"
        assert (index.add([{"id": "c", "text": "other"}]).count, index.delete(["c"])) == (1, 1)
        assert index.status()["behind"] == 0
    with opened("copies", "rebuilder") as index:
        assert index.reindex() == 1
    with opened("articles", "writer") as index:
        assert index.attach("articles", in_place=True).fingerprinted == 1
    for name in ("copies", "articles"):
        with opened(name, "reader") as index:
            assert verdicts(index.query(TEXT)) == [("a", "exact")]


def check_a_role_that_hides_fields(cluster):
    document = {"text": TEXT, "salary": 7}
    store(cluster.http, "staff", a=document)
    with (
        esdup.Index("staff", **cluster.user("staff_writer")) as index,
        pytest.raises(esdup.UsageError, match="hide"),
    ):
        index.attach("staff", in_place=True)
    assert sources(cluster.http, "staff") == {"a": document}


def check_a_role_that_cannot_avoid_a_template(cluster):
    cluster.http(
        "PUT", "/_index_template/news", {"index_patterns": ["news-*"], "template": {"aliases": {"news": {}}}}
    )
    store(cluster.http, "news-1", a={"text": TEXT})
    place = cluster.user("news_writer")
    with (
        esdup.Index("news-dup", **cluster.user("narrow_writer")) as index,
        pytest.raises(esdup.UsageError, match="neither the templates nor the indexes"),
    ):
        index.add([{"text": TEXT}])
    with esdup.Index("news-dup", **place) as index, pytest.raises(esdup.UsageError, match="cannot create"):
        index.attach("news")
    with esdup.Index("news", **place) as index:
        assert index.attach("news", in_place=True).fingerprinted == 1
    assert cluster.http.indexes("news") == ["news-1"]
