"""The one way from a route to a worker."""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response

from esdup.service import limits
from esdup.service.access import Caller
from esdup.service.failures import RequestError
from esdup.service.lanes import Lanes
from esdup.service.workers import Download, WorkerJob


async def run(
    request: Request,
    function: Callable[..., Any],
    arguments: dict[str, Any] | None = None,
    *,
    items: Any = None,
    count: int = 0,
    writes: bool = False,
    is_upload: bool = False,
) -> Response:
    """Answer a request with a job, done as its caller. `items` is one item or a list, as is the answer.

    A job with no `items` may give the `count` of the texts among its arguments.
    """
    caller: Caller = request.scope["caller"]
    lanes: Lanes = request.app.state.lanes
    if writes and caller.read_only:
        raise RequestError("read_only", "this token may only read")
    size = request.scope["body_size"] + limits.ITEM_BYTES * (len(items) if isinstance(items, list) else count)
    lane = (
        lanes.uploads if is_upload or size > limits.QUICK_BYTES else lanes.writes if writes else lanes.reads
    )
    is_single = items is not None and not isinstance(items, list)
    job = WorkerJob(function, arguments or {}, [items] if is_single else items, is_single, caller.tenant)
    try:
        return response_of(await lane.run(job, size))
    except RecursionError:  # on the way to the worker
        raise RequestError("invalid", "the request is nested too deeply") from None


def response_of(answer: Download) -> Response:
    """A report holds users' text, so it is sandboxed: even if opened directly, it cannot call the API."""
    headers = {}
    if answer.media_type != "application/json":
        headers["Content-Security-Policy"] = "sandbox allow-scripts allow-modals allow-downloads"
    if answer.file_name:
        headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(answer.file_name, safe='')}"
    return Response(answer.body, headers=headers, media_type=answer.media_type)
