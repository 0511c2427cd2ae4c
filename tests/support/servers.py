"""Starting real servers: Elasticsearch in Docker, or OpenSearch from conda-forge."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import docker
import portalocker
import pytest

from support.http import Http, free_port

IMAGE = os.environ.get("ESDUP_TEST_IMAGE", "docker.elastic.co/elasticsearch/elasticsearch:9.5.2")
OPENSEARCH = os.environ.get("ESDUP_TEST_OPENSEARCH", "3.5.0")

# Servers refuse to run as root.
_NOBODY = 65534 if hasattr(os, "geteuid") and os.geteuid() == 0 else None
_SETTINGS = {"cluster.routing.allocation.disk.threshold_enabled": "false"}


@contextmanager
def any_server() -> Iterator[str]:
    """The URL of the best server that this machine can give."""
    if url := os.environ.get("ESDUP_TEST_URL"):
        yield url.rstrip("/")
    elif engine := _docker_engine():
        with closing(engine), _container(engine) as url:
            yield url
    else:
        why = "tests on a server need ESDUP_TEST_URL, a running Docker engine or micromamba; none was found"
        with closing(Node(install_opensearch(why), heap="1g")) as node:
            node.start()
            node.wait()
            yield node.url


def install_opensearch(why_skipped: str) -> Path:
    """The folder of OpenSearch and its Java, installed on first use."""
    cache = Path(tempfile.gettempdir(), "esdup-opensearch")
    plugins = Path(OPENSEARCH, "libexec/opensearch/plugins")
    if not (cache / plugins).is_dir() and cache.exists() and not os.access(cache, os.W_OK):
        cache = cache.with_name(f"{cache.name}-{os.getuid()}")
    if not (cache / plugins).is_dir():
        if not shutil.which("micromamba"):
            pytest.skip(why_skipped)
        cache.mkdir(exist_ok=True)
        with portalocker.Lock(cache / "install.lock", timeout=3600):
            if not (cache / plugins).is_dir():
                # OpenSearch 2 needs the security manager, which Java 24 removed.
                packages = [f"opensearch={OPENSEARCH}", "openjdk=21"]
                command = ["micromamba", "create", "-qy", "-p", cache / OPENSEARCH, "-c", "conda-forge"]
                subprocess.run([*command, *packages], check=True)
                # The package lacks this folder, so it also marks a finished installation.
                (cache / plugins).mkdir(exist_ok=True)
    return cache / OPENSEARCH


class Node:
    """An OpenSearch process on loopback, whose ports and data outlast a restart."""

    def __init__(self, installation: Path, heap: str = "384m") -> None:
        self._home = installation / "libexec/opensearch"
        self._folder = folder = Path(tempfile.mkdtemp(prefix="esdup-node-"))
        self._process: subprocess.Popen[bytes] | None = None
        http_port, transport_port = free_port(), free_port()
        self.url = f"http://127.0.0.1:{http_port}"
        self.address = f"127.0.0.1:{transport_port}"
        self._settings = _SETTINGS | {
            "node.name": folder.name,
            "network.host": "127.0.0.1",
            "http.port": http_port,
            "transport.port": transport_port,
            "path.data": folder / "data",
            "path.logs": folder / "logs",
        }
        self._environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(installation / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(folder / "config"),
            "OPENSEARCH_TMPDIR": str(folder),
            # A short-lived server starts sooner without the optimising compiler.
            "OPENSEARCH_JAVA_OPTS": f"-Xms{heap} -Xmx{heap} -XX:TieredStopAtLevel=1",
        }
        shutil.copytree(self._home / "config", folder / "config")
        options = folder / "config/jvm.options"
        # The collector would log into the installation, which may be read-only.
        options.write_text(
            "\n".join(line for line in options.read_text().split("\n") if "gc.log" not in line)
        )
        if _NOBODY:
            for path in (folder, *folder.rglob("*")):
                os.chown(path, _NOBODY, _NOBODY)

    def start(self, manager: "Node | None" = None) -> None:
        """Start alone, or in the cluster of `manager`, which may be this node."""
        if manager is None:
            cluster = {"discovery.type": "single-node"}
        else:
            cluster = {
                "discovery.seed_hosts": manager.address,
                "cluster.initial_cluster_manager_nodes": manager._folder.name,
                # With one voter, the cluster outlives the other node.
                "node.roles": "data,cluster_manager" if manager is self else "data",
            }
        settings = [f"-E{key}={value}" for key, value in (self._settings | cluster).items()]
        with (self._folder / "output.log").open("ab") as log:
            self._process = subprocess.Popen(
                [self._home / "bin/opensearch", *settings],
                env=self._environment,
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                user=_NOBODY,
                group=_NOBODY,
            )

    def wait(self, nodes: int = 1) -> None:
        if not Http(self.url).wait_until_up(lambda: self._process.poll() is None, nodes):
            pytest.fail(f"OpenSearch did not start:\n{(self._folder / 'output.log').read_text()[-3000:]}")

    def kill(self) -> None:
        if self._process:
            self._process.kill()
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
def _container(engine: docker.DockerClient) -> Iterator[str]:
    port = free_port()
    environment = _SETTINGS | {
        "discovery.type": "single-node",
        "xpack.security.enabled": "false",
        "ES_JAVA_OPTS": "-Xms1g -Xmx1g",
    }
    ports = {"9200/tcp": ("127.0.0.1", port)}
    container = engine.containers.run(IMAGE, detach=True, environment=environment, ports=ports)

    def is_alive() -> bool:
        container.reload()
        return container.status in ("created", "running")

    try:
        url = f"http://127.0.0.1:{port}"
        if not Http(url).wait_until_up(is_alive):
            pytest.fail(f"{IMAGE} did not start:\n{container.logs(tail=40).decode()}")
        yield url
    finally:
        container.remove(force=True, v=True)
