"""Reading every document that a query matches, once each, over a connection that may fail."""

from array import array
from collections.abc import Generator
from contextlib import closing, suppress

from esdup.engines.server.connection import Json
from esdup.engines.server.failures import ServerError, whole
from esdup.engines.server.remote import RemoteIndex, hits_of
from esdup.errors import EngineError, EsdupError

PAGE_DOCUMENTS = 500
KEEP_ALIVE = "10m"
PASSES = 4


def scroll(index: RemoteIndex, body: Json) -> Generator[Json, None, None]:
    """All the hits of a search.

    A server never repeats a page, so a lost reply leaves a gap, and a restart ends the scroll. Either
    shows as a pass that falls short of its total; the next pass yields only what was not seen.
    """
    seen = array("q")
    for _ in range(PASSES):
        earlier, total, read = set(seen), 0, 0
        with closing(_pages(index, body)) as pages:
            for page in pages:
                total = total or page["hits"]["total"]["value"]
                for hit in hits_of(page):
                    read += 1
                    key = hash((hit["_index"], hit["_id"], hit.get("_routing")))
                    if key not in earlier:
                        seen.append(key)
                        yield hit
                if read >= total:
                    return
    raise EngineError(f"could not read all of {index.name!r}: the server lost its place {PASSES} times")


def _pages(index: RemoteIndex, body: Json) -> Generator[Json, None, None]:
    body = {**body, "size": PAGE_DOCUMENTS, "sort": ["_doc"], "track_total_hits": True}
    page: Json | None = index.search(body, scroll=KEEP_ALIVE)
    cursor = None
    try:
        while page:
            cursor = page.get("_scroll_id", cursor)
            yield page
            page = _next_page(index, cursor) if hits_of(page) else None
    finally:
        # Only a courtesy, since the server drops the cursor in time.
        with suppress(EsdupError):
            index.connection.send("DELETE", "/_search/scroll", {"scroll_id": [cursor]})


def _next_page(index: RemoteIndex, cursor: str | None) -> Json | None:
    """None if the server, or any shard, no longer has the cursor."""

    body = {"scroll": KEEP_ALIVE, "scroll_id": cursor}

    def attempt() -> Json | None:
        try:
            page = index.connection.send("POST", "/_search/scroll", body)
        except ServerError as error:
            # A cursor that names a node which has left is refused as illegal.
            if error.status == 404 or "illegal_state_exception" in error.kinds:
                return None
            raise
        with suppress(ServerError):
            return dict(whole(page))
        return None

    return index.connection.retry(attempt)
