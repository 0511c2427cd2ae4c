"""Each way that a request can fail, as an HTTP status with a code for programs and a message for people."""

import json

from esdup import EsdupError, IndexMismatchError, IndexMissingError, InputError, UsageError

STATUSES = {
    "bad_request": 400,
    "token_needed": 401,
    "forbidden": 403,
    "read_only": 403,
    "not_found": 404,
    "index_missing": 404,
    "method_not_allowed": 405,
    "body_stalled": 408,
    "too_large": 413,
    "wrong_content_type": 415,
    "invalid": 422,
    "unreadable": 422,
    "rate_limited": 429,
    "busy": 429,
    "internal": 500,
    "engine_failed": 503,
    "index_mismatch": 503,
    "worker_failed": 503,
}

_LIBRARY_CODES = {
    UsageError: "invalid",
    InputError: "unreadable",
    IndexMismatchError: "index_mismatch",
}


class RequestError(EsdupError):
    """A request that gets an error for its answer. `code` is one of STATUSES."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message, self.status = code, message, STATUSES[code]

    def __str__(self) -> str:
        return self.message

    @classmethod
    def of(cls, error: EsdupError | OSError) -> "RequestError":
        if isinstance(error, cls):
            return error
        if isinstance(error, IndexMissingError):
            return cls("index_missing", "there is no index yet; adding the first document creates it")
        codes = (code for kind, code in _LIBRARY_CODES.items() if isinstance(error, kind))
        return cls(next(codes, "engine_failed"), str(error))

    @classmethod
    def internal(cls) -> "RequestError":
        return cls("internal", "esdup failed on this request; the service's log has the details")

    @property
    def body(self) -> bytes:
        error = {"error": {"code": self.code, "message": self.message}}
        # A message may quote a lone surrogate from the request.
        return json.dumps(error, ensure_ascii=False).encode(errors="replace")

    @property
    def headers(self) -> dict[str, str]:
        if self.status == 401:
            return {"WWW-Authenticate": "Bearer"}
        return {"Retry-After": "1"} if self.status in (429, 503) else {}
