"""Read the rows of a Parquet file, a few megabytes at a time."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import IO, Any

from esdup.errors import InputError
from esdup.extras import require
from esdup.reading.options import ReadOptions
from esdup.reading.rows import PlacedRow, row_of
from esdup.records.fields import choose_fields

_BATCH_BYTES, _BATCH_ROWS = 2**22, 1024
"""A file states only its encoded size, which hides long values that repeat, so the rows are capped too."""


def read_parquet(file: IO[bytes], options: ReadOptions) -> Iterator[PlacedRow]:
    """One result for each row of a seekable file. Raises `InputError` when the rest cannot be read."""
    arrow, number = require("pyarrow"), 0
    try:
        parquet = open_parquet(file)
        fields = choose_fields(parquet.schema_arrow.names, options.names)
        for batch in record_batches(parquet):
            for row in rows_of(batch):
                number += 1
                yield f"row {number}", row_of(row, fields)
    except arrow.ArrowException as error:
        raise InputError(f"it is not Parquet, or is damaged or cut short ({error})") from None


def open_parquet(file: IO[bytes]) -> Any:
    # With a buffer, Arrow reads a column page by page, however large the row group is.
    settings = {"buffer_size": 2**20, "pre_buffer": False, "page_checksum_verification": True}
    opened = partial(require("pyarrow.parquet").ParquetFile, file, **settings)
    parquet = opened()
    # Arrow reads Spark's timestamps as nanoseconds, in which the year 9999 silently becomes 1816.
    if columns := [column.path for column in parquet.schema if column.physical_type == "INT96"]:
        in_microseconds = opened(coerce_int96_timestamp_unit="us")
        if not all(map(_fits_nanoseconds, in_microseconds.iter_batches(columns=columns))):
            return in_microseconds
    return parquet


def _fits_nanoseconds(batch: Any) -> bool:
    arrow = require("pyarrow")
    try:
        for column in batch.columns:
            if arrow.types.is_timestamp(column.type):
                column.cast(arrow.timestamp("ns", column.type.tz))
    except arrow.ArrowInvalid:
        return False
    # Nested timestamps are not searched: Spark writes nothing finer than microseconds.
    return all(arrow.types.is_timestamp(column.type) for column in batch.columns)


def record_batches(parquet: Any) -> Iterator[Any]:
    for number in range(parquet.num_row_groups):
        group = parquet.metadata.row_group(number)
        rows = min(_BATCH_ROWS, 1 + _BATCH_BYTES * group.num_rows // (1 + group.total_byte_size))
        yield from parquet.iter_batches(rows, row_groups=[number], use_threads=False)


def rows_of(batch: Any) -> Iterator[dict[str, Any]]:
    """The rows of an Arrow batch or table, as Python values."""
    names = batch.schema.names
    columns = map(_values, names, batch.columns)
    return (dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True))


def rows_where(table: Any, is_chosen: Sequence[bool]) -> Any:
    """The chosen rows of an Arrow table, batch or array."""
    arrow = require("pyarrow")
    try:
        return table.filter(arrow.array(is_chosen, arrow.bool_()))
    except arrow.ArrowNotImplementedError:
        # Arrow cannot filter string views, which Polars makes, but it can slice anything.
        slices, start = [table.slice(0, 0)], 0
        for is_wanted, run in groupby(is_chosen):
            length = len(list(run))
            slices += [table.slice(start, length)] * is_wanted
            start += length
        joins = {arrow.Table: arrow.concat_tables, arrow.RecordBatch: arrow.concat_batches}
        return joins.get(type(table), arrow.chunked_array)(slices)


def _values(name: str, column: Any) -> list[Any]:
    arrow = require("pyarrow")
    if arrow.types.is_binary(column.type) or arrow.types.is_large_binary(column.type):
        # Hive and Impala store their strings with no mark that they are text.
        try:
            column = column.cast(arrow.large_string())
        except arrow.ArrowInvalid:
            return list(column.to_pylist())
    try:
        return list(column.to_pylist(maps_as_pydicts="lossy"))
    except (ValueError, OverflowError) as error:
        if not arrow.types.is_temporal(column.type):
            raise InputError(f'the column "{name}" cannot be read ({error})') from None
        # Python's dates hold neither nanoseconds nor years past 9999.
        return list(column.cast(arrow.string()).to_pylist())
