"""The program as a user meets it."""

import os
import pty
import resource
import signal
import subprocess
import time
import unittest

from program import PROGRAM, ProgramTest

TWO_HOPS = "src,dst,npa,bytes,after\n0,4,0,256,\n4,8,0,256,0\n"
ENDLESS = ["run", "alltoall", "--size", "1024GiB"]


class Run(ProgramTest):
    def test_json_has_the_fixed_fields(self):
        result = self.result("run", "alltoall", "--gpus", 16, "--size", "1MiB")
        self.assertEqual((result["schema_version"], result["requests"], result["walks"]), (1, 49152, 16))
        self.assertEqual(result["bytes"], 15 << 20)
        self.assertAlmostEqual(result["time_ns"], 4214.5, delta=0.05)
        self.assertAlmostEqual(result["added_ns"], result["time_ns"] - result["ideal_time_ns"])
        self.assertAlmostEqual(result["slowdown"], 1.44, delta=0.02)
        self.assertAlmostEqual(result["translation_share"], 0.29, delta=0.02)
        self.assertEqual(list(result["outcomes"]), ["l1_hit", "l1_merge", "l2_hit", "l2_merge", "walk"])
        self.assertEqual(sum(result["outcomes"].values()), 49152)
        self.assertAlmostEqual(sum(result["latency_parts_cycles"].values()), result["latency_cycles"]["mean"])
        self.assertEqual(result["config"], self.result("config"))

    def test_summary(self):
        done = self.ratsim("run", "alltoall")
        for text in ["Slowdown 1.44x", "ns added", "Round trip", "l1_merge", "p99"]:
            self.assertIn(text, done.stdout)
        self.assertEqual(done.stderr, "")
        self.assertIn("the pod is one node", self.ratsim("run", "alltoall", "--gpus", 4).stdout)

    def test_paged_layout_gives_each_source_a_page(self):
        self.assertEqual(self.result("run", "alltoall", "--gpus", 8, "--layout", "paged")["walks"], 8 * 4)

    def test_output_is_the_same_for_any_thread_count(self):
        command = ["run", "alltoall", "--gpus", 8, "--iterations", 2, "--set", "gpu.start_skew=1us", "--json", "--threads"]
        self.assertEqual(self.ratsim(*command, 1).stdout, self.ratsim(*command, 8).stdout)

    def test_a_file_is_known_by_its_content(self):
        self.assertEqual(self.result("run", self.write("table.xml", TWO_HOPS))["time_ns"], 6296.56)
        self.assertEqual(self.result("run", "-", stdin=TWO_HOPS)["time_ns"], 6296.56)

    def test_a_replayed_trace_repeats_every_request(self):
        settings = ["--set", "mmu.page_size=4KiB", "--set", "l1.entries=4", "--set", "l2.entries=16", "--set", "fabric.credits=40",
                    "--set", "fabric.routing=hash", "--set", "mmu.clock=1.5GHz"]
        ran = self.result("run", "alltoall", "--gpus", 9, "--size", 300001, "--iterations", 2, "--trace", "t.csv", "--requests", "a.csv", *settings)
        replayed = self.result("replay", "t.csv", "--requests", "b.csv", *settings)
        self.assertEqual(ran["outcomes"], replayed["outcomes"])
        self.assertEqual(len(self.rows("a.csv")), ran["requests"])
        self.assertTrue(self.rows("a.csv") == self.rows("b.csv"))

    def test_a_long_run_logs_its_progress_to_a_file(self):
        log = self.folder / "log"
        with open(log, "w") as file, subprocess.Popen([PROGRAM, "run", "alltoall", "--size", "1TiB", "--threads", "1"], stderr=file) as process:
            while process.poll() is None and not log.read_text().endswith("\n"):
                time.sleep(0.1)
            process.kill()
        self.assertRegex(log.read_text(), r"\Aratsim: \d+% simulated, about \d+ (s|min) left\n")

    def test_progress_shows_on_a_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        with subprocess.Popen([PROGRAM, *ENDLESS], stderr=theirs) as process:
            os.close(theirs)
            shown = b""
            try:
                while b"% simulated" not in shown and len(shown) < 1000:
                    shown += os.read(ours, 100)
            finally:
                process.kill()
        self.assertIn(b"% simulated", shown)


class Replay(ProgramTest):
    def test_standard_input_and_a_cold_last_record(self):
        result = self.result("replay", "-", "--requests", "r.csv", "--set", "mmu.map=0x0:0x40000000:2MiB", "--set", "mmu.strict=true",
                             stdin="cycle,npa\n0,0x10\n2000,0x200000\n")
        self.assertEqual((result["requests"], result["faults"], result["last_done_cycle"]), (2, 1, 2470))
        fields = [[row[name] for name in ["id", "outcome", "done", "latency", "npa", "spa"]] for row in self.rows("r.csv")]
        self.assertEqual(fields, [["0", "walk", "1280", "1280", "0x10", "0x40000010"], ["1", "walk", "2470", "470", "0x200000", ""]])

    def test_each_destination_has_an_mmu(self):
        result = self.result("replay", "-", stdin="dst,npa\n0,0\n7,0\n")
        self.assertEqual((result["mmus"], result["walks"]), (2, 2))


class Settings(ProgramTest):
    def test_set_wins_over_the_file_and_config_reads_back(self):
        file = self.write("c.json", '{"l2": {"entries": 64, "ports": 2}}')
        printed = self.ratsim("config", "--set", "l2.entries=32", "--config", file).stdout
        again = self.result("config", "--config", self.write("d.json", printed))
        self.assertEqual((again["l2"]["entries"], again["l2"]["ports"]), (32, 2))

    def test_help_shows_examples(self):
        for command in [[], ["run"], ["estimate"], ["replay"], ["convert"], ["policies"], ["sweep"], ["merge"], ["study"], ["config"]]:
            self.assertIn("Examples:", self.ratsim(*command, "--help").stdout)


class Faults(ProgramTest):
    def test_bad_input_names_its_cause_and_exits_with_2(self):
        table = self.write("w.csv", TWO_HOPS)
        for arguments, cause in [
            ([], "ratsim [OPTIONS]"),
            (["run"], "WORKLOAD"),
            (["run", "alltoal"], "alltoal: is neither a file nor"),
            (["run", "."], "folder has no file"),
            (["run", "alltoall", "--gpus", "1"], "--gpus: a pod has from 2 to 1024"),
            (["run", "alltoall", "--gpus", "-4"], "--gpus"),
            (["run", "alltoall", "--size", "1XB"], "--size: '1XB' has an unknown unit"),
            (["run", "alltoall", "--iterations", "0"], "iterations: must be from 1"),
            (["run", "alltoall", "--placement", "staged"], "placement does not apply"),
            (["run", table, "--size", "1MiB"], "size does not apply"),
            (["run", "alltoall", "--set", "l2.entires=1"], "the nearest is l2.entries"),
            (["run", "alltoall", "--requests", "no/such/folder.csv"], "no/such/folder.csv: cannot be written"),
            (["run", table, "--trace", "./w.csv"], "is also an input"),
            (["run", table, "--trace", "x", "--requests", "x"], "another output"),
            (["replay", "missing.csv"], "missing.csv: cannot be opened"),
            (["config", "--preset", "nvl"], "'nvl' is not a preset"),
            (["config", "--config", self.write("c.json", '{"l2": {"ways": 3}}')], "c.json: l2.ways: 3 ways do not divide"),
        ]:
            with self.subTest(arguments):
                done = self.ratsim(*arguments, status=2)
                self.assertIn(cause, done.stderr)
                self.assertEqual(done.stdout, "")
        self.assertEqual(self.files(), ["c.json", "w.csv"])

    def test_a_failed_run_leaves_the_old_output(self):
        self.write("r.csv", "old")
        self.ratsim("replay", "-", "--requests", "r.csv", stdin="0\n" * 9000 + "bad\n", status=2)
        self.assertEqual((self.files(), (self.folder / "r.csv").read_text()), (["r.csv"], "old"))

    @unittest.skipUnless(os.path.exists("/dev/full"), "there is no /dev/full")
    def test_a_full_disk_exits_with_1(self):
        self.assertIn("/dev/full: cannot be written", self.ratsim("run", "alltoall", "--trace", "/dev/full", status=1).stderr)

    def test_a_file_that_fills_up_half_way_is_removed(self):
        done = subprocess.run([PROGRAM, "run", "alltoall", "--trace", "t.csv"], cwd=self.folder, capture_output=True, text=True,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
        self.assertEqual((done.returncode, done.stdout, self.files()), (1, "", []))
        self.assertIn("t.csv: cannot be written", done.stderr)

    def test_an_interrupted_run_leaves_no_file(self):
        for number in [signal.SIGINT, signal.SIGTERM]:
            with subprocess.Popen([PROGRAM, *ENDLESS, "--trace", "t.csv"], cwd=self.folder,
                                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
                while process.poll() is None and not any(path.stat().st_size for path in self.folder.iterdir()):
                    time.sleep(0.01)
                process.send_signal(number)
            self.assertEqual((process.returncode, self.files()), (-number, []))

    def test_a_closed_pipe_ends_the_run_and_leaves_no_file(self):
        for ignored in [False, True]:
            with subprocess.Popen([PROGRAM, *ENDLESS, "--trace", "-", "--requests", "r.csv"], cwd=self.folder, stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE, restore_signals=not ignored) as process:
                process.stdout.read(1)
                process.stdout.close()
                complaint = process.stderr.read()
            self.assertEqual((process.returncode, complaint, self.files()),
                             (1, b"ratsim: standard output cannot be written\n", []) if ignored else (-signal.SIGPIPE, b"", []))

    def test_a_file_past_the_limit_is_refused_unread(self):
        os.truncate(self.folder / self.write("huge", "npa"), (1 << 30) + 1)
        for arguments in [["run", "huge"], ["config", "--config", "huge"]]:
            self.assertIn("huge: is larger than 1GiB", self.ratsim(*arguments, status=2).stderr)

    def test_a_trace_that_may_be_cut_off_gets_a_note(self):
        for command in ["replay", "policies"]:
            self.assertIn("t.csv:2: the last row has no line ending", self.ratsim(command, self.write("t.csv", "0x1000\n0x2")).stderr)


if __name__ == "__main__":
    unittest.main()
