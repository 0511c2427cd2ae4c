"""The lock through which the writers of one index take turns, in any thread or process."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from esdup.errors import EngineError

_POLL_SECONDS = 0.002


class WriterLock:
    """A thread that holds it may take it again. `timeout` is how many seconds to wait for another."""

    def __init__(self, folder: Path, timeout: float) -> None:
        self._folder, self._timeout = folder, timeout
        self._threads, self._is_held = threading.RLock(), False

    @contextmanager
    def held(self, *, wait: bool = True) -> Iterator[None]:
        timeout = min(max(self._timeout, 0), threading.TIMEOUT_MAX) if wait else 0
        with ExitStack() as stack:
            if not self._threads.acquire(timeout=timeout):
                raise self._busy("thread")
            stack.callback(self._threads.release)
            if not self._is_held:
                self._lock_file(stack, timeout)
                stack.callback(setattr, self, "_is_held", False)
                self._is_held = True
            yield

    def _lock_file(self, stack: ExitStack, timeout: float) -> None:
        import portalocker

        path = self._folder / "lock"
        try:
            stack.enter_context(portalocker.Lock(path, "ab", timeout, _POLL_SECONDS))
        except portalocker.AlreadyLocked:
            raise self._busy("process") from None
        except (portalocker.LockException, OSError) as error:
            raise EngineError(f"cannot lock {path}: {error.strerror}") from None

    def _busy(self, rival: str) -> EngineError:
        return EngineError(
            f"another {rival} is still writing to {self._folder} after {self._timeout:g} seconds"
        )
