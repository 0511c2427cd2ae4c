"""Keep a forked process from holding on to tantivy's lock.

tantivy's threads lock its list of segments for a moment, and unlock it by closing the file. A process that is
forked in that moment has the file open too. Until it ended, every reader and writer would wait for it.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

_LOCK = ".tantivy-meta.lock"


def release_lock_after_forks() -> None:
    """Only on Linux, which is where esdup forks its workers."""
    if sys.platform == "linux":
        os.register_at_fork(after_in_child=_close_inherited_locks)


def _close_inherited_locks() -> None:
    """The threads that opened them do not exist in this process, so nothing else will close them."""
    with suppress(OSError):
        for descriptor in list(Path("/proc/self/fd").iterdir()):
            with suppress(OSError):  # the one that listed them is gone
                if descriptor.readlink().name == _LOCK:
                    os.close(int(descriptor.name))
