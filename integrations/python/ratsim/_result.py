"""What every call returns."""

import html
import pathlib
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Path

if TYPE_CHECKING:
    import pandas


class _Saved:
    """A reply with all its forms worked out, so that it can go to another process."""

    def __init__(self, reply: "_core.Reply | _Saved") -> None:
        self.records: NDArray[np.void] | None = reply.records
        self._fields: dict[str, Any] = reply.fields()
        self._text: str = reply.text()
        self._table: object = reply.table()
        self._html: str | None = reply.html()

    def fields(self) -> dict[str, Any]:
        return self._fields

    def text(self) -> str:
        return self._text

    def table(self) -> object:
        return self._table

    def html(self) -> str | None:
        return self._html


class Result(Mapping[str, Any]):
    """The fields that the program prints with `--json`. Printing it gives the program's summary."""

    def __init__(self, reply: "_core.Reply | _Saved") -> None:
        self._reply = reply
        self._fields = reply.fields()

    def __reduce__(self) -> tuple[type["Result"], tuple[_Saved]]:
        return Result, (_Saved(self._reply),)

    def __getitem__(self, field: str) -> Any:
        return self._fields[field]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return "\n".join([self._reply.text().rstrip("\n"), *(f"Note: {note}" for note in self["notes"])])

    @property
    def records(self) -> NDArray[np.void]:
        """A structured array with an entry for each translated request."""
        if self._reply.records is None:
            raise AttributeError("this result has no records; give records=True to run or replay")
        return self._reply.records

    def table(self) -> "pandas.DataFrame":
        """A row for each point, design or policy. Sizes are in bytes, and times in nanoseconds."""
        # pandas takes half a second to import, which a script that wants one number need not wait for.
        import pandas

        content = self._reply.table()
        if content is None:
            return pandas.json_normalize({name: value for name, value in self.items() if name != "config"})
        return pandas.DataFrame(content)

    def save_report(self, path: Path) -> None:
        """Writes the page that `--report` does."""
        page = self._reply.html()
        if page is None:
            raise _core.InputError("this result has no report; run and replay make one with report=True")
        pathlib.Path(path).write_text(page, encoding="utf-8")

    def _repr_html_(self) -> str | None:
        page = self._reply.html()
        if page is None:
            return None
        notes = "".join(f"<p>Note: {html.escape(note)}</p>" for note in self["notes"])
        # A frame keeps the page's style from the notebook's.
        return f'{notes}<iframe srcdoc="{html.escape(page)}" style="width:100%;height:50em;border:0"></iframe>'
