"""Run `esdup serve` as users do, on a free port of loopback, and call it."""

import re
import subprocess
import tempfile
import time
from json import dumps, loads
from pathlib import Path
from urllib.parse import quote

import urllib3

from support.command import COMMAND

EXAMPLES = Path(__file__).parents[2] / "examples"


class Client:
    def __init__(self, url, token=None, **pool):
        self.url, self._headers = url, {"Authorization": f"Bearer {token}"} if token else {}
        self._pool = urllib3.PoolManager(maxsize=32, retries=False, timeout=120, **pool)

    def send(self, method, path, json=None, *, headers=None, **options):
        headers = (
            self._headers | ({} if json is None else {"Content-Type": "application/json"}) | (headers or {})
        )
        if json is not None:
            options["body"] = dumps(json)
        return self._pool.request(method, self.url + path, headers=headers, **options)

    def __call__(self, method, path, json=None, *, status=200, **options):
        """The answer's JSON, which must come with this status."""
        response = self.send(method, path, json, **options)
        assert response.status == status, response.data
        return loads(response.data)

    def upload(self, route, *files, status=200, raw=False, **fields):
        """Each file is a path, or a name with its content."""
        parts = [
            ("files", (each.name, each.read_bytes()) if isinstance(each, Path) else each) for each in files
        ]
        response = self.send("POST", f"/v1/files/{route}", fields=[*parts, *fields.items()])
        assert response.status == status, response.data
        return response if raw else loads(response.data)

    def refusal(self, method, path, json=None, **options):
        """The status and the code of an error."""
        response = self.send(method, path, json, **options)
        return response.status, loads(response.data)["error"]["code"]

    def found(self, text, **options):
        return [match["id"] for match in self("POST", "/v1/query", {"text": text, **options})["matches"]]

    def metric(self, name):
        return float(
            re.search(rf"^{re.escape(name)} (\S+)", self.send("GET", "/metrics").data.decode(), re.M)[1]
        )


class Service(Client):
    """A context manager. On the way out, the service must stop cleanly unless the test has killed it."""

    def __init__(self, *arguments, token=None, env=None, program=COMMAND, **pool):
        self._log = tempfile.TemporaryFile("a+", encoding="utf-8")  # noqa: SIM115
        command = [*program, "serve", "--port", "0", "--workers", "1", *map(str, arguments)]
        self.process = subprocess.Popen(command, stdout=self._log, stderr=self._log, env=env)
        wait_until(lambda: " at http" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        super().__init__(re.search(r" at (http\S+)", self.log)[1], token, **pool)

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    def workers(self):
        import psutil

        return [
            each
            for each in psutil.Process(self.process.pid).children()
            if "spawn_main" in str(each.cmdline())
        ]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._pool.clear()
        with self._log:
            if self.process.poll() is None:
                self.process.terminate()
                assert self.process.wait(60) == 0, self.log
            assert "Traceback" not in self.log, self.log


def document_path(id):
    return f"/v1/documents/{quote(id, safe='')}"


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return value
