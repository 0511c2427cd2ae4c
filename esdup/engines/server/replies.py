"""A server's reply, parsed, together with the bytes that it came in."""

import json
from typing import Any

import orjson


class Reply(dict[str, Any]):
    """Parsing respells numbers, so a document that is to be written back is taken from `raw`."""

    raw: bytes


def parse_reply(data: bytes | str) -> Reply | None:
    """None unless the data is a JSON object."""
    raw = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    try:
        value = orjson.loads(raw)
    except orjson.JSONDecodeError:
        # A user's documents may hold lone surrogates, which a server stores and orjson refuses.
        try:
            value = json.loads(raw)
        except ValueError:
            return None
    if not isinstance(value, dict):
        return None
    reply = Reply(value)
    reply.raw = raw
    return reply
