"""The findings and the errors against measurements are as the docs say."""

import re
import subprocess
import sys

from doc_blocks import check_block
from program import DATA, DOCS, PROGRAM, ProgramTest, needs_data, run_tests


class Findings(ProgramTest):
    def test_the_smallest_pods_of_the_study_of_scale_are_fresh_in_the_docs(self):
        rows = self.ratsim("study", "scale", "--gpus", 8, "--set", "fabric.credits=unlimited").stdout.split("\n\n")[1].splitlines()
        page = [line.split() for line in (DOCS / "findings.md").read_text().splitlines()]
        self.assertEqual(len(rows), 5)
        self.assertEqual([row for row in rows if row.split() not in page], [])

    @needs_data
    def test_measured_fabrics(self):
        command = [sys.executable, DOCS.parent / "benchmarks" / "measured_fabrics.py", PROGRAM, DATA / "fabric-measurements"]
        fit, nccl, moe = subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip().split("\n\n")
        self.assertIn(fit, (DOCS / "measurements.md").read_text())
        check_block(self, "measurements.md", "nccl", nccl, fenced=False)
        check_block(self, "measurements.md", "moe", moe, fenced=False)
        self.assertEqual(self.result("config", "--preset", "h100-nccl"), self.result("config", "--preset", "h100", *(f"--set={value}" for value in fit.split())))
        errors = re.findall(r"^\| (\d+) MiB \| (\S+)% \| (\S+)% ", nccl, re.MULTILINE)
        self.assertLessEqual(max(abs(int(error)) for size, *others in errors if int(size) >= 16 for error in others), 20)


if __name__ == "__main__":
    run_tests()
