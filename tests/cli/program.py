"""Runs the ratsim program for the tests in this folder."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = os.environ["RATSIM_PROGRAM"]
DOCS = Path(__file__).resolve().parents[2] / "docs"
CASES = Path(__file__).resolve().parents[1] / "cases"
DATA = Path(os.environ.get("RATSIM_TEST_DATA", ""))
needs_data = unittest.skipUnless(os.environ.get("RATSIM_TEST_DATA"), "RATSIM_TEST_DATA is not set")


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def ratsim(self, *arguments, status=0, stdin=""):
        done = subprocess.run([PROGRAM, *map(str, arguments)], cwd=self.folder, input=stdin, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def result(self, *arguments, stdin=""):
        return json.loads(self.ratsim(*arguments, "--json", stdin=stdin).stdout)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def rows(self, name):
        with open(self.folder / name, newline="") as file:
            return sorted(csv.DictReader(file), key=lambda row: int(row["id"]))

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())


def run_tests():
    """Tells CTest of a skip, which it would otherwise show as a pass."""
    result = unittest.main(exit=False, verbosity=2).result
    sys.exit(1 if not result.wasSuccessful() else 77 if result.skipped else 0)
