"""The model against measured machines, and the command that fits it to one."""

import csv
import json
import re
import urllib.parse

from doc_blocks import check_block, check_file
from program import DATA, DOCS, ProgramTest, needs_data, run_tests

HEADER = """# nThread 1 nGpus 2 minBytes 64 maxBytes 4096 step: 2(factor)
#  Rank  0 Group  0 Pid 1 on host device  0 [0x00] GPU
#  Rank  1 Group  0 Pid 1 on host device  1 [0x00] GPU
#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong
"""


def row(size, time):
    return f"{size} {size // 4} float sum -1 {time} 0.01 0.01 0 {time} 0.01 0.01 0\n"


class Calibrate(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("all_reduce.log", HEADER + "".join(row(64 << step, 30) for step in range(6)))

    def test_the_settings_that_it_writes_give_the_measured_time(self):
        fit = self.result("calibrate", "all_reduce.log", "--preset", "h100", "--out", "mine.json")
        self.assertEqual((fit["fitted"]["points"], fit["held_out"]["points"]), (3, 3))
        self.assertEqual(json.loads((self.folder / "mine.json").read_text()), fit["config"])
        self.assertNotIn("nccl.simple_bandwidth", fit["fitted_keys"])
        run = self.result("run", "allreduce", "--algorithm", "nccl", "--gpus", 2, "--size", 512, "--warmup", 1,
                          "--config", "mine.json")
        self.assertAlmostEqual(run["time_ns"], 30_000, delta=300)

    def test_a_cost_that_the_times_would_make_vanish_keeps_its_value(self):
        self.write("all_reduce.log", HEADER + "".join(row(1024 << step, 30 - step) for step in range(6)))
        fit = self.result("calibrate", "all_reduce.log", "--preset", "h100")
        self.assertNotIn("nccl.ll_bandwidth", fit["fitted_keys"])
        usual = self.result("config", "--preset", "h100")
        self.assertEqual(fit["config"]["nccl"]["ll_bandwidth"], usual["nccl"]["ll_bandwidth"])

    def test_times_over_a_network_are_refused(self):
        log = (self.folder / "all_reduce.log").read_text().replace("on host device  1", "on other device  0")
        done = self.ratsim("calibrate", "-", "--collective", "allreduce", "--preset", "h100", stdin=log, status=2)
        self.assertIn("several hosts", done.stderr)

    def test_it_needs_a_machine_and_never_replaces_a_log(self):
        self.assertIn("--preset", self.ratsim("calibrate", "all_reduce.log", status=2).stderr)
        self.ratsim("calibrate", "all_reduce.log", "--preset", "h100", "--out", "all_reduce.log", status=2)
        self.assertEqual(self.files(), ["all_reduce.log"])
        self.assertIn("nThread", (self.folder / "all_reduce.log").read_text())


class Study(ProgramTest):
    @needs_data
    def test_the_errors_are_within_their_bounds_and_the_docs_are_fresh(self):
        table = self.ratsim("study", "hardware", "--input", DATA, "--simulate-up-to", "4MiB",
                            "--csv", "points.csv").stdout.split("\n\n")[1]
        rows = [re.split(r"  +", line) for line in table.splitlines()[1:]]
        for data, limits in [("All-to-All", (8, 25)), ("other collectives", (15, 35)), ("IOMMU slowdown", (10, 100))]:
            found = [cells for cells in rows if data in cells[0]]
            self.assertEqual(len(found), 2 if "IOMMU" in data else 5)
            for cells in found:
                self.assertTrue(float(cells[3][:-1]) <= limits[0] and float(cells[4][:-1]) <= limits[1], cells)
        check_block(self, "measurements.md", "study hardware", table)
        chart = re.search(r'href="data:image/svg[^,]*,([^"]*)', (self.folder / "study-hardware.html").read_text())[1]
        check_file(self, DOCS / "measured.svg", urllib.parse.unquote(chart))
        self.check_predicted_rates()

    def check_predicted_rates(self):
        """In the widest window nearly all miss, so the rate is that of the five walkers or else of the link."""
        with open(self.folder / "points.csv", newline="") as file:
            rows = [row for row in csv.DictReader(file) if row["data"] == "IOMMU rate, predicted"]
        rates = {(row["op"], row["size"], row["footprint"]): float(row["requests_per_s"]) for row in rows}
        walkers = 5e9 / int(rows[0]["walker.read_latency"].removesuffix("ns"))
        for op in ["get", "put"]:
            for size in ["64B", "128B", "256B", "512B"]:
                bound = min(walkers, rates[op, size, "16KiB"])
                self.assertAlmostEqual(rates[op, size, "64MiB"] / bound, 1, delta=0.06, msg=(op, size))


if __name__ == "__main__":
    run_tests()
