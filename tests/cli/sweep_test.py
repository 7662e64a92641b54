"""Sweeps as a user runs them: killed, resumed, sharded and merged."""

import csv
import io
import json
import os
import shutil
import subprocess
import time
import unittest
from pathlib import Path

from program import PROGRAM, ProgramTest, run_tests

GRID = ["sweep", "--gpus", 8, "--vary", "size=256KiB..2MiB", "--vary", "l1.latency=10ns..50ns:+10ns", "--vary", "l2.entries=16,512"]
STORED = Path(__file__).resolve().parents[1] / "stored"


class Sweep(ProgramTest):
    def table(self, *arguments, status=0):
        return list(csv.DictReader(io.StringIO(self.ratsim(*arguments, "--csv", "-", status=status).stdout)))

    def text(self, name):
        return (self.folder / name).read_text()

    def test_each_row_has_its_result_and_all_its_settings(self):
        rows = self.table("sweep", "--gpus", 8, "--set", "l1.entries=8", "--vary", "size=64KiB,1MiB", "--vary", "l2.entries=16,32")
        self.assertEqual([(row["size_bytes"], row["l2.entries"]) for row in rows], [("65536", "16"), ("65536", "32"), ("1048576", "16"), ("1048576", "32")])
        settings = [word for line in self.ratsim("config", "--describe").stdout.splitlines()[1:] for word in ("--set", "{0}={1}".format(line.split()[0], rows[3][line.split()[0]]))]
        alone = self.result("run", "alltoall", "--gpus", 8, *settings)
        self.assertEqual(alone["config"]["l1"]["entries"], 8)
        self.assertEqual((float(rows[3]["time_ns"]), int(rows[3]["outcomes.walk"])), (alone["time_ns"], alone["outcomes"]["walk"]))

    def test_a_killed_sweep_resumes_to_the_same_table(self):
        self.ratsim(*GRID, "--out", "whole")
        points = self.folder / "cut" / "points"
        with subprocess.Popen([PROGRAM, *map(str, GRID), "--out", "cut", "--threads", "1"], cwd=self.folder, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and len(list(points.glob("0*.json"))) < 3:
                time.sleep(0.001)
            process.kill()
        kept = {path: path.stat().st_ino for path in points.glob("0*.json")}
        self.assertLess(len(kept), 40)
        self.assertIn(f"{40 - len(kept)} of 40 points are missing", self.ratsim("merge", "cut", status=2).stderr)
        self.assertIn(f"{len(kept)} of 40 points were already done", self.ratsim(*GRID, "--out", "cut").stderr)
        self.assertEqual({path: path.stat().st_ino for path in kept}, kept)
        for name in ["results.csv", "results.json"]:
            self.assertEqual(self.text(f"cut/{name}"), self.text(f"whole/{name}"))

    @unittest.skipUnless(shutil.which("mpirun"), "mpirun is not installed")
    def test_two_ranks_of_mpirun_merge_to_the_same_table(self):
        self.ratsim(*GRID, "--out", "whole")
        as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
        command = ["mpirun", *as_root, "--host", "localhost:2", "-n", "2", PROGRAM, *map(str, GRID), "--out", "ranks", "--shard", "mpi"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual((done.stdout.count("slowdown"), done.stdout.count("%")), (2, 40))
        self.ratsim("merge", "ranks")
        for name in ["results.csv", "results.json"]:
            self.assertEqual(self.text(f"ranks/{name}"), self.text(f"whole/{name}"))

    def test_a_failed_point_is_a_row_and_fails_the_sweep_but_not_a_shard(self):
        command = ["sweep", "--estimate", "--vary", "l2.entries=33,32"]
        rows = self.table(*command, status=1)
        self.assertEqual([(row["status"], row["bottleneck"]) for row in rows], [("failed", ""), ("ok", "latency")])
        self.ratsim(*command, "--out", "d", "--shard", "0/1")
        self.assertIn("1 of 2 points failed", self.ratsim("merge", "d", status=1).stderr)

    def test_files_are_workloads_and_a_changed_one_is_noticed(self):
        name = self.write("=cmd.csv", "src,dst,npa,bytes\n0,4,0,256\n")
        plan = self.write("plan.json", json.dumps({"vary": {"workload": [name, "alltoall"], "l1.latency": "10ns"}}))
        rows = self.table("sweep", plan, "--vary", "l1.latency=50ns", "--out", "d")
        self.assertEqual([(row["workload"], row["gpus"], row["time_ns"]) for row in rows], [("'=cmd.csv", "5", "3718.56"), ("alltoall", "16", "4214.52")])
        self.assertIn("2 of 2 points were already done", self.ratsim("sweep", "d/sweep.json", "--out", "d").stderr)
        self.write(name, "src,dst,npa,bytes\n0,4,0,512\n")
        self.assertIn("differs in the content of a workload", self.ratsim("sweep", "d/sweep.json", "--out", "d", status=2).stderr)

    def test_flags_win_over_the_axes_of_a_file(self):
        plan = self.write("plan.json", '// nested like the settings\n{"vary": {"method": ["simulate"], "l1": {"entries": [2, 4], "mshrs": [8, 16]}}}')
        rows = self.table("sweep", plan, "--estimate", "--set", "l1.entries=8", "--out", "d", "--report", "d/page.html")
        self.assertEqual([(row["method"], row["l1.entries"], row["l1.mshrs"]) for row in rows], [("estimate", "8", "8"), ("estimate", "8", "16")])

    def test_a_folder_of_version_1_still_opens(self):
        shutil.copytree(STORED / "sweep-1", self.folder, dirs_exist_ok=True)
        done = self.ratsim("sweep", "results/sweep.json", "--out", "results", status=1)
        self.assertIn("2 of 2 points were already done", done.stderr)
        points = json.loads(self.text("results/results.json"))["points"]
        self.assertEqual((points[0]["result"]["time_ns"], points[1]["status"]), (3718.56, "failed"))

    def test_bad_sweeps_are_refused_before_they_run(self):
        table = self.write("w.csv", "src,dst,npa,bytes\n0,4,0,256\n")
        for arguments, cause in [
            (["sweep"], "nothing is varied"),
            (["sweep", "--vary", "gpus=8..72"], "--vary: gpus: the range '8..72' steps over its end"),
            (["sweep", "--vary", "sise=1MiB", "--out", "d"], "the nearest is size"),
            (["sweep", "--vary", "workload=alltoall,gone.xml"], "gone.xml: is neither a file nor"),
            (["sweep", "--vary", "gpus=8", "--shard", "0/2"], "--shard requires --out"),
            (["sweep", "--vary", "gpus=8", "--shard", "slurm", "--out", "d"], "--shard: neither SLURM_ARRAY_TASK_ID"),
            (["sweep", "--vary", "gpus=8", "--out", "."], "is not the folder of a sweep"),
            (["sweep", "--vary", f"workload={table}", "--csv", table], "is also an input"),
            (["sweep", "--gpus", 8, "--vary", "gpus=16"], "gpus: is varied, and also given"),
            (["sweep", "--vary", "layout=paged,pagd"], "layout: 'pagd' is not one of contiguous, paged"),
            (["sweep", "--vary", "size=1MiB,1024KiB"], "has the value '1024KiB' twice"),
            (["sweep", "--vary", "gpus=8,9", "--set", "l2.entries=3", "--out", "d"], "l2.ways: 2 ways do not divide"),
            (["sweep", "--vary", "gpus=8,9", "--shard", "0/2", "--out", "d", "--csv", "t.csv"], "a shard has only some of the points"),
            (["sweep", "--vary", "gpus=8", "--out", "d", "--report", "d/results.csv"], "d/results.csv: belongs to the folder d"),
            (["merge", "d/", "--csv", "./d/points/000000.json"], "belongs to the folder"),
            (["merge", "gone"], "gone: is not the folder of a sweep"),
            (["estimate", table], "'w.csv' cannot be estimated"),
            (["study", "moon"], "moon"),
        ]:
            with self.subTest(arguments):
                self.assertIn(cause, self.ratsim(*arguments, status=2).stderr)
        self.assertEqual(self.files(), [table])


if __name__ == "__main__":
    run_tests()
