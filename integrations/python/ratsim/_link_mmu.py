"""One Link MMU, a request at a time."""

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import PolicyClass, Settings, as_text, question
from ._result import Result


class LinkMMU:
    """The caller owns time, which counts cycles. `copy.copy` gives a checkpoint."""

    def __init__(self, settings: Settings = None, *, preset: str | None = None, l1_policy: PolicyClass = None,
                 l2_policy: PolicyClass = None, input_queue: int | None = None) -> None:
        self._mmu = _core.Mmu(question(None, settings, preset, {}, l1_policy, l2_policy), input_queue)

    def __copy__(self) -> "LinkMMU":
        other = object.__new__(type(self))
        other._mmu = self._mmu.copy()
        return other

    def __deepcopy__(self, memo: object) -> "LinkMMU":
        return self.__copy__()

    @property
    def now(self) -> int:
        return self._mmu.now()

    @property
    def shootdowns_completed(self) -> int:
        return self._mmu.shootdowns_completed()

    def map(self, npa: int, spa: int, bytes: int | str, *, tenant: int = 0) -> None:
        self._mmu.map(npa, spa, as_text(bytes), tenant)

    def unmap(self, npa: int, bytes: int | str, *, tenant: int = 0) -> int:
        """Returns the number of its shootdown."""
        return self._mmu.unmap(npa, as_text(bytes), tenant)

    def shoot_down(self) -> int:
        """Empties every table, and returns the shootdown's number."""
        return self._mmu.shoot_down()

    def submit(self, npa: int, *, id: int = 0, cycle: int | None = None, station: int = 0, src: int = 0,
               tenant: int = 0, op: str = "store") -> bool:
        """Offers a request, which arrives now unless `cycle` is later. Only a full `input_queue` refuses."""
        return self._mmu.submit(id, npa, self.now if cycle is None else cycle, station, src, tenant, op)

    def next_event(self) -> int | None:
        """The first cycle that is worth advancing to, or None if nothing is in flight."""
        return self._mmu.next_event()

    def advance(self, cycle: int) -> NDArray[np.void]:
        """Moves to that cycle, and returns the records of what is done by then."""
        return self._mmu.advance(cycle)

    def drain(self) -> NDArray[np.void]:
        """Advances until nothing is in flight."""
        return self._mmu.drain()

    def stats(self) -> Result:
        """The fields of a replay, so far."""
        return Result(self._mmu.stats())
