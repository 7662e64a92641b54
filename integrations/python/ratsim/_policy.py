"""Replacement policies that are written in Python."""

from abc import ABC, abstractmethod


class Policy(ABC):
    """Decides which entry of a full set goes. Each TLB gets its own instance.

    `page` is the page's number, with the tenant above its bit 48.
    """

    def __init__(self, sets: int, ways: int) -> None:
        self.sets = sets
        self.ways = ways

    def on_fill(self, set: int, way: int, page: int) -> None:
        """The page has been put into this way."""

    def on_hit(self, set: int, way: int, page: int) -> None:
        """A lookup has found the page in this way."""

    def on_invalidate(self, set: int, way: int, page: int) -> None:
        """A shootdown has emptied this way."""

    @abstractmethod
    def victim(self, set: int) -> int:
        """The way to replace. It is asked only when the set is full, and `on_fill` follows."""
