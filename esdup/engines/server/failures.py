"""What a server's refusals mean: which are transient, and how each reads to a user."""

from collections.abc import Iterator, Mapping
from typing import Any

from esdup.errors import EngineError, EsdupError, IndexMissingError

BUSY_STATUSES = frozenset({429, 502, 503, 504})

# A node that stops or a shard that moves gives these, under statuses that otherwise mean a lasting fault.
_TRANSIENT_KINDS = frozenset(
    {
        "already_closed_exception",
        "connect_transport_exception",
        "illegal_index_shard_state_exception",
        "no_shard_available_action_exception",
        "node_closed_exception",
        "node_disconnected_exception",
        "node_not_connected_exception",
        "search_context_missing_exception",
        "shard_not_found_exception",
        "unavailable_shards_exception",
    }
)


class ServerError(EngineError):
    """A failed request, with its HTTP status (0 if it has none) and the server's names for the error."""

    def __init__(self, message: str, status: int = 0, kinds: frozenset[str] = frozenset()) -> None:
        super().__init__(message)
        self.status = status
        self.kinds = kinds


class TransientError(ServerError):
    """A failure that another try may not meet. The request may have been carried out all the same."""


class UnreachableError(TransientError):
    """A connection that could not be made, or was dropped."""


class OutageError(EngineError):
    """Transient failures that went on for the whole timeout."""


def refusal(status: int, error: Any) -> EsdupError:
    """The exception for the `error` member of a reply, or of one item in it."""
    causes = list(_causes(error))
    kinds = frozenset(str(cause.get("type")) for cause in causes)
    if status == 401:
        # The server's own wording quotes the credentials in part.
        return ServerError("the server refused the credentials, or wants some (HTTP 401)", status)
    if "index_not_found_exception" in kinds:
        return IndexMissingError(
            f"there is no index {causes[-1].get('index', 'of that name')!r} on the server"
        )
    if causes:
        reason = next((cause["reason"] for cause in reversed(causes) if cause.get("reason")), "")
        detail = f": {causes[-1].get('type')}: {reason}"
    else:
        detail = ": the request is too large" if status == 413 else f": {error}" if error else ""
    message = f"the server answered {f'HTTP {status}' if status else 'with an error'}{detail[:400]}"
    transient = status in BUSY_STATUSES or kinds & _TRANSIENT_KINDS
    return (TransientError if transient else ServerError)(message, status, kinds)


def whole(reply: Any) -> Any:
    """A reply to a search or a count, if every shard answered it in full."""
    if "error" in reply:
        raise refusal(reply.get("status", 0), reply["error"])
    if reply.get("timed_out"):
        raise TransientError("the search timed out on the server, so its results are incomplete")
    shards = reply["_shards"]
    # A shard with no live copy is not always counted as failed.
    if missing := shards.get("failed") or shards["total"] - shards["successful"]:
        raise TransientError(f"{missing} of {shards['total']} shards failed, so the results are incomplete")
    return reply


def _causes(error: Any) -> Iterator[Mapping[str, Any]]:
    """An error and those behind it, the most specific last."""
    if isinstance(error, Mapping):
        yield error
        for cause in (*error.get("root_cause", ())[:1], error.get("caused_by")):
            yield from _causes(cause)


def network_failure(error: BaseException, location: str) -> EngineError | None:
    """The exception for what an HTTP client raised, or None if that was not about the network.

    Clients are told apart by class names, so that none is imported. Their messages may hold
    credentials, so only the operating system's wording is passed on.
    """
    chain = list(_chain(error))
    names = {kind.__name__ for link in chain for kind in type(link).__mro__}
    reason = next((link.strerror for link in reversed(chain) if isinstance(link, OSError)), None)
    if names & {"TlsError", "SSLError"} and not names & {"SSLEOFError", "ConnectionResetError"}:
        reason = getattr(chain[-1], "verify_message", None) or reason or "the certificate was not accepted"
        return EngineError(f"TLS failed with {location}: {reason}; check the URL, the CA or the fingerprint")
    if type(error).__name__ in ("ConnectionTimeout", "ReadTimeoutError", "TimeoutError"):
        return TransientError(f"{location} did not answer in time")
    if names & {"ConnectionError", "ConnectTimeoutError", "ProtocolError", "SSLEOFError"}:
        return UnreachableError(
            f"cannot reach {location}: {reason or 'the connection was refused or dropped'}"
        )
    return None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
