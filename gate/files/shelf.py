"""A list that lives on disk."""

import pickle
import struct
import tempfile
import weakref
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

Item = TypeVar("Item")
_PLACE = struct.Struct("<QQ")


class Shelf:
    """Its files have no name, so they go with the process, however that ends."""

    def __init__(self) -> None:
        self._items, self._places = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self._count = self._size = 0
        for file in (self._items, self._places):
            weakref.finalize(self, file.close)

    def add(self, item: bytes) -> int:
        """Gives its index."""
        self._items.seek(self._size)
        self._items.write(item)
        self._places.seek(self._count * _PLACE.size)
        self._places.write(_PLACE.pack(self._size, len(item)))
        self._size += len(item)
        self._count += 1
        return self._count - 1

    def keep(self, item: Item) -> "Shelved[Item]":
        """Any object of ours."""
        return Shelved(self, self.add(pickle.dumps(item)))

    def __getitem__(self, index: int) -> bytes:
        if not 0 <= index < self._count:
            raise IndexError(index)
        self._places.seek(index * _PLACE.size)
        start, length = _PLACE.unpack(self._places.read(_PLACE.size))
        self._items.seek(start)
        return self._items.read(length)


@dataclass(frozen=True, slots=True)
class Shelved(Generic[Item]):
    """An object that this process put on a shelf."""

    shelf: Shelf
    index: int

    def fetch(self) -> Item:
        """A fresh copy."""
        return cast(Item, pickle.loads(self.shelf[self.index]))
