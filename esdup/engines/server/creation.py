"""Creating an index of esdup's, so that it inherits nothing that was meant for the user's indexes.

A template gives every new index of a matching name its aliases, pipelines, lifecycle policy and mappings.
An index that joined the user's alias would double their counts and stop their writes. Templates do not
apply to aliases, so such a name becomes a hidden alias of a hidden index that is named out of their way.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from esdup.engines.server.connection import Connection, Json
from esdup.engines.server.failures import ServerError
from esdup.engines.server.templates import Templates
from esdup.errors import IndexMissingError, UsageError

STAND_IN_PREFIX = "esdup--"

_LIKE_NAME = 3
"""A template's pattern is taken to begin with at least this many characters of the names that it is for."""

_OPTIONAL_SETTINGS = ("index.gc_deletes", "index.translog.durability")
"""Serverless refuses these, and the index is then created without them."""

_UNWANTED_SETTINGS = re.compile(
    r"index\.(\w+_pipeline|lifecycle\.|\w+\.index_state_management\.|mode$|blocks\.|sort\."
    r"|mapping\.source\.|derived_source\.|disable_sequence_numbers|max_result_window|max_terms_count)"
)
# These concern only fields that are mapped by guess, and esdup's indexes have none.
_HARMLESS_MAPPINGS = {
    "dynamic",
    "dynamic_templates",
    "dynamic_date_formats",
    "date_detection",
    "numeric_detection",
}


def create_index(connection: Connection, name: str, definition: Json, *, needs_name: bool = True) -> str:
    """Create an index unless the name is taken, and return the name to use it by.

    That is `name`, unless `needs_name` is off. The `settings` of the definition must be flat.
    """
    if _definitions(connection, name):
        return name
    templates = _readable_templates(connection)
    reason = _reason_against(connection, templates, name, definition) or _create(
        connection, name, definition, inspect=templates is None
    )
    if not reason:
        return name
    stand_in = STAND_IN_PREFIX + name
    hidden = definition | {"settings": definition.get("settings", {}) | {"index.hidden": "true"}}
    hidden |= {"aliases": {name: {"is_hidden": True}}} if needs_name else {}
    try:
        second_reason = _reason_against(connection, templates, stand_in, hidden) or _create(
            connection, stand_in, hidden, inspect=True
        )
    except ServerError as error:
        if error.status != 403:
            raise
        second_reason = "you may not create that"
    if second_reason:
        raise UsageError(
            f"cannot create the index {name!r} safely: {reason}. Nor can {stand_in!r} stand in for it: "
            f"{second_reason}. Choose a name that starts with esdup-, and that no template matches"
        )
    return name if needs_name else stand_in


def _readable_templates(connection: Connection) -> Templates | None:
    try:
        return Templates(connection)
    except ServerError as error:
        if error.status != 403:
            raise
    return None


def _reason_against(
    connection: Connection, templates: Templates | None, name: str, definition: Json
) -> str | None:
    """Why an index should not be created under this name."""
    if templates is None:
        return _reason_to_suspect(connection, name)
    for template in templates.applying_to(name, hidden="index.hidden" in definition.get("settings", {})):
        if "data_stream" in template.body:
            return f"the template {template.name!r} makes a data stream of it"
        for inherited in _inherited(templates.contents(template), {}):
            return f"the template {template.name!r} would give it {inherited}"
    return None


def _reason_to_suspect(connection: Connection, name: str) -> str | None:
    """Where templates may not be read, an alias on an index of a like name is taken to come from one."""
    stem = re.split(r"(?<=.)[-_.]", name)[0]
    if stem.lower() == "esdup":
        return None
    # A side index is named after one that exists, which shows what the templates give to such a name.
    if "-esdup-" not in name and not _may_see(connection, f"{name[: len(stem) + 1]}any-other-index"):
        return f"you may read neither the templates nor the indexes named {stem}*, whose alias it might join"
    paths, start = "*.settings.index.uuid,*.mappings._meta", quote(stem[:_LIKE_NAME], safe="")
    for other, found in connection.request("GET", f"/{start}*", filter_path=paths).items():
        meta = found.get("mappings", {}).get("_meta", {})
        is_esdups = any(key.startswith("esdup") for key in meta) and "layout" not in meta.get("esdup", {})
        if not is_esdups and connection.request("GET", f"/{quote(other, safe='')}/_alias")[other]["aliases"]:
            return f"{other!r} has an alias, and you may not read whether a template gives it"
    return None


def _may_see(connection: Connection, name: str) -> bool:
    """A wildcard silently passes over the indexes that a role hides, but asking by name is refused."""
    try:
        _definitions(connection, name)
    except ServerError as error:
        if error.status != 403:
            raise
        return False
    return True


def _create(connection: Connection, name: str, definition: Json, *, inspect: bool) -> str | None:
    """Create the index, or say what speaks against it and leave none."""
    path = "/" + quote(name, safe="")
    try:
        connection.request("PUT", path, definition)
    except ServerError as error:
        settings = definition.get("settings", {})
        required = {key: value for key, value in settings.items() if key not in _OPTIONAL_SETTINGS}
        if error.status == 400 and required != settings and any(key in str(error) for key in settings):
            return _create(connection, name, definition | {"settings": required}, inspect=inspect)
        if "invalid_index_name_exception" in error.kinds and "exists as alias" not in str(error):
            raise UsageError(str(error)) from None
        if "data streams only" in str(error):
            return "a template makes a data stream of it"
        if error.kinds & {"resource_already_exists_exception", "invalid_index_name_exception"}:
            return None
        raise
    for found in _definitions(connection, name).values() if inspect else ():
        for inherited in _inherited(found, definition):
            _delete_if_unused(connection, name, inherited)
            return f"a template gives it {inherited}"
    return None


def _delete_if_unused(connection: Connection, name: str, inherited: str) -> None:
    """An alias that the new index has inherited may have led someone's first document to it."""
    path = "/" + quote(name, safe="")
    connection.request("POST", f"{path}/_refresh")
    if connection.request("GET", f"{path}/_count")["count"]:
        raise UsageError(
            f"a template gave the new index {name!r} {inherited}, and a document has been written to it; "
            "move that document, delete the index, and choose a name that starts with esdup-"
        )
    connection.request("DELETE", path)


def _inherited(given: Json, asked: Json) -> Iterator[str]:
    """What an index has, or would have, that is unwanted and was not asked for."""
    for alias in given.get("aliases", {}).keys() - asked.get("aliases", {}).keys():
        yield f"the alias {alias!r}"
    for key, value in flat_settings(given.get("settings", {})):
        if _UNWANTED_SETTINGS.match(key) and value != "standard" and key not in asked.get("settings", {}):
            yield f"the setting {key}"
    theirs, ours = given.get("mappings", {}), asked.get("mappings", {})
    fields = theirs.get("properties", {}).keys() - ours.get("properties", {}).keys()
    if fields or theirs.keys() - ours.keys() - _HARMLESS_MAPPINGS - {"properties"}:
        yield "mappings"


def flat_settings(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from (
            flat_settings(value, f"{prefix}{key}.") if isinstance(value, Mapping) else [(prefix + key, value)]
        )


def _definitions(connection: Connection, name: str) -> Json:
    try:
        return connection.request("GET", "/" + quote(name, safe=""), flat_settings="true")
    except IndexMissingError:
        return {}
