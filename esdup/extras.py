"""The libraries of the `corpus` extra, which are imported only when a job needs them."""

from importlib import import_module
from typing import Any

from esdup.errors import UsageError

_PURPOSES = {"pyarrow": "Parquet", "fsspec": "a URL", "distributed": "a Dask cluster"}


def require(module: str) -> Any:
    """Import a module of Arrow, fsspec or Dask, or say how to install it."""
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ImportError as error:
        raise UsageError(
            f"{_PURPOSES[package]} needs {package}, from the extra `corpus`: "
            "pip install 'esdup[corpus]', or in a clone pip install '.[corpus]'"
        ) from error
