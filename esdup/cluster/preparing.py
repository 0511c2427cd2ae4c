"""Putting esdup's mapping in the template that makes the user's next index.

Without it, the index that a rollover makes has no `esdup.group`, and a collapse fails on its shards.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from esdup.cluster.attachment import PreparedTemplate
from esdup.cluster.hazards import hazards, refusal
from esdup.cluster.in_place import recorded_settings
from esdup.cluster.text_fields import chosen_layout
from esdup.engines.server.connection import Connection, Json
from esdup.engines.server.creation import flat_settings
from esdup.engines.server.mapping import esdup_mapping
from esdup.engines.server.remote import RemoteIndex
from esdup.engines.server.templates import Templates
from esdup.errors import IndexMissingError, UsageError
from esdup.settings import Settings


def prepare_template(
    connection: Connection,
    name: str,
    wanted: Mapping[str, Any],
    text_fields: Sequence[str] | None,
    title_field: str | None,
    dry_run: bool,
) -> PreparedTemplate:
    """`name` is an alias, whose newest index is taken to be like the next, or the name of a coming index."""
    definitions: dict[str, Json] = {}
    with suppress(IndexMissingError):
        definitions = RemoteIndex(connection, name).definitions()
    newest = max(
        definitions,
        key=lambda each: definitions[each]["settings"].get("index.creation_date", ""),
        default=name,
    )
    templates = Templates(connection)
    template = next(iter(templates.applying_to(newest, hidden=True)), None)
    if "data_stream" in definitions.get(newest, {}) or (template and "data_stream" in template.body):
        raise UsageError(refusal(name, "it is a data stream, whose documents are not meant to be updated"))
    if template is None:
        raise UsageError(f"no template of its own matches {newest!r}; `esdup mapping` prints what one needs")
    if template.body.get("_meta", {}).get("managed"):
        raise UsageError(
            f"the template {template.name!r} is managed by another program, which would undo this"
        )
    contents = templates.contents(template)
    mappings = contents.get("mappings", {})
    for hazard in hazards(
        {"mappings": mappings, "settings": dict(flat_settings(contents.get("settings", {})))}
    ):
        raise UsageError(refusal(template.name, hazard))

    before = Settings.from_json(recorded_settings(definitions) or mappings.get("_meta", {}).get("esdup", {}))
    ours = esdup_mapping(
        replace(before, layout=chosen_layout(text_fields, title_field, before.layout), **wanted).to_json()
    )
    # The server gives these out, and refuses to take them back.
    body = {
        key: value for key, value in template.body.items() if not key.startswith(("created_", "modified_"))
    }
    holder = body if template.is_legacy else body.setdefault("template", {})
    present = holder.get("mappings", {})
    holder["mappings"] = present | {
        "_meta": mappings.get("_meta", {}) | ours["_meta"],
        "properties": present.get("properties", {}) | ours["properties"],
    }
    is_changed = holder["mappings"] != present
    if is_changed and not dry_run:
        connection.request("PUT", template.path, body)
    return PreparedTemplate(template.name, template.path, body, is_changed)
