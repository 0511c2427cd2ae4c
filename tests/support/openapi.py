"""Checking requests against Elastic's OpenAPI files, since a request that OpenSearch takes may not be valid.

As published, the files reject valid requests and pass misspelt ones. So `oneOf` is read as `anyOf`,
`allOf` is flattened, and an object with `properties` takes no others.
"""

import gzip
import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import cache, reduce
from pathlib import Path
from typing import Any

from jsonschema_rs import Draft7Validator

from support.faults import Request

FOLDER = Path(os.environ.get("ESDUP_TEST_OPENAPI") or Path(__file__).parents[3] / "shared/elasticsearch-api")

# Every request takes these, so the files leave them out.
_COMMON_PARAMETERS = {"filter_path", "error_trace", "human", "pretty"}
# esdup goes on without these where a server lacks them.
_OPTIONAL = "GET .*/_stats/|GET /_template$|POST .*/_forcemerge"
# Real servers take this expert setting, but the files lack it. esdup goes on without it too.
_UNLISTED_SETTING = "index.merge.policy.segments_per_tier"


def problems(requests: Iterable[Request]) -> list[str]:
    """What any of the files finds wrong. Nothing, where there are no files."""
    return [
        f"{api.name}: {problem}" for request in requests for api in _apis() for problem in api.check(request)
    ]


@cache
def _apis() -> list["Api"]:
    return [Api(path) for path in sorted(FOLDER.glob("*openapi.json.gz"))]


class Api:
    def __init__(self, path: Path) -> None:
        self.name = path.name
        self._document = json.loads(gzip.decompress(path.read_bytes()))
        self._schemas = {
            name: self._strict(one) for name, one in self._document["components"]["schemas"].items()
        }
        for name, schema in self._schemas.items():
            # The files cannot say that this query's one key is the name of a field.
            if name.endswith("TermsQuery") and "query_dsl" in name:
                schema["additionalProperties"] = {"type": "array"}
        self._validators: dict[str, Draft7Validator] = {}
        self._routes = [
            (re.compile(re.sub(r"\{\w+\}", "[^/_][^/]*", route)), route, methods)
            for route, methods in self._document["paths"].items()
        ]

    def check(self, request: Request) -> Iterator[str]:
        method = request.method.lower()
        for pattern, route, methods in self._routes:
            if method in methods and pattern.fullmatch(request.path):
                for problem in self._check_operation(request, route, methods[method]):
                    yield f"{request.method} {route}: {problem}"
                return
        if not request.matches(_OPTIONAL):
            yield f"there is no {request.method} {request.path}"

    def _check_operation(self, request: Request, route: str, operation: Any) -> Iterator[str]:
        known = {self._resolve(parameter)["name"] for parameter in operation.get("parameters", ())}
        for name in request.params.keys() - known - _COMMON_PARAMETERS:
            yield f"unknown parameter {name}"
        if not request.body:
            return
        schema = self._resolve(operation["requestBody"])["content"]["application/json"]["schema"]
        if route.endswith("_bulk"):
            # A source line may be any object, so as published any line at all would pass.
            action, update, _ = schema["items"]["oneOf"]
            parts = [(action, lines[0]) for lines in request.operations]
            parts += [(update, lines[1]) for lines in request.operations if "update" in lines[0]]
        elif route.endswith("_msearch"):
            header, body = self._resolve(schema["items"])["oneOf"]
            parts = [((header, body)[number % 2], line) for number, line in enumerate(request.lines)]
        elif route.endswith("_settings") and json.loads(request.body).keys() == {_UNLISTED_SETTING}:
            parts = []
        else:
            parts = [(schema, _with_nested_settings(json.loads(request.body)))]
        for part_schema, value in parts:
            for error in self._validator(part_schema).iter_errors(value):
                yield f"{error.instance_path}: {error.message[:300]}"

    def _validator(self, schema: Any) -> Draft7Validator:
        if (key := json.dumps(schema)) not in self._validators:
            root = {"allOf": [self._strict(schema)], "components": {"schemas": self._schemas}}
            self._validators[key] = Draft7Validator(root, validate_formats=False)
        return self._validators[key]

    def _resolve(self, node: Any) -> Any:
        while "$ref" in node:
            _, _, section, name = node["$ref"].split("/", 3)
            node = self._document["components"][section][name]
        return node

    def _flat(self, schema: Any) -> Any:
        parts = [self._flat(self._resolve(part)) for part in schema.get("allOf", ())]
        parts.append({key: value for key, value in schema.items() if key != "allOf"})
        flat = {key: value for part in parts for key, value in part.items()}
        if len(parts) > 2:
            flat.pop("maxProperties", None)  # it counts the properties of one part alone
        if "properties" in flat:
            flat["properties"] = {
                key: one for part in parts for key, one in part.get("properties", {}).items()
            }
            flat["required"] = [name for part in parts for name in part.get("required", ())]
        return flat

    def _strict(self, schema: Any) -> Any:
        if not isinstance(schema, dict) or "$ref" in schema:
            return schema
        if schema == {"type": "object"}:
            return {}  # How the files spell a value of any type.
        if len(schema.get("allOf", ())) == 1 and "properties" not in schema:
            return self._strict(schema["allOf"][0])
        schema = self._flat(schema)
        if "oneOf" in schema:
            schema["anyOf"] = [self._strict(choice) for choice in schema.pop("oneOf")]
        for key in schema.keys() & {"items", "additionalProperties"}:
            schema[key] = self._strict(schema[key])
        if "properties" in schema:
            schema["properties"] = {name: self._strict(one) for name, one in schema["properties"].items()}
            schema.setdefault("additionalProperties", False)
        return schema


def _with_nested_settings(body: Any) -> Any:
    """Servers take a setting's name with dots as well, and the files know only the nested form."""
    nested: dict[str, Any] = {}
    for name, value in body.get("settings", {}).items():
        *parents, last = name.split(".")
        reduce(lambda parent, key: parent.setdefault(key, {}), parents, nested)[last] = value
    return body | {"settings": nested} if nested else body
