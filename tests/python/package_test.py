"""The installed Python package. It runs from an empty folder, so that it cannot find the checkout's files."""

import copy
import csv
import html
import lzma
import math
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from collections import OrderedDict
from pathlib import Path

import numpy as np
import pandas
import ratsim

ROOT = Path(__file__).resolve().parents[2]
PAGE = 2 << 20
# Under docs/timing.md: the L1, the L2, the walk caches and four reads.
COLD = 50 + 100 + 50 + 4 * 270


class Lru(ratsim.Policy):
    def __init__(self, sets, ways):
        super().__init__(sets, ways)
        self.order = [OrderedDict() for _ in range(sets)]

    def on_fill(self, set, way, page):
        self.order[set][way] = page
        self.order[set].move_to_end(way)

    on_hit = on_fill

    def victim(self, set):
        return next(iter(self.order[set]))


class FirstWay(ratsim.Policy):
    def victim(self, set):
        return 0


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def refused(self, words):
        return self.assertRaisesRegex(ratsim.InputError, words)


class Package(InFolder):
    def test_it_is_installed_with_its_types_and_the_library_s_version(self):
        folder = Path(ratsim.__file__).parent
        self.assertNotEqual(folder, ROOT / "integrations/python/ratsim")
        self.assertLessEqual({"py.typed", "_core.pyi"}, {path.name for path in folder.iterdir()})
        self.assertIn(f'version = "{ratsim.__version__}"', (ROOT / "pyproject.toml").read_text())

    def test_the_stubs_name_what_the_module_has(self):
        stubs = (Path(ratsim.__file__).parent / "_core.pyi").read_text()
        declared = set(re.findall(r"^(?:def |class )?([a-zA-Z]\w*)[(:]", stubs, re.MULTILINE))
        self.assertEqual(declared, {name for name in dir(ratsim._core) if not name.startswith("_")})

    def test_the_example_draws_its_chart(self):
        example = ROOT / "examples/sweep_chart.py"
        self.assertLessEqual(len(example.read_text().splitlines()), 15)
        subprocess.run([sys.executable, example], check=True, capture_output=True)
        self.assertEqual(Path("slowdown.png").read_bytes()[1:4], b"PNG")

    def test_the_manual_s_code_runs(self):
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
        self.assertIn(blocks[0], (ROOT / "examples/sweep_chart.py").read_text())
        subprocess.run([sys.executable, "-c", "".join(blocks)], check=True, stdout=subprocess.DEVNULL)


class Experiments(InFolder):
    def test_one_store_is_later_by_one_cold_walk(self):
        graph = ratsim.Workload(8)
        graph.add(0, 4, 0, "256B", after=[graph.add_delay(0, 1000)])
        result = ratsim.run(graph, records=True)
        self.assertEqual((len(graph), result["added_ns"], result["walks"]), (2, COLD, 1))
        self.assertEqual(result.records[["src", "dst", "latency"]].tolist(), [(0, 4, COLD)])
        self.assertEqual(ratsim.OUTCOMES[result.records["outcome"][0]], "walk")
        table = ratsim.sweep(graph, vary={"walker.read_latency": ["100ns", "200ns"]}).table()
        self.assertEqual(list(table["added_ns"]), [600, 1000])
        with self.refused("has its shape already"):
            ratsim.run(graph, gpus=4)

    def test_settings_may_be_dotted_nested_or_a_file_and_win_over_the_preset(self):
        Path("s.json").write_text('{"l2": {"entries": 32}}')
        first, *others = [ratsim.run(gpus=8, size=4096, preset="gb200", settings=given) for given in
                          [{"l2.entries": np.int64(32)}, {"l2": {"entries": 32.0}}, Path("s.json")]]
        self.assertEqual(first["config"], ratsim.settings({"l2.entries": 32}, preset="gb200"))
        self.assertEqual(first["config"]["l2"]["entries"], 32)
        self.assertEqual(others + [ratsim.run(gpus=8, size=4096, settings=first["config"])], [first] * 3)

    def test_a_workload_s_options_are_keywords(self):
        small = dict(gpus=8, tokens=4, layers=1)
        swept = ratsim.sweep("moe", vary={"top_k": [1, 4]}, **small).table()["bytes"]
        self.assertLess(swept[0], swept[1])
        self.assertEqual(ratsim.run("moe", top_k=4, **small)["bytes"], swept[1])

    def test_the_estimate_is_near_the_run(self):
        self.assertAlmostEqual(ratsim.estimate(gpus=16)["slowdown"], ratsim.run(gpus=16)["slowdown"], delta=0.05)

    def test_a_table_has_numbers(self):
        table = ratsim.sweep(gpus=8, size="4KiB", vary={"l1.latency": ["0.05us", "20cycles"], "mmu.clock": ["2GHz"],
                                                        "fabric.credits": [512, math.inf]}).table()
        self.assertEqual(list(table["l1.latency"]), [50, 50, 10, 10])
        self.assertEqual(list(table["fabric.credits"]), [512, math.inf] * 2)
        self.assertEqual(list(table.loc[0, ["size", "mmu.page_size", "fabric.link_bandwidth", "scale_across.distance",
                                            "mmu.strict", "l1.policy"]]), [4096, PAGE, 800e9, 10_000, False, "lru"])
        self.assertEqual([name for name in table if re.fullmatch(r"[\d.]+ ?[a-zA-Z/]+", str(table[name][0]))], [])

    def test_a_setting_that_is_the_default_still_wins_over_each_preset(self):
        Path("s.json").write_text('{"fabric": {"request_size": "256B"}}')
        for settings, sizes in [(None, [256, 128]), ("s.json", [256] * 2),
                                ({"fabric.request_size": "256B"}, [256] * 2)]:
            table = ratsim.sweep(gpus=8, size=4096, vary={"preset": ["paper", "gb200"]}, settings=settings).table()
            self.assertEqual(list(table["preset"]), ["paper", "gb200"])
            self.assertEqual(list(table["fabric.request_size"]), sizes)

    def test_a_result_can_go_to_another_process(self):
        result = ratsim.compare_policies([0, PAGE, 0])
        copied = pickle.loads(pickle.dumps(result))
        self.assertEqual((copied, repr(copied), copied._repr_html_()), (result, repr(result), result._repr_html_()))
        self.assertTrue(copied.table().equals(result.table()))

    def test_a_failed_point_is_a_row_and_a_folder_is_resumed(self):
        arguments = dict(gpus=8, size=4096, vary={"l2.entries": [8, 6], "l2.ways": [4]}, folder="out")
        table = ratsim.sweep(**arguments).table()
        self.assertEqual(list(table["status"]), ["ok", "failed"])
        self.assertEqual(table["slowdown"].dtype, float)
        self.assertTrue(table.equals(ratsim.sweep(**arguments).table()))

    def test_a_search_finds_the_sweep_s_cheapest(self):
        arguments = dict(gpus=8, size="1MiB", vary={"l1.mshr_targets": "16..256", "walker.count": [1, 4]})
        every = ratsim.sweep(**arguments).table()
        bound = every["slowdown"].min() * 1.01
        found = ratsim.search(max_slowdown=bound, **arguments).table()
        self.assertEqual(found[found["meets"]]["cost.area_mm2"].min(),
                         every[every["slowdown"] <= bound]["cost.area_mm2"].min())

    def test_a_report_shows_in_a_notebook(self):
        for result in [ratsim.run(gpus=8, size=4096, report=True), ratsim.sweep(gpus=8, vary={"size": [4096, 8192]}),
                       ratsim.replay([0], report=True), ratsim.compare_policies([0])]:
            result.save_report("page.html")
            frame = re.search('srcdoc="([^"]*)"', result._repr_html_())[1]
            self.assertEqual(html.unescape(frame), Path("page.html").read_text())
            self.assertIn("<svg", html.unescape(frame))
        self.assertIsNone(ratsim.run(gpus=8, size=4096)._repr_html_())

    def test_mistakes_are_named(self):
        for words, arguments in [("l2.entries", dict(settings={"l2.entires": 1})), ("layuot", dict(layuot="paged")),
                                 ("has no unit", dict(settings={"l1.latency": 50})), ("gb200", dict(preset="gb20")),
                                 ("settings", {"l2.entries": 1}), ("gpus", dict(gpus=-1))]:
            with self.subTest(words), self.refused(words):
                ratsim.run(**arguments)
        with self.refused("size: is varied, and also given"):
            ratsim.sweep(size=1, vary={"size": [2]})
        self.assertTrue(issubclass(ratsim.InputError, ValueError))


class Traces(InFolder):
    def test_the_timing_cases_as_data_frames(self):
        for settings in (ROOT / "tests/timing-cases").glob("*.json"):
            trace = pandas.read_csv(settings.with_suffix(".csv"), converters={"npa": lambda text: int(text, 0)})
            records = ratsim.replay(trace, settings=settings, records=True).records
            with open(settings.with_suffix(".expected.csv"), newline="") as file:
                expected = [(int(row["id"]), ratsim.OUTCOMES.index(row["outcome"]), int(row["done"]))
                            for row in csv.DictReader(file)]
            self.assertEqual(records[["id", "outcome", "done"]].tolist(), expected)

    def test_each_form_of_a_trace(self):
        Path("t.csv.xz").write_bytes(lzma.compress(b"time_ns,npa,op\n0,0x0,load\n1999.5,0x1000,store\n"))
        columns = {"time_ns": [0, 1999.5], "npa": np.array([0, 7, 4096], np.int32)[::2], "op": ["load", "store"]}
        first = ratsim.replay("t.csv.xz", records=True).records
        # 0x1000 is 16 requests on, so it comes to the same station, and hits.
        self.assertEqual(first[["done", "op"]].tolist(), [(COLD, 1), (2050, 0)])
        for trace in [columns, pandas.DataFrame(columns), first, pandas.DataFrame(first)]:
            self.assertEqual(ratsim.replay(trace, records=True).records.tolist(), first.tolist())
        self.assertEqual(ratsim.replay(np.arange(10) * PAGE, addresses=range(PAGE, 4 * PAGE))["walks"], 3)

    def test_a_faulty_column_is_named_with_its_row(self):
        for words, trace in [("row 1: npa: -1 is negative", [0, -1]), ("row 0: npa: .* lost digits", [2.0**55]),
                             ("row 0: time_ns: .* lost digits", {"npa": [0], "time_ns": np.float32([1e9])}),
                             ("masked", np.ma.array([0, 1], mask=[0, 1])),
                             ("row 1: npa", [0, 2**60]), ("row 0: cycle: nan", {"npa": [0], "cycle": [math.nan]}),
                             ("'time' is not one of", {"npa": [0], "time": [0]}), ("shape", [[0, 1]]),
                             ("src: has the shape", {"npa": [0], "src": [0, 1]}), ("not numbers", ["0x0"]),
                             ("row 0: op: read", {"npa": [0], "op": ["read"]}),
                             ("row 0: tenant: 65536", {"npa": [0], "tenant": [65536]})]:
            with self.subTest(words), self.refused(words):
                ratsim.replay(trace)


class Policies(InFolder):
    PAGES = np.random.default_rng(1).integers(0, 24, 600)
    TRACE = {"npa": PAGES * PAGE, "cycle": np.arange(600) * 400}
    SMALL = {"l1.entries": 4, "l2.entries": 8, "pod.stations": 2}

    def test_lru_in_python_is_the_stock_lru(self):
        stock = ratsim.replay(self.TRACE, settings=self.SMALL, records=True).records.tolist()
        for policies, same in [(dict(l1_policy=Lru), True), (dict(l2_policy=Lru), True),
                               (dict(l1_policy=Lru, l2_policy=Lru), True), (dict(l1_policy=FirstWay), False),
                               (dict(l1_policy=Lru, l2_policy=FirstWay), False)]:
            records = ratsim.replay(self.TRACE, settings=self.SMALL, records=True, **policies).records
            self.assertEqual(records.tolist() == stock, same)
        misses = ratsim.compare_policies(self.TRACE, policy=Lru, entries=8).table().set_index("policy")["misses"]
        self.assertEqual(misses["python"], misses["lru"])

    def test_it_runs_in_a_sweep(self):
        arguments = dict(gpus=8, size="64KiB", layout="paged", vary={"l1.entries": [1, 2]})
        own = ratsim.sweep(l1_policy=Lru, **arguments).table()
        self.assertEqual(list(own["time_ns"]), list(ratsim.sweep(**arguments).table()["time_ns"]))
        with self.refused("folder"):
            ratsim.sweep(l1_policy=Lru, folder="out", **arguments)

    def test_its_mistakes_reach_the_caller(self):
        for error, words, victim in [(ZeroDivisionError, "zero", lambda *_: 1 // 0),
                                     (ratsim.InputError, "None", lambda *_: None),
                                     (ratsim.Error, "99", lambda *_: 99)]:
            with self.assertRaisesRegex(error, words):
                ratsim.replay(self.TRACE, settings=self.SMALL, l1_policy=type("Bad", (Lru,), {"victim": victim}))


class OneMmu(InFolder):
    def test_a_miss_a_checkpoint_and_a_shootdown(self):
        mmu = ratsim.LinkMMU({"mmu.strict": True}, l1_policy=Lru)
        mmu.map(0, 0x80000000, "4MiB")
        self.assertTrue(mmu.submit(0x10, id=7))
        self.assertEqual(len(mmu.advance(COLD - 1)), 0)
        self.assertEqual(mmu.advance(mmu.next_event())[["id", "spa", "done"]].tolist(), [(7, 0x80000010, COLD)])
        warm = copy.copy(mmu)
        mmu.unmap(0, PAGE)
        for each in (mmu, warm):
            each.submit(0, cycle=5000)
        self.assertEqual(list(mmu.drain()["faulted"]), [True])
        self.assertEqual(warm.drain()[["faulted", "latency"]].tolist(), [(False, 50)])
        self.assertEqual((mmu.shootdowns_completed, mmu.stats()["requests"], mmu.next_event()), (1, 2, None))


class LongCalls(InFolder):
    def test_another_thread_can_interrupt_them(self):
        """Each would take many minutes, and the timer's thread can run only if the call has let go of the lock."""
        Path("endless.py").write_text("while True: print('0x0\\n' * 1000)")
        os.mkfifo("pipe")
        writer = subprocess.Popen(f"exec {sys.executable} endless.py > pipe 2> /dev/null", shell=True)
        self.addCleanup(writer.wait)
        self.addCleanup(writer.kill)
        large = dict(gpus=64, size="1GiB", iterations=1000)
        for call in [lambda: ratsim.run(**large), lambda: ratsim.sweep(vary={"l2.entries": [8, 16]}, **large),
                     lambda: ratsim.search(vary={"l2.entries": [8, 16]}, max_slowdown=2, **large),
                     lambda: ratsim.compare_policies(workload="alltoall", **large), lambda: ratsim.replay("pipe")]:
            threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
            with self.assertRaises(KeyboardInterrupt):
                call()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    unittest.main()
