"""Python's garbage collector. esdup makes many objects and few cycles, so frequent searches waste time."""

import gc

_OBJECTS_PER_COLLECTION = 50_000


def collect_rarely() -> None:
    gc.set_threshold(max(gc.get_threshold()[0], _OBJECTS_PER_COLLECTION))
