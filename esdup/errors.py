"""The exceptions that esdup raises. Each message is fit to show to a user."""

from collections.abc import Iterable


class EsdupError(Exception):
    """The base of every error that esdup raises on purpose."""


class UsageError(EsdupError, ValueError):
    """An option or argument that cannot work."""


class InputError(EsdupError, ValueError):
    """A file or record that cannot be read, or that is past a limit."""


class IndexMissingError(EsdupError):
    """The index does not exist."""


class IndexMismatchError(EsdupError):
    """The index is not esdup's, or was built with another format or other settings."""


class EngineError(EsdupError):
    """The server or the embedded store failed. Nothing may be concluded about duplicates."""


def refuse_unknown_options(given: Iterable[str], known: frozenset[str], taker: str) -> None:
    """`taker` is what the options were given to, as the message names it."""
    if unknown := set(given) - known:
        raise UsageError(f"{taker} has no option {min(unknown)!r}")
