"""A user's own indexes, written and read over plain HTTP."""

import time
from urllib.request import Request


def put_raw(http, path, source):
    """Store a document in exactly these characters."""
    request = Request(
        f"{http.url}/{path}", source.encode(), {"content-type": "application/json"}, method="PUT"
    )
    http.opener.open(request).close()


def raw_source(http, index, id):
    with http.opener.open(f"{http.url}/{index}/_source/{id}") as reply:
        return reply.read().decode()


def store(http, index, query="", **documents):
    lines = [line for key, source in documents.items() for line in ({"index": {"_id": key}}, source)]
    assert not http("POST", f"/{index}/_bulk?refresh=true&{query}", lines)["errors"]


def hits(http, name, **body):
    return http("POST", f"/{name}/_search", {"size": 10_000, **body})["hits"]["hits"]


def sources(http, name):
    """Each document without its `esdup` object, by id."""
    return {hit["_id"]: hit["_source"] for hit in hits(http, name, _source={"excludes": ["esdup"]})}


def groups(http, name):
    """The documents that a collapse folds together, each as the user's index and id."""
    members = {}
    for hit in hits(http, name):
        fields = hit["_source"].get("esdup", {})
        origin = fields.get("origin", {"index": hit["_index"], "id": hit["_id"]})
        members.setdefault(fields.get("group"), []).append((origin["index"], origin["id"]))
    assert None not in members, f"not fingerprinted: {members[None]}"
    return sorted(map(sorted, members.values()))


def folded_ids(http, name):
    return sorted(sorted(id for _, id in group) for group in groups(http, name))


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.1)


def timeless(fields):
    """The `esdup` object without what depends on the second in which it was made."""
    return {name: value for name, value in fields.items() if name not in ("added", "dates")}
