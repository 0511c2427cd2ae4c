"""The FastAPI application: the routes, the page, and what operators expect."""

import asyncio
import logging
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.exceptions import HTTPException

from esdup import EsdupError, __version__
from esdup.service import answers, bodies, file_routes, jobs, limits, page, routes
from esdup.service.access import AccessTokens, Sites
from esdup.service.dispatch import response_of
from esdup.service.failures import RequestError
from esdup.service.guard import Guard, error_response
from esdup.service.lanes import Lanes
from esdup.service.limits import Limits
from esdup.service.metrics import Metrics
from esdup.service.workers import WorkerJob

_HEALTH_SECONDS = 5
_ERROR: dict[str, Any] = {"model": answers.ErrorAnswer, "description": "`error.code` says why it failed."}
_ROUTER_CODES = {404: "not_found", 405: "method_not_allowed"}

_log = logging.getLogger(__name__)
_operations = APIRouter()


def create_app(
    lanes: Lanes, tokens: AccessTokens, sites: Sites, allowed: Limits, settings: dict[str, Any]
) -> FastAPI:
    """`settings` are the index's `lean` and `tenant_field`."""
    app = FastAPI(
        title="esdup",
        version=__version__,
        summary="Find where a Chinese or English text was seen before.",
        # FastAPI's pages for the description load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        # Its telemetry could carry URLs and bodies to an exporter.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        redirect_slashes=False,
        responses={"4XX": _ERROR, "5XX": _ERROR},
        generate_unique_id_function=lambda route: route.name,
        form_limits={"max_files": limits.FILES, "max_part_size": limits.JSON_BYTES},
        exception_handlers=dict.fromkeys((EsdupError, RequestValidationError, HTTPException), _answer_error),
    )
    metrics = Metrics(lanes)
    app.state.lanes, app.state.limits, app.state.settings = lanes, allowed, settings
    app.state.metrics, app.state.probe = metrics, None
    for router in (routes.router, file_routes.router, _operations, page.router):
        app.include_router(router)
    app.add_middleware(Guard, tokens, sites, allowed, metrics)
    # FastAPI keeps this description. Declaring the token as a dependency instead would slow every request.
    description = app.openapi()
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    description["security"] = [{"token": []}] if tokens else []
    description["paths"]["/health"]["get"]["security"] = []
    return app


@_operations.get("/health", response_model=dict[str, str])
async def health(request: Request) -> Response:
    """200 if a query gets through to the engine within five seconds, and otherwise 503. Needs no token."""
    state = request.app.state
    # Callers share one probe, so however many ask, it adds one job to the queue.
    if state.probe is None or state.probe.done():
        state.probe = asyncio.ensure_future(_probe(state.lanes))
    done, _ = await asyncio.wait([state.probe], timeout=_HEALTH_SECONDS)
    if not done:
        raise RequestError("engine_failed", f"the index did not answer within {_HEALTH_SECONDS} seconds")
    answer: Response | None = done.pop().result()
    if answer:
        return answer
    raise RequestError("engine_failed", "the index failed; the service's log has the details")


async def _probe(lanes: Lanes) -> Response | None:
    try:
        return response_of(await lanes.reads.run(WorkerJob(jobs.health), is_urgent=True))
    except RequestError as error:
        _log.error("the health check failed: %s", error.message)
        return None


@_operations.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(request: Request) -> Response:
    """Requests, their times and the queues, for Prometheus."""
    if request.scope["caller"].tenant is not None:
        raise RequestError("forbidden", "the metrics cover all tenants, so they need a token that has none")
    return Response(request.app.state.metrics.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def _answer_error(request: Request, error: Exception) -> Response:
    if isinstance(error, EsdupError):
        return error_response(RequestError.of(error))
    if isinstance(error, HTTPException):
        response = error_response(
            RequestError(_ROUTER_CODES.get(error.status_code, "bad_request"), error.detail)
        )
        response.headers.update(error.headers or {})
        return response
    assert isinstance(error, RequestValidationError)
    first = error.errors()[0]
    if first["type"] == "json_invalid" and first["loc"][0] == "body" and isinstance(first["loc"][1], int):
        return error_response(RequestError("bad_request", f"the body is not JSON: {first['ctx']['error']}"))
    place = ".".join(str(part) for part in first["loc"] if part not in (bodies.ONE, bodies.MANY))
    return error_response(RequestError("invalid", f"{place}: {first['msg']}"))
