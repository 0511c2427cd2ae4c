"""The web page: fixed files, under a policy that lets nothing else load or run."""

import tomllib
from functools import cache
from importlib.resources import files
from pathlib import PurePath

import orjson
from fastapi import APIRouter, Response

from esdup.output import labels
from esdup.service.failures import RequestError

_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".json": "application/json",
}
_PAGE_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_FRAME_POLICY = (
    "sandbox allow-scripts allow-modals allow-downloads; default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; frame-ancestors 'self'"
)
"""The frame that shows a report has no origin, so a report can reach neither the token nor the API.
The report's own policy then narrows this one to its own script and styles."""

router = APIRouter(include_in_schema=False)


@router.get("/")
async def home() -> Response:
    return await page_file("index.html")


@router.get("/page/{name}")
async def page_file(name: str) -> Response:
    if name not in _files():
        raise RequestError("not_found", "the page has no such file")
    policy = _FRAME_POLICY if name == "frame.html" else _PAGE_POLICY
    return Response(
        _files()[name], 200, {"Content-Security-Policy": policy}, _MEDIA_TYPES[PurePath(name).suffix]
    )


@cache
def _files() -> dict[str, bytes]:
    """The page's labels come with those of the reports, so that a relation has one name everywhere."""
    found = {each.name: each.read_bytes() for each in files("esdup.service").joinpath("static").iterdir()}
    own = tomllib.loads(found.pop("labels.toml").decode())
    wordings = {
        language: {**labels(language), **{key: each[language] for key, each in own.items()}}
        for language in ("en", "zh")
    }
    return found | {"labels.json": orjson.dumps(wordings)}
