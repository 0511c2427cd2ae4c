"""How much the service takes on. docs/service.md states each of these."""

from dataclasses import dataclass

MEGABYTE = 2**20

JSON_BYTES = 40 * MEGABYTE
"""The most bytes in a JSON body. The largest allowed document fits in it."""

BATCH_ITEMS = 10_000
"""The most records or queries in one JSON body."""

FILES = 1000
"""The most files in one upload."""

UPLOADS_HELD = 5
"""All request bodies in hand may together be this many times the largest allowed."""

QUICK_BYTES = MEGABYTE // 2
"""A larger body waits with the uploads, so that it holds up no small request."""

ITEM_BYTES = 2048
"""What each text of a batch counts toward QUICK_BYTES beside its own size, since even a short one is work."""

WAITING_UPLOADS = 16
"""The most uploads and large bodies that may wait for a worker."""

BODY_PAUSE_SECONDS = 30
"""How long a client may send nothing in the middle of a body."""

QUICK_SECONDS, LONG_SECONDS = 180, 900
"""How long a worker may take before it is stopped, on a small request and on an upload."""

BURST_SECONDS = 2
"""A caller may send this many seconds' worth of its rate at once."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The limits that an operator can set."""

    upload_bytes: int = 100 * MEGABYTE
    rate: int = 2000
    """Requests a second, for each token."""
    waiting: int = 100
    """How many small requests may wait for a worker. Reads and writes are counted apart."""
