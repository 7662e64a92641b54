"""The generators, presets and files of jobs, through the command line."""

import gzip
import json

from program import ProgramTest, run_tests

KIB = 1 << 10
TRANSLATED = ("--set", "pod.gpus_per_node=1")


class Workloads(ProgramTest):
    def run_of(self, words, *more):
        return self.result("run", *words.split(), *TRANSLATED, *more)

    def test_options_reach_the_generators(self):
        token = 2 * 128
        for words, payload in {
            "allreduce --gpus 8 --size 64KiB --algorithm ring": 2 * 7 * 64 * KIB,
            "allgather --gpus 8 --size 64KiB --groups 0-3/4,6": (3 + 1) * 64 * KIB,
            "reducescatter --gpus 8 --size 64KiB --group-size 2 --group-stride 4": 4 * 64 * KIB,
            "broadcast --gpus 4 --size 64KiB --root 3": 3 * 64 * KIB,
            "broadcast --gpus 4 --size 64KiB --algorithm pool --cards 2 --chunks 2": (1 + 3) * 64 * KIB,
            # Every token picks all four experts, of which two are on the other GPU.
            "moe --gpus 2 --experts 4 --top-k 4 --hidden 128 --tokens 5 --layers 3 --steps 2 --dtype bf16": 3 * 2 * 2 * (2 * 5 * 2) * token,
            "moe --gpus 2 --experts 4 --top-k 4 --hidden 128 --tokens 5 --layers 1 --once-per gpu --phases dispatch": 2 * 5 * (128 + 4),
            "kv --gpus 3 --prefill-gpus 1 --model qwen3-235b --count 3 --tokens 33 --block-tokens 32 --layers 2": 3 * 2 * 64 * 2048,
            "shmem --gpus 4 --size 1KiB --count 5 --op get --in-flight 1": 4 * 5 * KIB,
            "random --gpus 4 --size 64B --count 10 --footprint 1MiB": 4 * 10 * 64,
        }.items():
            with self.subTest(words):
                self.assertEqual(self.run_of(words)["bytes"], payload)

    def test_options_that_move_no_other_bytes_change_the_result(self):
        layers = "moe --gpus 4 --tokens 8 --hidden 256"
        self.write("p.jsonl", '{"timestamp": 0, "input_length": 512, "output_length": 9, "hash_ids": [1]}\n'
                              '{"timestamp": 1, "input_length": 512, "output_length": 9, "hash_ids": [2]}\n')
        prompts = "kv --gpus 2 --prompts p.jsonl --layers 1 --footprint 160MiB"
        for words, changes in {
            layers: ["--buffers fresh", "--compute 1us", "--tflops 1", "--seed 2", "--routing skewed", "--layout tutel"],
            layers + " --routing skewed": ["--skew 2"],
            layers + " --layout tutel": ["--capacity 2"],
            prompts: ["--token-time 1us"],
            prompts + " --token-time 1us": ["--arrivals together"],
        }.items():
            usual = self.run_of(words)["time_ns"]
            for change in changes:
                self.assertNotEqual(self.run_of(f"{words} {change}")["time_ns"], usual, change)

    def test_a_matrix_may_be_gzipped(self):
        (self.folder / "m.csv.gz").write_bytes(gzip.compress(b"5,1KiB\n3,0\n"))
        self.assertEqual(self.run_of("alltoallv --matrix m.csv.gz")["bytes"], KIB + 3)

    def test_jobs_on_other_gpus_do_not_disturb_each_other(self):
        jobs = [{"workload": "alltoall", "on": "0-3", "size": "64KiB"}, {"name": "late", "workload": "allreduce", "on": "4-7", "size": "64KiB", "start": "1us"}]
        first, second = self.run_of(self.write("jobs.json", json.dumps({"jobs": jobs})))["sections"]
        self.assertEqual((first["name"], first["time_ns"]), ("job 0", self.run_of("alltoall --gpus 4 --size 64KiB")["time_ns"]))
        self.assertEqual((second["name"], second["time_ns"]), ("late", self.run_of("allreduce --gpus 4 --size 64KiB")["time_ns"]))

    def test_presets_and_options_are_axes(self):
        presets = [line.split()[0] for line in self.ratsim("config", "--presets").stdout.splitlines()]
        points = self.result("sweep", "allgather", "--size", "64KiB", "--vary", "preset=" + ",".join(presets), "--vary", "algorithm=all_pairs,ring")["points"]
        self.assertEqual(len(points), 2 * 14)
        for preset, point in zip(presets, points[1::2]):
            self.assertEqual(point["result"]["time_ns"], self.result("run", "allgather", "--size", "64KiB", "--algorithm", "ring", "--preset", preset)["time_ns"])

    def test_a_network_file_keeps_its_rate_and_its_size(self):
        network = self.write("n.yml", "topology: [Switch]\nnpus_count: [4]\nbandwidth: [1]\nlatency: [100]\n")
        self.assertEqual(self.result("config", "--network", network, "--set", "pod.stations=2")["fabric"]["link_bandwidth"], f"{4 << 30}b/s")
        self.assertIn("n.yml: has only 4", self.ratsim("run", "alltoall", "--gpus", 8, "--network", network, status=2).stderr)
        self.assertIn("whole GPU", self.ratsim("sweep", "--vary", "pod.stations=2,4", "--network", network, status=2).stderr)

    def test_groups_may_be_lists_in_a_job(self):
        job = {"workload": "allgather", "gpus": 8, "size": "64KiB", "start": 0, "options": {"groups": [[0, 1, 2, 3], [4, 6]]}}
        self.assertEqual(self.run_of(self.write("jobs.json", json.dumps({"jobs": [job]})))["bytes"], (3 + 1) * 64 * KIB)

    def test_a_job_of_nccl_cannot_be_placed_across_pods(self):
        job = {"workload": "allreduce", "size": "64KiB", "on": "6-9", "options": {"algorithm": "nccl"}}
        self.write("jobs.json", json.dumps({"jobs": [job]}))
        self.assertIn("GPUs 7 and 8", self.ratsim("run", "jobs.json", "--preset", "h100", status=2).stderr)
        self.ratsim("run", "jobs.json", "--preset", "gb200")

    def test_what_a_recording_is_taken_for_is_noted(self):
        done = self.ratsim("run", "moe", "--gpus", 2, "--tokens", 2, "--model", "mixtral-8x7b", "--routing", self.write("r.csv", "0,6\n1,2\n"))
        self.assertIn("8 experts, of which a token picks 2", done.stderr)

    def test_threads_and_short_cuts_change_no_byte_of_the_output(self):
        outputs = {self.ratsim("run", "alltoall", "--size", "2MiB", "--json", *flags).stdout
                   for flags in [["--threads", 1], ["--threads", 3], ["--no-short-cuts"]]}
        self.assertEqual(len(outputs), 1)

    def test_mistakes_are_named(self):
        self.write("t.csv", "src,dst,npa,bytes,tenant\n0,1,0,8,0\n0,1,0,8,1\n")
        self.write("two.json", '{"jobs": [{"workload": "t.csv"}]}')
        self.write("jobs.json", '{"jobs": [{"workload": "alltoall"}, {"workload": "moe", "gpu": 4}]}')
        for words, cause in {
            "alltoall --tokens 4": "tokens does not apply", "moe --size 1MiB": "size does not apply", "moe --model gpt": "deepseek-v3",
            "two.json": "several tenants", "allreduce --groups 6": "no group of two", "allreduce --group-stride 2": "needs group_size", "moe --gpus 72": "288",
            "alltoallv": "matrix", "allreduce --groups 0-3/3-5": "3", "alltoall --preset h200": "h100", "jobs.json": "jobs[1]",
        }.items():
            with self.subTest(words):
                self.assertIn(cause, self.ratsim("run", *words.split(), status=2).stderr)


if __name__ == "__main__":
    run_tests()
