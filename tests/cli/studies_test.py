"""The whole studies, against the figures that the rules give and against the docs."""

import csv
import re
import urllib.parse

from doc_blocks import check_block, check_file
from program import DOCS, ProgramTest, run_tests

# From two separately written programs; see docs/validation.md.
SLOWDOWNS = {8: [1.46, 1.34, 1.17, 1.05], 16: [1.44, 1.29, 1.12, 1.04], 32: [1.42, 1.27, 1.11], 64: [1.42, 1.26, 1.10]}
SHARES = {8: 0.30, 16: 0.29, 32: 0.28, 64: 0.27}


class Studies(ProgramTest):
    def test_the_study(self):
        findings = self.ratsim("study", "paper", "--csv", "points.csv").stdout.splitlines()
        rows = list(csv.DictReader((self.folder / "points.csv").read_text().splitlines()))
        grid = {(int(row["gpus"]), int(row["size_bytes"]) >> 20): row for row in rows[:52]}
        self.assertEqual({row["status"] for row in rows}, {"ok"})
        self.assertEqual({(int(row["size_bytes"]) <= 256 << 20, row["method"]) for row in rows}, {(True, "simulate"), (False, "estimate")})
        for gpus, slowdowns in SLOWDOWNS.items():
            self.assertAlmostEqual(float(grid[gpus, 1]["translation_share"]), SHARES[gpus], delta=0.006)
            for step, slowdown in enumerate(slowdowns):
                self.assertAlmostEqual(float(grid[gpus, 4**step]["slowdown"]), slowdown, delta=0.005)

        for (gpus, mebibytes), row in grid.items():
            with self.subTest("the estimate", gpus=gpus, mebibytes=mebibytes):
                guess = self.result("estimate", "alltoall", "--gpus", gpus, "--size", mebibytes << 20)
                self.assertAlmostEqual(guess["time_ns"] / float(row["time_ns"]), 1, delta=0.03)
                self.assertAlmostEqual(guess["translation_share"], float(row["translation_share"]), delta=0.02)

        self.assertEqual(len(findings), 3 * 13)
        with self.subTest("only that the docs are fresh"):
            table = "".join(f"| {result} | {paper[13:]} | {ours[13:]} |\n" for result, paper, ours in zip(findings[::3], findings[1::3], findings[2::3]))
            check_block(self, "validation.md", "study paper", "| Result | The paper | ratsim |\n|---|---|---|\n" + table, fenced=False)
            chart = re.search(r'href="data:image/svg[^,]*,([^"]*)', (self.folder / "study-paper.html").read_text())[1]
            check_file(self, DOCS / "slowdown.svg", urllib.parse.unquote(chart))


if __name__ == "__main__":
    run_tests()
