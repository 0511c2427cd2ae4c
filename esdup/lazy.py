"""Values that are worked out when they are first read, since many never are."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from functools import cached_property as lazy
else:

    class lazy:
        """`functools.cached_property` without the lock that, in Python 3.11, all objects of a class share."""

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            value = instance.__dict__[self._compute.__name__] = self._compute(instance)
            return value


class LazyFields:
    """The base of a dataclass with slots, some of whose fields esdup works out only when they are read."""

    __slots__ = ("_makers",)

    @classmethod
    def lazily(cls, makers: Mapping[str, Callable[[], Any]], **known: Any) -> Self:
        """Each field must be either `known` or in `makers`, which has a function that gives its value."""
        made = cls.__new__(cls)
        for name, value in (*known.items(), ("_makers", makers)):
            object.__setattr__(made, name, value)
        return made

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """Python calls this only for a slot that is still empty, or a name that does not exist."""
            if name not in self.__dataclass_fields__:
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            value = self._makers[name]()
            object.__setattr__(self, name, value)
            return value


__all__ = ["LazyFields", "lazy"]
