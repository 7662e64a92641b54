"""Policies and remedies from the command line, and the compiler's word on a policy that almost fits."""

import json
import os
import subprocess
from pathlib import Path

from program import ProgramTest, run_tests

INCLUDE = Path(__file__).resolve().parents[2] / "include"


def trace(letters):
    return "".join(f"{(ord(letter) - ord('A')) << 21}\n" for letter in letters)


class Policies(ProgramTest):
    def misses(self, *arguments, stdin=""):
        return {(row["policy"], row["entries"]): row["misses"] for row in self.result("policies", *arguments, stdin=stdin)["results"]}

    def test_a_trace(self):
        misses = self.misses("-", "--entries", "2,4", stdin=trace("ABCABC"))
        self.assertEqual([misses[key] for key in [("lru", 2), ("belady", 2), ("fifo", 4), ("clock", 4)]], [6, 4, 3, 3])
        self.assertIn("6 accesses to 1 table", self.ratsim("policies", "-", stdin=trace("ABCABC")).stdout)

    def test_a_workload_gives_what_its_trace_gives(self):
        shape = ["--gpus", 12, "--size", "192KiB", "--layout", "paged"]
        tables = ["--entries", "2..8", "--ways", 2, "--index", "hashed", "--per", "station"]
        self.ratsim("run", "alltoall", *shape, "--trace", "t.csv")
        self.assertEqual(self.misses("alltoall", *shape, *tables), self.misses("t.csv", *tables))
        table = self.write("w.csv", "src,dst,npa,bytes\n0,4,0,4MiB\n")
        self.assertEqual(self.misses(table, "--workload")["lru", 32], 2)

    def test_the_policy_named_in_a_file_is_the_one_that_runs(self):
        rows = "cycle,npa\n" + "".join(f"{2000 * at},{npa}\n" for at, npa in enumerate(trace("ABACA").split()))
        for policy, misses in [("lru", 3), ("fifo", 4)]:
            file = self.write("c.json", json.dumps({"l1": {"entries": 2, "policy": policy}}))
            self.assertEqual(5 - self.result("replay", "-", "--config", file, stdin=rows)["outcomes"]["l1_hit"], misses)

    def test_random_replacement_is_the_same_for_any_thread_count(self):
        command = ["run", "alltoall", "--gpus", 12, "--size", "768KiB", "--layout", "paged", "--set", "l1.policy=random", "--set", "l1.entries=2",
                   "--set", "fabric.tags=4", "--json", "--threads"]
        self.assertEqual(self.ratsim(*command, 1).stdout, self.ratsim(*command, 2).stdout)
        self.assertNotEqual(self.result(*command[:-2])["outcomes"], self.result(*command[:-2], "--set", "mmu.seed=2")["outcomes"])

    def test_a_pretranslated_run_replays(self):
        settings = ["--set", "prefetch.policy=next_page", "--set", "mmu.page_size=64KiB"]
        ran = self.result("run", "alltoall", "--gpus", 8, "--pretranslate", "1us", "--trace", "t.csv", "--requests", "a.csv", *settings)
        self.assertEqual((ran["config"]["pretranslate"]["lead"], ran["pretranslations"]), ("1us", 8 * 4 * 2 * 16))
        self.ratsim("replay", "t.csv", "--requests", "b.csv", *settings)
        self.assertTrue(self.rows("a.csv") == self.rows("b.csv"))

    def test_bad_input(self):
        for arguments, cause in [
            (["policies", "-", "--entries", "0"], "--entries: must be from 1"),
            (["policies", "-", "--entries", "6", "--ways", 4], "--ways: 4 ways do not divide 6 entries"),
            (["policies", "-", "--size", "1MiB"], "is read as a trace"),
            (["run", "alltoall", "--pretranslate", "5"], "--pretranslate: pretranslate.lead: '5' has no unit"),
            (["replay", "-", "--set", "prefetch.guide=layout"], "prefetch.guide: acts at a workload's launch"),
            (["estimate", "alltoall", "--set", "mmu.coalesce=8"], "mmu.coalesce: the estimate does not cover"),
        ]:
            with self.subTest(arguments):
                self.assertIn(cause, self.ratsim(*arguments, stdin="0\n", status=2).stderr)

    def test_the_compiler_names_the_hook_that_is_missing(self):
        source = """#include <ratsim/table/table.hpp>
            struct Almost : ratsim::Lru { using Lru::Lru; int victim(unsigned set); };
            ratsim::Table<int, Almost> table({.entries = 2});"""
        flags = [f"-I{folder}" for folder in [INCLUDE, *os.environ["RATSIM_INCLUDES"].split(":")] if folder]
        done = subprocess.run([os.environ["RATSIM_COMPILER"], "-std=c++20", "-fsyntax-only", *flags, "-xc++", "-"], input=source, capture_output=True, text=True)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("HasVictimOfSetReturningUint32", done.stderr)
        self.assertNotIn("HasOnFillOfSlot", done.stderr)


if __name__ == "__main__":
    run_tests()
