"""The routes that take files, as a multipart form. Their docstrings are the OpenAPI description."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import Annotated, Any

from fastapi import APIRouter, File, Request, Response, UploadFile

from esdup import Intake, MemoryFile, ReadOptions
from esdup.service import answers, bodies, file_jobs
from esdup.service.dispatch import run

_REPORT: dict[int | str, dict[str, Any]] = {200: {"content": {"text/html": {}}}}
_TABLE: dict[int | str, dict[str, Any]] = {200: {"content": {"application/octet-stream": {}}}}
_EITHER: dict[int | str, dict[str, Any]] = {
    200: {"content": _REPORT[200]["content"] | _TABLE[200]["content"]}
}

router = APIRouter(prefix="/v1/files")


@router.post("/query", response_model=answers.CheckedFiles, responses=_REPORT)
async def query_files(request: Request, form: Annotated[bodies.FilesToCheck, File()]) -> Response:
    """Find what each document in the files copies. They are not kept."""
    return await _run(request, file_jobs.query, form)


@router.post("/documents", response_model=answers.AddedFiles)
async def add_files(request: Request, form: Annotated[bodies.FilesToAdd, File()]) -> Response:
    """Add the documents in the files. A file's name is its id. `refused` names what was not added."""
    return await _run(request, file_jobs.add, form, writes=True)


@router.post("/compare", response_model=answers.MatchAnswer, responses=_REPORT)
async def compare_files(request: Request, form: Annotated[bodies.FilesToCompare, File()]) -> Response:
    """Judge two files. The first is the query, and the second the source."""
    return await _run(request, file_jobs.compare, form)


@router.post("/class", response_model=answers.FromFiles, responses=_EITHER)
async def check_class(request: Request, form: Annotated[bodies.Essays, File()]) -> Response:
    """Check essays against each other, as `esdup class` does."""
    return await _run(request, file_jobs.check_class, form, assignment=await _in_memory(form.assignment))


@router.post("/dedupe", response_model=answers.Grouped)
async def dedupe(request: Request, form: Annotated[bodies.TableToGroup, File()]) -> Response:
    """The groups of duplicates in a table, least alike first, with their changes marked."""
    return await _run(request, file_jobs.dedupe, form)


@router.post("/clean", response_class=Response, responses=_TABLE)
async def clean(request: Request, form: Annotated[bodies.TableToClean, File()]) -> Response:
    """The table without the records in `drop`, which are numbered as /v1/files/dedupe numbers them."""
    return await _run(request, file_jobs.clean, form)


async def _run(
    request: Request, function: Callable[..., Any], form: bodies.Upload, *, writes: bool = False, **more: Any
) -> Response:
    reading = form.given(bodies.Reading.model_fields)
    options = {name: value for name, value in form.given().items() if name not in (*reading, "files")}
    if isinstance(form, bodies.Reported):
        options |= {"format": form.format, "language": form.language}
    intake = Intake(await _in_memory(form.files), ReadOptions(**reading))
    return await run(request, function, options | more | {"intake": intake}, writes=writes, is_upload=True)


async def _in_memory(uploads: Sequence[UploadFile]) -> list[MemoryFile]:
    """A name that came before is numbered, as in "essay (2).txt", since names become ids."""
    files, seen = [], Counter[str]()
    for upload in uploads:
        name = upload.filename or "upload"
        seen[name] += 1
        if seen[name] > 1:
            suffixes = "".join(PurePosixPath(name).suffixes[-2 if name.lower().endswith(".gz") else -1 :])
            name = f"{name.removesuffix(suffixes)} ({seen[name]}){suffixes}"
        files.append(MemoryFile(name, await upload.read()))
        await upload.close()
    return files
