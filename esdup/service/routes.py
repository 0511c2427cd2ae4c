"""The routes that take JSON. Their docstrings are the OpenAPI description."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request, Response
from starlette.convertors import PathConvertor, register_url_convertor

from esdup.reading import EXTENSIONS
from esdup.service import answers, bodies, jobs
from esdup.service.dispatch import run


class _AnyText(PathConvertor):
    """Starlette's `path` stops at a line break, and so would take the id "a\\n" for "a"."""

    regex = "(?s:.*)"


register_url_convertor("any_text", _AnyText())
router = APIRouter(prefix="/v1")


def _given(body: bodies.Body | list[Any]) -> Any:
    return [each.given() for each in body] if isinstance(body, list) else body.given()


@router.post("/query", response_model=answers.QueryAnswer | list[answers.QueryAnswer])
async def query(request: Request, body: Annotated[bodies.Queries, Body()]) -> Response:
    """Find what a text copies, as `esdup query --json` does. An array of queries gets an array of answers."""
    return await run(request, jobs.query, items=_given(body))


@router.post(
    "/documents", response_model=answers.AddedAnswer | answers.OutcomeAnswer | list[answers.OutcomeAnswer]
)
async def add(
    request: Request, body: Annotated[bodies.Records, Body()], options: Annotated[bodies.Adding, Query()]
) -> Response:
    """Add or replace a record, or an array of them. What is acknowledged is durable.

    With `if_new`, duplicates are left out, and the answer has an outcome for each record.
    """
    chosen = options.given()
    if chosen.pop("if_new", False):
        return await run(request, jobs.add_if_new, chosen, items=body, writes=True)
    records = body if isinstance(body, list) else [body]
    return await run(request, jobs.add, chosen | {"records": records}, count=len(records), writes=True)


@router.get("/documents", response_model=answers.Listed)
async def list_documents(request: Request, asked: Annotated[bodies.Listing, Query()]) -> Response:
    """Count the documents, and give the openings of some, in no set order."""
    return await run(request, jobs.list_documents, dict(asked))


@router.get("/documents/{id:any_text}", response_model=answers.DocumentAnswer)
async def get_document(request: Request, id: str) -> Response:
    """One document, as it was added. Percent-encode the id."""
    return await run(request, jobs.get, {"id": id})


@router.delete("/documents/{id:any_text}", response_model=answers.Deleted)
async def delete_document(request: Request, id: str) -> Response:
    """Remove one document."""
    return await run(request, jobs.delete, {"id": id}, writes=True)


@router.get("/search", response_model=answers.SearchAnswer)
async def search(request: Request, asked: Annotated[bodies.Search, Query()]) -> Response:
    """Search by keywords, as `esdup search --json` does."""
    return await run(request, jobs.search, dict(asked))


@router.post("/compare", response_model=answers.MatchAnswer | list[answers.MatchAnswer])
async def compare(request: Request, body: Annotated[bodies.Pairs, Body()]) -> Response:
    """Judge two texts by every measure, as `esdup compare --json` does. It takes an array of pairs too."""
    return await run(request, jobs.compare, items=_given(body))


@router.post("/fields", response_model=dict[str, Any] | list[dict[str, Any]])
async def fields(request: Request, body: Annotated[bodies.OwnDocuments, Body()]) -> Response:
    """The `esdup` object for a document that you write to your own index, or for each of an array."""
    return await run(request, jobs.fields, request.app.state.settings, items=_given(body))


@router.post("/fold", response_model=answers.Folded)
async def fold(request: Request, body: bodies.FoldBody) -> Response:
    """Fold the copies in a page of search hits. The best hit of each group stays."""
    hits = [hit.model_dump(by_alias=True) for hit in body.hits]
    return await run(request, jobs.fold, body.given() | {"hits": hits}, count=len(hits))


@router.get("/status", response_model=dict[str, Any])
async def status(request: Request) -> Response:
    """The index as this token sees it, and what the service accepts."""
    known = {
        "read_only": request.scope["caller"].read_only,
        "upload_bytes": request.app.state.limits.upload_bytes,
        "extensions": EXTENSIONS,
    }
    return await run(request, jobs.status, known)
