"""Take the records out of data frames, tables, datasets and lists of strings, and put chosen ones back.

A library is recognised by the object's own classes, so none is imported for a user who does not have it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from esdup.documents import Document, Record
from esdup.errors import UsageError

Records = Iterable[Record | str] | Any
"""Records or strings, or a pandas or Polars frame, an Arrow table, a Hugging Face dataset or one column."""

_LIBRARIES = ("pandas", "polars", "pyarrow", "datasets", "numpy")
_ROWS = 1024


def records_in(data: Records) -> Iterator[Record]:
    """Each row as a mapping. A string is a record with only a text."""
    if isinstance(data, str | bytes | Mapping | Document):
        raise UsageError(
            "give an iterable of records: put a single one in a list, and choose one split of a dataset"
        )
    library = _library(data)
    rows = _rows(data, library)
    return ({"text": row} if isinstance(row, str) or (library and row is None) else row for row in rows)


def repeatable(data: Any) -> Any:
    """The data in a form that can be read twice, and that `rows_at` takes."""
    if _library(data) == "polars" and hasattr(data, "collect"):
        return data.collect()
    if _library(data) == "pyarrow" and hasattr(data, "read_all"):
        return data.read_all()
    return (
        data
        if isinstance(data, Sequence | Mapping) or (_library(data) and hasattr(data, "__len__"))
        else [*data]
    )


def rows_at(data: Any, places: Sequence[int]) -> Any:
    """These rows, in the same kind of object and with their types untouched."""
    match _library(data):
        case "pandas":
            return data.iloc[list(places)]
        case "polars" | "numpy":
            return data[list(places)]
        case "pyarrow":
            from esdup.reading.parquet import rows_where

            chosen = set(places)
            return rows_where(data, [place in chosen for place in range(len(data))])
        case "datasets" if hasattr(data, "select"):
            return data.select(places)
    return (tuple if isinstance(data, tuple) else list)(data[place] for place in places)


def _library(data: object) -> str | None:
    packages = (kind.__module__.partition(".")[0] for kind in type(data).__mro__)
    return next((package for package in packages if package in _LIBRARIES), None)


def _rows(data: Any, library: str | None) -> Iterator[Any]:
    if library in ("polars", "pyarrow"):
        data = repeatable(data)
    match library:
        case "pandas":
            for start in range(0, len(data), _ROWS):
                yield from _pandas_rows(data.iloc[start : start + _ROWS])
        case "polars" if hasattr(data, "columns"):
            yield from data.iter_rows(named=True)
        case "pyarrow":
            for start in range(0, len(data), _ROWS):
                yield from _arrow_rows(data.slice(start, _ROWS))
        case "datasets" if hasattr(data, "select"):
            # As Arrow, so that no picture or sound is decoded.
            for table in data.with_format("arrow").iter(_ROWS):
                yield from _arrow_rows(table)
        case "numpy":
            yield from data.tolist()
        case _:
            yield from data


def _arrow_rows(table: Any) -> Iterable[Any]:
    from esdup.reading.parquet import rows_of

    rows: Iterable[Any] = rows_of(table) if hasattr(table, "schema") else table.to_pylist()
    return rows


def _pandas_rows(frame: Any) -> Iterator[Any]:
    """A missing value is None, and not the word "nan". A NumPy array in a cell is a list."""

    def values(column: Any) -> list[Any]:
        return [
            None if is_missing else value.tolist() if hasattr(value, "tolist") else value
            for value, is_missing in zip(column.tolist(), column.isna().tolist(), strict=True)
        ]

    if not hasattr(frame, "columns"):
        return iter(values(frame))
    columns = [values(column) for _, column in frame.items()]
    return (dict(zip(frame.columns, cells, strict=True)) for cells in zip(*columns, strict=True))
