"""A split's rows, made when they are read, so that a larger data set takes no more memory."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Row = TypeVar("Row")


class Rows(Sequence[Row]):
    def __init__(self, make: Callable[[Any], Row], keys: Any) -> None:
        """`keys` is a range or an array, with an entry for each row."""
        self._make, self._keys = make, keys

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: Any) -> Any:
        return Rows(self._make, self._keys[index]) if isinstance(index, slice) else self._make(self._keys[index])
