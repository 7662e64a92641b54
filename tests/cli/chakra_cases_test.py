"""Chakra traces that must run as their producers and ASTRA-sim mean them."""

import shutil

from program import CASES, ProgramTest, run_tests

MIB = 1 << 20
TRANSLATED = ("--set", "pod.gpus_per_node=1")
NETWORK = ("--network", "8x2.yml")


class ChakraCases(ProgramTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(CASES / "chakra", self.folder, dirs_exist_ok=True)

    def times(self, *arguments):
        result = self.result("run", *arguments)
        return result["time_ns"], result["added_ns"]

    def assert_times(self, times, time_ns, added_ns):
        self.assertAlmostEqual(times[0], time_ns, delta=0.6)
        self.assertAlmostEqual(times[1], added_ns, delta=0.6)

    def refusal(self, *arguments):
        return self.ratsim("run", *arguments, status=2).stderr

    def test_a_stream_runs_in_order(self):
        self.assert_times(self.times("stream", *TRANSLATED), 208_276.7, 1_749.2)

    def test_collectives_without_streams_run_one_at_a_time(self):
        self.assertEqual(self.times("free"), self.times("chained"))
        self.assertAlmostEqual(self.times("free")[0], 25_058, delta=1)

    def test_control_dependencies_count(self):
        self.assertEqual(self.times("ctrl"), self.times("data"))
        self.assert_times(self.times("ctrl"), 24_215, 1_279)

    def test_comm_group_names_a_group(self):
        self.assertEqual(self.times("comm_group"), self.times("pg_name"))
        self.assertEqual(self.result("run", "comm_group")["bytes"], 16 * 7 * MIB)

    def test_a_groups_file_may_define_group_zero(self):
        self.assertEqual(self.result("run", "group_zero", *TRANSLATED)["bytes"], 4 * MIB)

    def test_involved_dim_limits_a_collective(self):
        self.assertEqual(self.times("dim", *NETWORK), self.times("pg_name", *NETWORK))
        self.assertAlmostEqual(self.times("dim", *NETWORK)[0], 21_020, delta=1)
        self.assertIn("--network", self.refusal("dim"))

    def test_a_collective_has_a_phase_for_each_dimension(self):
        phased = self.times("reduce16", *NETWORK)
        self.assertEqual(phased, self.times("tiered16", *NETWORK))
        self.assertEqual(phased, self.times("allreduce", "--size", "16MiB", "--algorithm", "hierarchical", *NETWORK))
        self.assert_times(phased, 119_812, 1_749)

    def test_a_trace_must_fill_its_network_unless_it_is_one_job_of_several(self):
        self.assertIn("ranks 8 to 15", self.refusal("half", *NETWORK))
        jobs = self.write("jobs.json", '{"jobs": [{"workload": "half"}]}')
        self.assertEqual(self.result("run", jobs, *NETWORK)["gpus"], 8)

    def test_an_all_to_all_may_be_uneven(self):
        self.assertEqual(self.result("run", "uneven", *TRANSLATED)["bytes"], (1 + 2 + 3 + 2) * MIB * 3 // 4)

    def test_an_unknown_group_is_refused_with_those_that_there_are(self):
        message = self.refusal("unknown_group", "--comm-groups", "unknown_group/t.json", *TRANSLATED)
        self.assertIn("group '2' is not defined; unknown_group/t.json has only '1'", message)
        self.assertNotIn("--comm-groups", message)

    def test_the_element_size_scales_a_trace(self):
        self.assertEqual(self.result("run", "pg_name", "--element-size", 2)["bytes"], 2 * 16 * 7 * MIB)

    def test_a_name_that_means_both_a_generator_and_a_trace_is_refused(self):
        self.folder /= "shadow"
        self.assertIn("./allreduce or generator:allreduce", self.refusal("allreduce"))
        self.assertEqual(self.result("run", "./allreduce")["gpus"], 8)
        self.assertEqual(self.result("run", "generator:allreduce")["gpus"], 16)
        (self.folder / "alltoall").mkdir()
        self.assertEqual(self.result("run", "alltoall")["gpus"], 16)

    def test_a_network_file_may_end_its_lines_with_carriage_returns(self):
        network = self.result("config", "--network", CASES / "tables" / "cr.yml")["scale_out"]
        self.assertEqual((network["pod_gpus"], network["latency"]), (8, "2us"))


if __name__ == "__main__":
    run_tests()
