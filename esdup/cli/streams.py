"""Standard output and error that survive any encoding, and a reader such as `head` that leaves early."""

import codecs
import errno
import io
import os
import sys
from typing import Any

_STAND_INS = {"«": "<<", "»": ">>", "…": "...", "×": "x", "→": "->", "·": "-", "\ufffd": "?"}
"""ASCII for the marks that esdup prints. Any other character that an encoding lacks becomes an escape."""

_READER_GONE = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


class _Pipe(io.FileIO):
    """Once its reader has gone it discards what it is given, so that the command's other work goes on."""

    ends_command = False

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in _READER_GONE:
                raise
            if self.ends_command:
                self.ends_command = False  # what is still buffered at exit must not fail again
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
            return len(data)


def prepare_streams() -> None:
    """Call this before anything is printed."""
    codecs.register_error("esdup", _stand_in)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None or stream is not getattr(sys, f"__{name}__"):
            continue
        if stream.isatty():
            stream.reconfigure(errors="esdup")
            continue
        # Windows gives files and pipes a code page, and none holds every script.
        is_code_page = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
        redirected = io.TextIOWrapper(
            io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False)),
            "utf-8" if is_code_page else stream.encoding,
            "esdup",
            line_buffering=stream.line_buffering or stream.write_through,
        )
        setattr(sys, name, redirected)


def stop_when_unread() -> None:
    """End the command if the reader of stdout leaves. Call it only if printing is all that is left to do."""
    pipe = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    if isinstance(pipe, _Pipe):
        pipe.ends_command = True


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = "".join(_STAND_INS.get(each, each) for each in error.object[error.start : error.end])
    return lacking.encode("ascii", "backslashreplace").decode(), error.end
