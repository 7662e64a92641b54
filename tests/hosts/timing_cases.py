"""The timing cases, for the tests that run a real host."""

import csv
import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).resolve().parents[1] / "timing-cases"


class Case(NamedTuple):
    settings: Path
    # Times are in picoseconds. The first has (time, NPA) for each station, and the second (time, station, NPA).
    arrivals: dict
    expected: list
    outcomes: Counter
    latency: int


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def timing_cases():
    cases = []
    for settings in sorted(FOLDER.glob("*.json")):
        assert json.loads(settings.read_text()).get("mmu", {}).get("clock", "1GHz") == "1GHz"
        arrivals, expected, latency = {}, [], 0
        answers = rows_of(settings.with_suffix(".expected.csv"))
        for row, answer in zip(rows_of(settings.with_suffix(".csv")), answers):
            time, done = 1000 * int(row["cycle"]), 1000 * int(answer["done"])
            station, npa = int(row["station"]), int(row["npa"], 0)
            arrivals.setdefault(station, []).append((time, npa))
            expected.append((done, station, npa))
            latency += done - time
        cases.append(Case(settings, arrivals, sorted(expected), Counter(row["outcome"] for row in answers), latency))
    assert len(cases) == 12
    return cases
