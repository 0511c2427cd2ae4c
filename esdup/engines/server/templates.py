"""The index templates that a new index of some name would be made from."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from esdup.engines.server.connection import Connection
from esdup.engines.server.failures import ServerError


@dataclass(frozen=True)
class Template:
    name: str
    body: dict[str, Any]
    is_legacy: bool

    @property
    def path(self) -> str:
        return f"/{'_template' if self.is_legacy else '_index_template'}/{quote(self.name, safe='')}"

    @property
    def is_global(self) -> bool:
        """Such a template applies to every index but the hidden ones."""
        return "*" in self.body["index_patterns"]

    def matches(self, name: str) -> bool:
        patterns = (".*".join(map(re.escape, each.split("*"))) for each in self.body["index_patterns"])
        return any(re.fullmatch(pattern, name) for pattern in patterns)


class Templates:
    """A cluster's templates. Reading them needs the cluster privilege `manage_index_templates`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        composable = self._read("/_index_template").get("index_templates", ())
        self._all = [Template(each["name"], each["index_template"], False) for each in composable]
        self._all += [Template(name, body, True) for name, body in self._read("/_template").items()]

    def applying_to(self, name: str, *, hidden: bool = False) -> list[Template]:
        """The one composable template that wins, or else every legacy one, the strongest first."""
        found = [each for each in self._all if each.matches(name) and not (hidden and each.is_global)]
        found.sort(key=lambda each: -(each.body.get("priority") or each.body.get("order") or 0))
        return [each for each in found if not each.is_legacy][:1] or found

    def contents(self, template: Template) -> dict[str, Any]:
        """The `aliases`, `mappings` and `settings` that a template gives, with those of its components."""
        if template.is_legacy:
            return template.body
        path = f"/_index_template/_simulate/{quote(template.name, safe='')}"
        return dict(self._connection.request("POST", path).get("template", {}))

    def _read(self, path: str) -> dict[str, Any]:
        try:
            return self._connection.request("GET", path)
        except ServerError as error:
            # Servers answer 404 when there is no template, and serverless 410 for the legacy kind.
            if error.status in (404, 410):
                return {}
            raise
