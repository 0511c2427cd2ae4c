"""What requests may hold. Options come from the library's own types, so a new one needs no line here."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import reduce
from operator import or_
from types import UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Discriminator, Field, Json, StrictInt, Tag, create_model

from esdup import DuplicateOptions, QueryOptions, ReadOptions
from esdup.service import limits

ONE, MANY = "<one>", "<many>"
"""How a validation error names the two shapes of a body that may be an array."""

_FILTER = 'For each metadata field, a value, a list of values, or a date range such as {"gte": "2026-01-01"}.'


class Body(BaseModel):
    """A misspelt option is refused, since ignoring it would give a wrong answer."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def given(self, names: Iterable[str] | None = None) -> dict[str, Any]:
        """The values that the request has, so that the library's own defaults fill in the rest."""
        wanted = self.model_fields_set if names is None else self.model_fields_set.intersection(names)
        return {name: value for name in wanted if (value := getattr(self, name)) is not None}


def _options_of(options: type) -> type[Body]:
    hints = get_type_hints(options)
    fields: dict[str, Any] = {name: (_as_json(hints[name]) | None, None) for name in hints}
    return create_model(options.__name__, __base__=Body, **fields)


def _as_json(hint: Any) -> Any:
    """The type with a list wherever Python would take any iterable, and with durations only as text."""
    if get_origin(hint) in (Iterable, Sequence):
        return list[get_args(hint)[0]]  # type: ignore[misc]
    if get_origin(hint) in (Union, UnionType):
        return reduce(or_, (_as_json(each) for each in get_args(hint) if each is not timedelta))
    return hint


def _one_or_many(item: Any) -> Any:
    many = Annotated[list[item], Field(max_length=limits.BATCH_ITEMS), Tag(MANY)]
    shape = Discriminator(lambda value: MANY if isinstance(value, list) else ONE)
    return Annotated[Annotated[item, Tag(ONE)] | many, shape]


if TYPE_CHECKING:
    Querying = Body
    DuplicateRules = Body
    Reading = Body
else:
    Querying = _options_of(QueryOptions)
    Reading = _options_of(ReadOptions)
    DuplicateRules = _options_of(DuplicateOptions)


class QueryBody(Querying):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Night ferry returns", "top": 3}]})

    text: str
    id: str | StrictInt | None = Field(None, description="The document with this id is not its own match.")
    title: str | None = None
    filter: dict[str, Any] | None = Field(None, description=_FILTER)
    exclude: list[str | StrictInt] | None = Field(None, description="Ids to leave out.")


class PairBody(Body):
    a: str = Field(description="The query.")
    b: str = Field(description="The source.")
    ignore: list[str] | None = Field(None, description="Texts that are to cause no match.")


class OwnDocument(Body):
    text: str
    title: str | None = None
    meta: dict[str, Any] | None = Field(None, description="What filters may ask for.")
    lean: bool | None = Field(None, description="By default, as the served index.")


class HitBody(BaseModel):
    model_config = ConfigDict(extra="allow")

    source: dict[str, Any] = Field(alias="_source")


class FoldBody(DuplicateRules):
    hits: list[HitBody] = Field(max_length=limits.BATCH_ITEMS, description="A search response's `hits.hits`.")
    text_field: str | list[str] | None = Field(None, description="Dotted paths into `_source`.")


_RECORD = Field(
    description="A text, with an optional `id` and `title`. Every other field is metadata.",
    examples=[{"id": "1", "text": "Night ferry returns in spring", "site": "courier"}],
)

if TYPE_CHECKING:
    Queries = QueryBody | list[QueryBody]
    Pairs = PairBody | list[PairBody]
    OwnDocuments = OwnDocument | list[OwnDocument]
    Records = dict[str, Any] | list[dict[str, Any]]
else:
    Queries, Pairs, OwnDocuments = map(_one_or_many, (QueryBody, PairBody, OwnDocument))
    Records = _one_or_many(Annotated[dict[str, Any], _RECORD])


class Adding(DuplicateRules):
    if_new: bool = Field(False, description="Leave out duplicates, and say what each one duplicates.")
    text_field: list[str] | None = Field(None, description="The fields that hold the text.")


class Listing(Body):
    top: int = Field(10, ge=1, le=limits.BATCH_ITEMS)
    filter: Json[dict[str, Any]] | None = Field(None, description=f"JSON. {_FILTER}")


class Search(Listing):
    q: str = Field(description='+must -not "a phrase" optional', examples=["+ferry -garden"])


class Upload(Reading):
    """The fields of a multipart form."""

    files: list[UploadFile]
    text_field: list[str] | None = Field(None, description="The columns that hold the text.")


class Reported(Body):
    format: Literal["json", "html"] = Field("json", description="`html` gives the report of `--html`.")
    language: Literal["zh", "en"] | None = Field(None, description="By default it follows the texts.")


class FilesToCheck(Upload, Reported, Querying):
    filter: Json[dict[str, Any]] | None = Field(None, description=f"JSON. {_FILTER}")
    exclude: list[str] | None = Field(None, description="Ids to leave out.")


class FilesToAdd(Upload, DuplicateRules):
    skip_duplicates: bool = False
    replace: bool = Field(False, description="Also replace a document of the same id that is unrelated.")


class FilesToCompare(Upload, Reported):
    side_by_side: bool = Field(False, description="Add `rows`, which set the two texts beside each other.")
    ignore: list[str] | None = Field(None, description="Texts that are to cause no match.")


class Essays(Upload, Reported):
    format: Literal["json", "html", "csv", "xlsx"] = "json"  # type: ignore[assignment]
    assignment: list[UploadFile] = Field([], description="The task's own text, which is set aside.")
    count_all: bool = False


class TableToGroup(Upload, DuplicateRules):
    keep: Literal["first", "longest", "newest"] = "first"
    tenant_field: str | None = Field(None, description="No group crosses this column's values.")


class TableToClean(Upload):
    drop: Json[list[int]] = Field(description="JSON: the numbers of the records to leave out, from 1.")
    format: Literal["csv", "tsv", "xlsx", "jsonl", "json"]
