"""Write Parquet: rows from other Parquet files exactly as they were, and any others in an inferred schema."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from esdup.documents import batches
from esdup.errors import UsageError
from esdup.extras import require
from esdup.reading.parquet import open_parquet, record_batches, rows_where
from esdup.reading.streams import open_file
from esdup.records.fields import FieldPath

_ROW_GROUP_BYTES = 2**26
_ROWS = 1024
_CODECS = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4", "LZO": "SNAPPY"}
"""Where a file names its codec otherwise than Arrow's writer does, or Arrow cannot write it."""


class Layout(NamedTuple):
    """What a file shares with the files that its rows came from."""

    schema: Any
    codec: str = "ZSTD"
    has_int96: bool = False
    """Whether timestamps are stored in the old way, as Spark and Hive do."""


KeptRow = tuple[int, str | None]
"""A row's place in its file, from 0, and its new text if it has one."""


def layout_of_file(path: str) -> Layout:
    with open_file(path) as file:
        parquet = open_parquet(file)
        codec = parquet.metadata.row_group(0).column(0).compression if parquet.num_row_groups else "ZSTD"
        has_int96 = any(column.physical_type == "INT96" for column in parquet.schema)
        return Layout(parquet.schema_arrow, _CODECS.get(codec, codec), has_int96)


def layout_of_rows(rows: Iterable[Mapping[str, Any]]) -> Layout:
    arrow = require("pyarrow")
    layout = Layout(arrow.schema([]))
    for some in batches(rows, lambda _row: 1, _ROWS):
        columns = dict.fromkeys(name for row in some for name in row)
        layout = joined([layout, Layout(arrow.schema((name, _array(some, name).type) for name in columns))])
    return layout


def joined(layouts: Sequence[Layout]) -> Layout:
    """The layout that holds the rows of all of these."""
    arrow = require("pyarrow")
    if not layouts:
        return Layout(arrow.schema([]))
    with _explained("the records"):
        schema = arrow.unify_schemas([layout.schema for layout in layouts], promote_options="permissive")
    return layouts[0]._replace(schema=schema)


def batches_of_rows(rows: Iterable[Mapping[str, Any]], schema: Any) -> Iterator[Any]:
    for some in batches(rows, lambda _row: 1, _ROWS):
        columns = [_array(some, column.name, column.type) for column in schema]
        yield require("pyarrow").record_batch(columns, schema=schema)


def batches_of_file(
    path: str, kept: Iterable[KeptRow], text_path: Callable[[Sequence[str]], FieldPath], schema: Any
) -> Iterator[Any]:
    """The kept rows, which never leave Arrow. `text_path` says where a new text goes, given the columns."""
    kept, start = iter(kept), 0
    place, new_text = next(kept, (None, None))
    if place is None:
        return
    with open_file(path) as file:
        for batch in record_batches(open_parquet(file)):
            is_kept, new_texts, end = [False] * len(batch), [], start + len(batch)
            while place is not None and place < end:
                is_kept[place - start] = True
                new_texts.append(new_text)
                place, new_text = next(kept, (None, None))
            start = end
            batch = rows_where(batch, is_kept)
            if any(text is not None for text in new_texts):
                name, *steps = text_path(batch.schema.names)
                column = batch.schema.get_field_index(name)
                batch = batch.set_column(
                    column, batch.field(column), _with_texts(batch[name], steps, new_texts)
                )
            yield _conformed(batch, schema)
            if place is None:
                return


def write_parquet(path: Path, layout: Layout, some_batches: Iterable[Any]) -> None:
    arrow = require("pyarrow")
    settings = {"compression": layout.codec, "use_deprecated_int96_timestamps": layout.has_int96}
    with (
        _explained("the records"),
        require("pyarrow.parquet").ParquetWriter(path, layout.schema, **settings) as writer,
    ):
        for group in batches(
            filter(len, some_batches), lambda batch: batch.get_total_buffer_size(), _ROW_GROUP_BYTES
        ):
            writer.write_table(arrow.Table.from_batches(group, layout.schema))


def _with_texts(column: Any, steps: Sequence[str], new_texts: Sequence[str | None]) -> Any:
    """A column with some of its texts replaced, which may lie in a struct."""
    arrow = require("pyarrow")
    if not steps:
        texts = zip(column.to_pylist(), new_texts, strict=True)
        return arrow.array([old if new is None else new for old, new in texts], column.type)
    children = [
        _with_texts(column.field(child.name), steps[1:], new_texts)
        if child.name == steps[0]
        else column.field(child.name)
        for child in column.type
    ]
    return arrow.StructArray.from_arrays(children, fields=list(column.type), mask=column.is_null())


def _conformed(batch: Any, schema: Any) -> Any:
    if batch.schema.equals(schema):
        return batch
    arrow, present = require("pyarrow"), batch.schema.names
    columns = [
        batch[column.name].cast(column.type)
        if column.name in present
        else arrow.nulls(len(batch), column.type)
        for column in schema
    ]
    return arrow.record_batch(columns, schema=schema)


def _array(rows: Sequence[Mapping[str, Any]], name: str, kind: Any = None) -> Any:
    with _explained(f'the values of "{name}"'):
        return require("pyarrow").array([row.get(name) for row in rows], kind)


@contextmanager
def _explained(what: str) -> Iterator[None]:
    arrow = require("pyarrow")
    try:
        yield
    except (arrow.ArrowException, OverflowError, UnicodeError) as error:
        raise UsageError(
            f"{what} do not fit one Parquet schema ({error}); write .jsonl, or a folder of shards"
        ) from None
