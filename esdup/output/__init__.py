"""Results as people read them: on a terminal, in a page or in a table. docs/python.md lists the names."""

from typing import TYPE_CHECKING

from esdup.lazy_imports import on_first_use

__all__ = [
    "KeptFiles", "check_output", "check_table_path", "field_named", "json_bytes", "labelled", "labels",
    "opening", "replacing", "review_groups", "side_by_side", "terminal", "write_essay_table",
    "write_pair_table", "write_table", "write_text",
]  # fmt: skip

if TYPE_CHECKING:
    from esdup.output import terminal
    from esdup.output.html.page import labels
    from esdup.output.kept import KeptFiles
    from esdup.output.marking import opening
    from esdup.output.names import field_named
    from esdup.output.overview import write_essay_table, write_pair_table
    from esdup.output.paths import check_output
    from esdup.output.review import review_groups
    from esdup.output.rows import side_by_side
    from esdup.output.tables import check_table_path, json_bytes, write_table
    from esdup.writing import labelled, replacing, write_text
else:
    __getattr__ = on_first_use(
        {
            "esdup.output.html.page": "labels",
            "esdup.output.kept": "KeptFiles",
            "esdup.output.marking": "opening",
            "esdup.output.names": "field_named",
            "esdup.output.overview": "write_essay_table write_pair_table",
            "esdup.output.paths": "check_output",
            "esdup.output.review": "review_groups",
            "esdup.output.rows": "side_by_side",
            "esdup.output.tables": "check_table_path json_bytes write_table",
            "esdup.writing": "labelled replacing write_text",
        },
        globals(),
    )
