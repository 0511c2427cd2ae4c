"""Starting real servers: Elasticsearch in Docker or from Maven Central, and OpenSearch from conda-forge.

A server is named as `elasticsearch-9.5.2` or `opensearch-3.5.0`. This runs one until it is interrupted:

    PYTHONPATH=tests python -m support.servers elasticsearch-9.5.2 --port 9201 --heap 2g
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import docker
import portalocker
import pytest

from support.http import Http, free_port

ELASTICSEARCH, OPENSEARCH = "elasticsearch-9.5.2", "opensearch-3.5.0"
CHOSEN = os.environ.get("ESDUP_TEST_SERVER")

# Every version runs on this Java. OpenSearch 2 needs the security manager, which Java 24 removed.
_JAVA = "21"
# Servers refuse to run as root.
_NOBODY = 65534 if hasattr(os, "geteuid") and os.geteuid() == 0 else None
# Tells parallel workers that the server may still be starting, and where it logs.
_LOG_VARIABLE = "ESDUP_TEST_SERVER_LOG"
_SETTINGS = {"cluster.routing.allocation.disk.threshold_enabled": "false"}


@dataclass(frozen=True)
class Installation:
    product: str
    home: Path
    java: Path


@contextmanager
def any_server(*, wait: bool = True) -> Iterator[str]:
    """The URL of the server that ESDUP_TEST_URL or ESDUP_TEST_SERVER names, or else of the best to be had.

    Without `wait`, a node may still be starting when its URL is given.
    """
    product, _, version = (CHOSEN or ELASTICSEARCH).partition("-")
    if url := os.environ.get("ESDUP_TEST_URL"):
        if wait and (log := os.environ.get(_LOG_VARIABLE)) and not Http(url).wait_until_up(lambda: True):
            pytest.fail(f"the server did not start:\n{Path(log).read_text()[-3000:]}")
        yield url.rstrip("/")
    elif product == "elasticsearch" and (engine := _docker_engine()):
        with closing(engine), _container(engine, version) as url:
            yield url
    else:
        with closing(Node(install(), heap="1536m")) as node:
            node.start()
            if wait:
                node.wait()
            else:
                os.environ[_LOG_VARIABLE] = str(node.log)
            yield node.url


def install(server: str | None = CHOSEN) -> Installation:
    """A server and its Java, fetched on first use. With no name, Elasticsearch where there is Maven."""
    product, _, version = (server or (ELASTICSEARCH if shutil.which("mvn") else OPENSEARCH)).partition("-")
    if product == "elasticsearch":
        folder = _cached(product, version, lambda folder: _from_maven(folder, version))
        return Installation(product, folder / f"elasticsearch-{version}", _java())
    if product != "opensearch":
        pytest.fail(f"a server is named like {ELASTICSEARCH} or {OPENSEARCH}, not {server}")

    def fetch(folder: Path) -> None:
        _from_conda(folder, f"opensearch={version}", f"openjdk={_JAVA}")
        (folder / "libexec/opensearch/plugins").mkdir(exist_ok=True)  # the package lacks it

    folder = _cached(product, version, fetch)
    return Installation(product, folder / "libexec/opensearch", folder / "lib/jvm")


def _java() -> Path:
    release = Path(os.environ.get("JAVA_HOME", ""), "release")
    if release.is_file() and re.search(rf'^JAVA_VERSION="{_JAVA}\b', release.read_text(), re.M):
        return release.parent
    return _cached("java", _JAVA, lambda folder: _from_conda(folder, f"openjdk={_JAVA}")) / "lib/jvm"


def _cached(product: str, version: str, fetch: Callable[[Path], None]) -> Path:
    cache = Path(tempfile.gettempdir(), "esdup-servers")
    name = f"{product}-{version}"
    if not (cache / name / "installed").exists() and cache.exists() and not os.access(cache, os.W_OK):
        cache = cache.with_name(f"{cache.name}-{os.getuid()}")
    if not (cache / name / "installed").exists():
        cache.mkdir(exist_ok=True)
        with portalocker.Lock(cache / "install.lock", timeout=3600):
            if not (cache / name / "installed").exists():
                shutil.rmtree(cache / name, ignore_errors=True)
                fetch(cache / name)
                (cache / name / "installed").touch()
    return cache / name


def _from_conda(folder: Path, *packages: str) -> None:
    _run("micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", *packages)


def _from_maven(folder: Path, version: str) -> None:
    """The server that Elastic publishes for the tests of plugins: the core, HTTP and security."""
    artifact = f"org.elasticsearch.distribution.integ-test-zip:elasticsearch:{version}:zip"
    _run("mvn", "-q", "-B", "dependency:copy", f"-Dartifact={artifact}", f"-DoutputDirectory={folder}")
    [archive] = folder.glob("*.zip")
    shutil.unpack_archive(archive, folder)
    archive.unlink()
    for script in folder.glob("*/bin/*"):
        script.chmod(0o755)


def _run(program: str, *arguments: Any) -> None:
    if not shutil.which(program):
        pytest.skip(f"this test needs a server, and {program} to install one; or set ESDUP_TEST_URL")
    subprocess.run([program, *arguments], check=True, cwd=tempfile.gettempdir(), stdout=sys.__stderr__)


class Node:
    """A server on loopback, whose ports and data outlast a restart."""

    def __init__(
        self, installation: Installation, heap: str = "384m", *, port: int = 0, short_lived: bool = True
    ) -> None:
        self._installation = installation
        self._folder = folder = Path(tempfile.mkdtemp(prefix="esdup-node-"))
        self._process: subprocess.Popen[bytes] | None = None
        http_port, transport_port = port or free_port(), free_port()
        self.url = f"http://127.0.0.1:{http_port}"
        self.address = f"127.0.0.1:{transport_port}"
        self.config, self.log = folder / "config", folder / "output.log"
        self.settings = _SETTINGS | {
            "node.name": folder.name,
            "network.host": "127.0.0.1",
            "http.port": http_port,
            "transport.port": transport_port,
            "path.data": folder / "data",
            "path.logs": folder / "logs",
        }
        if installation.product == "elasticsearch":
            self.settings["xpack.security.enabled"] = "false"
        prefix = "ES" if installation.product == "elasticsearch" else "OPENSEARCH"
        self._environment = {
            "PATH": os.environ["PATH"],
            f"{prefix}_JAVA_HOME": str(installation.java),
            f"{prefix}_PATH_CONF": str(self.config),
            f"{prefix}_TMPDIR": str(folder / "tmp"),
            # A short-lived server starts sooner without the optimising compiler.
            f"{prefix}_JAVA_OPTS": f"-Xms{heap} -Xmx{heap}" + " -XX:TieredStopAtLevel=1" * short_lived,
        }
        (folder / "tmp").mkdir()
        shutil.copytree(installation.home / "config", self.config)
        options = self.config / "jvm.options"
        # The collector would log into the installation, which may be read-only.
        options.write_text(
            "\n".join(line for line in options.read_text().split("\n") if "gc.log" not in line)
        )

    def start(self, manager: "Node | None" = None) -> None:
        """Start alone, or in the cluster of `manager`, which may be this node."""
        role = "master" if self._installation.product == "elasticsearch" else "cluster_manager"
        if manager is None:
            cluster = {"discovery.type": "single-node"}
        else:
            cluster = {
                "discovery.seed_hosts": manager.address,
                f"cluster.initial_{role}_nodes": manager._folder.name,
                # With one voter, the cluster outlives the other node.
                "node.roles": f"data,{role}" if manager is self else "data",
            }
        settings = [f"-E{key}={value}" for key, value in (self.settings | cluster).items()]
        self._process = self.run(self._installation.product, *settings)

    def run(self, program: str, *arguments: str) -> "subprocess.Popen[bytes]":
        """Start one of the server's programs, with this node's configuration."""
        if _NOBODY:
            for path in (self._folder, *self._folder.rglob("*")):
                os.chown(path, _NOBODY, _NOBODY)
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [self._installation.home / "bin" / program, *arguments],
                env=self._environment,
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                user=_NOBODY,
                group=_NOBODY,
                # From version 8, Elasticsearch is the child of a launcher, and must be killed with it.
                process_group=0,
            )

    def wait(self, nodes: int = 1, http: Http | None = None) -> None:
        if not (http or Http(self.url)).wait_until_up(lambda: self._process.poll() is None, nodes):
            pytest.fail(f"the server did not start:\n{self.log.read_text()[-3000:]}")

    def kill(self) -> None:
        if self._process and self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self._folder, ignore_errors=True)


def _docker_engine() -> docker.DockerClient | None:
    with suppress(docker.errors.DockerException, OSError):
        engine = docker.from_env()
        engine.ping()
        return engine
    return None


@contextmanager
def _container(engine: docker.DockerClient, version: str) -> Iterator[str]:
    image, port = f"docker.elastic.co/elasticsearch/elasticsearch:{version}", free_port()
    environment = _SETTINGS | {
        "discovery.type": "single-node",
        "xpack.security.enabled": "false",
        "ES_JAVA_OPTS": "-Xms1g -Xmx1g",
    }
    ports = {"9200/tcp": ("127.0.0.1", port)}
    container = engine.containers.run(image, detach=True, environment=environment, ports=ports)

    def is_alive() -> bool:
        container.reload()
        return container.status in ("created", "running")

    try:
        url = f"http://127.0.0.1:{port}"
        if not Http(url).wait_until_up(is_alive):
            pytest.fail(f"{image} did not start:\n{container.logs(tail=40).decode()}")
        yield url
    finally:
        container.remove(force=True, v=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Run a server until interrupted, and then remove its data.")
    parser.add_argument("server", nargs="?", default=CHOSEN, help=f"such as {ELASTICSEARCH} or {OPENSEARCH}")
    parser.add_argument("--port", type=int, default=9200)
    parser.add_argument("--heap", default="2g")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    node = Node(install(options.server), options.heap, port=options.port, short_lived=False)
    with closing(node), suppress(KeyboardInterrupt):
        node.start()
        node.wait()
        print(f"{node.url} is up; stop it with Ctrl-C or `kill {os.getpid()}`", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
