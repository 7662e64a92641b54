"""The parts of the docs that are the program's own output.

Comparing them shows only that the docs are fresh, and not that a figure is right. `./dev docs` rewrites them.
"""

import os
import re

from program import DOCS


def check_file(test, path, text):
    test.assertTrue(text.strip(), "the program printed nothing")
    if os.environ.get("RATSIM_UPDATE_DOCS"):
        path.write_text(text)
    test.assertTrue(path.read_text() == text, f"{path.name} is out of date; run ./dev docs")


def check_block(test, page, name, text, fenced=True):
    """The block lies between the comments `<!-- output: NAME -->` and `<!-- end -->`."""
    test.assertGreater(len(text.splitlines()), 2, f"{name} is next to empty")
    body = f"```text\n{text.strip()}\n```" if fenced else text.strip()
    block = re.compile(rf"(?<=<!-- output: {re.escape(name)} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    fresh, count = block.subn(lambda _: body + "\n", (DOCS / page).read_text())
    test.assertEqual(count, 1, f"{page} has no block {name}")
    check_file(test, DOCS / page, fresh)
