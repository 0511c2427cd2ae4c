"""Have LibreOffice, where it is installed, turn a file into .docx or .xlsx."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from functools import cache
from pathlib import Path

from esdup import limits
from esdup.errors import InputError
from esdup.reading.streams import read_whole

_PROGRAMS = (
    "soffice",
    "libreoffice",
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
    r"C:\Program Files\LibreOffice\program\soffice.exe",
)

# A handed-in file must not make LibreOffice run a macro, or fetch a file or an address that it links to.
_SETTINGS = {
    "Common/Security/Scripting": {
        "DisableMacrosExecution": "true",
        "BlockUntrustedRefererLinks": "true",
        "DisableActiveContent": "true",
    },
    "Writer/Content/Update": {"Link": "2"},
    "Calc/Content/Update": {"Link": "1"},
}

# A profile serves one LibreOffice at a time.
_LOCK = threading.Lock()


def program() -> str | None:
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


def convert(data: bytes, import_filter: str, extension: str) -> bytes:
    """`import_filter` is LibreOffice's name for the format, so that it tries no other."""
    if (path := program()) is None:
        raise InputError(f"it can be read only with LibreOffice; install that, or save it as .{extension}")
    with _LOCK, tempfile.TemporaryDirectory(prefix="esdup-") as folder:
        given, converted = Path(folder, "document"), Path(folder, f"document.{extension}")
        given.write_bytes(data)
        profile = f"-env:UserInstallation={Path(_profile(os.getpid()).name).as_uri()}"
        conversion = [f"--infilter={import_filter}", "--convert-to", extension, "--outdir", folder]
        _run([path, profile, "--headless", "--norestore", *conversion, str(given)])
        if not converted.exists():
            raise InputError(
                "LibreOffice cannot open it: it is damaged or protected by a password, "
                f"or LibreOffice {'Calc' if extension == 'xlsx' else 'Writer'} is not installed"
            )
        with converted.open("rb") as file:
            return read_whole(file, limits.FILE_BYTES)


def _run(command: list[str]) -> None:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    ) as process:
        try:
            process.wait(limits.CONVERSION_SECONDS)
        except subprocess.TimeoutExpired:
            raise InputError(
                f"LibreOffice took more than {limits.CONVERSION_SECONDS} seconds over it"
            ) from None
        finally:
            # The program is a launcher, whose child does the work.
            if process.poll() is None and sys.platform != "win32":
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()


@cache
def _profile(process: int) -> tempfile.TemporaryDirectory[str]:
    """A profile of this process's own, so that a LibreOffice that the user has open is left alone."""
    folder = tempfile.TemporaryDirectory(prefix="esdup-libreoffice-", ignore_cleanup_errors=True)
    items = "".join(
        f'<item oor:path="/org.openoffice.Office.{path}">'
        f'<prop oor:name="{name}"><value>{value}</value></prop></item>'
        for path, settings in _SETTINGS.items()
        for name, value in settings.items()
    )
    Path(folder.name, "user").mkdir()
    Path(folder.name, "user", "registrymodifications.xcu").write_text(
        f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>', encoding="utf-8"
    )
    return folder
