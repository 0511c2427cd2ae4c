"""Public names that are imported on first use, so that a command loads only what it needs."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def on_first_use(names_by_module: Mapping[str, str], package: dict[str, Any]) -> Callable[[str], Any]:
    """A `__getattr__` for the package whose globals are `package`.

    `names_by_module` gives the names, separated by spaces, that come from each module. Any other name in
    the package's `__all__` is one of its own modules.
    """
    modules = {name: module for module, names in names_by_module.items() for name in names.split()}

    def get(name: str) -> Any:
        if name not in package["__all__"]:
            raise AttributeError(f"module {package['__name__']!r} has no attribute {name!r}")
        if name not in modules:
            return import_module(f"{package['__name__']}.{name}")
        return package.setdefault(name, getattr(import_module(modules[name]), name))

    return get
