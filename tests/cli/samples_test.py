"""Real plans, traces, fabrics and recordings, from the folder that RATSIM_TEST_DATA names."""

import csv
import io
import json
import re

from program import DATA, ProgramTest, needs_data, run_tests

MIB = 1 << 20
TRANSLATED = ("--set", "pod.gpus_per_node=1")
# Few and large requests, where only the bytes matter.
COARSE = (*TRANSLATED, "--set", "fabric.request_size=32KiB")


def varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte - 128 + 128 * varint(stream)


def protobuf_fields(message):
    stream = io.BytesIO(message)
    while stream.tell() < len(message):
        number, kind = divmod(varint(stream), 8)
        yield number, varint(stream) if kind == 0 else stream.read({1: 8, 5: 4}.get(kind) or varint(stream))


def chakra_nodes(trace):
    """Each message's type and attributes, read without ratsim."""
    stream = io.BytesIO(trace)
    while stream.tell() < len(trace):
        fields = list(protobuf_fields(stream.read(varint(stream))))
        attributes = [dict(protobuf_fields(value)) for number, value in fields if number == 10]
        yield dict(fields).get(3), {attribute[1].decode(): attribute[max(attribute)] for attribute in attributes}


@needs_data
class Samples(ProgramTest):
    def test_every_plan_moves_its_chunks(self):
        rows = re.findall(r"^\| `(v\d\S+\.json)` \| (\d+) \| (\d+) \| (\d+) \| (.*) \|", (DATA / "SOURCES.md").read_text(), re.MULTILINE)
        self.assertEqual(sorted(row[0] for row in rows), sorted(path.name for path in (DATA / "mscclpp-json").iterdir()))
        for name, gpus, written, read, operations in rows:
            with self.subTest(name):
                path = DATA / "mscclpp-json" / name
                if "glres" in operations:
                    # One GPU loads the sum of both buffers and stores it to both. Only the other's half counts as moved.
                    result = self.result("run", path, "--size", MIB, *TRANSLATED)
                    self.assertEqual(result["bytes"], 2 * MIB)
                    self.assertGreaterEqual(result["requests"], 4 * MIB // 256)
                    continue
                chunks = max(count for key, count in json.loads(path.read_text())["gpus"][0].items() if re.fullmatch("(in|out)put_?[cC]hunks", key))
                result = self.result("run", path, "--size", MIB, *TRANSLATED)
                self.assertEqual((result["gpus"], result["bytes"]), (int(gpus), (int(written) + int(read)) * MIB // chunks))
                self.assertGreaterEqual(256 * result["requests"], result["bytes"])

    def test_a_real_profile_moves_the_bytes_of_its_calls(self):
        path = DATA / "logs" / "kineto_nccl_rank0.json"
        calls = [event["args"] for event in json.loads(path.read_text())["traceEvents"] if event["cat"] == "kernel"]
        passes = {"allreduce": 2, "broadcast": 1}
        moved = sum(call["In msg nelems"] * {"Float": 4, "Long": 8}[call["dtype"]] * passes[call["Collective name"]] for call in calls)
        self.assertEqual(self.result("run", path, "--mirror", 2, *TRANSLATED)["bytes"], moved)

    def test_every_chakra_trace_moves_its_bytes_or_is_refused(self):
        # By each collective's definition, with a comm_size of 1 MiB.
        moved = {"all_to_all_8npus_1MB": 7 * MIB, "all_to_all_16npus_1MB": 15 * MIB, "all_gather_4npus_1MB": 4 * 3 * MIB,
                 "all_reduce_4npus_1MB": 2 * 3 * MIB, "reduce_scatter_4npus_1MB": 3 * MIB, "custom_ring_allreduce_8npus": 8 * 14 * 131_072}
        refused = {"legacy_2023": "2023", "pytorch_rank0": "missing ranks"}
        self.assertEqual({*moved, *refused, "gen_stage_moe_ep4_pp2"}, {path.name for path in (DATA / "chakra").iterdir() if path.is_dir()})
        for name, payload in moved.items():
            with self.subTest(name):
                result = self.result("run", DATA / "chakra" / name, *TRANSLATED)
                self.assertEqual((result["bytes"], 256 * result["requests"]), (payload, payload))
                if not name.startswith("custom"):
                    self.assertEqual(self.result("run", DATA / "chakra" / name, "--algorithm", "nccl", *COARSE)["bytes"], payload)
        for name, cause in refused.items():
            self.assertIn(cause, self.ratsim("run", DATA / "chakra" / name, status=2).stderr.replace(name, ""))

    def test_a_whole_step_moves_what_its_nodes_say(self):
        folder = DATA / "chakra" / "gen_stage_moe_ep4_pp2"
        groups = json.loads((folder / "moe.json").read_text())
        send, collective, all_gather = 5, 7, 2
        payload = 0
        for kind, attributes in (node for path in folder.glob("*.et") for node in chakra_nodes(path.read_bytes())):
            if kind == collective:
                ranks = len(groups[attributes["pg_name"].decode()])
                payload += attributes["comm_size"] * (ranks - 1) // (1 if attributes["comm_type"] == all_gather else ranks)
            payload += attributes["comm_size"] if kind == send else 0
        result = self.result("run", folder, *COARSE)
        self.assertEqual((result["gpus"], result["bytes"]), (8, payload))
        self.assertGreater(result["slowdown"], 1)

    def test_one_rank_is_mirrored(self):
        result = self.result("run", DATA / "chakra" / "pytorch_rank0" / "chakra.0.et.gz", "--mirror", 8, *COARSE)
        self.assertEqual(result["bytes"], 7 * 212_904 + 2 * 7 * 102_228_128)
        self.assertGreater(result["communication"]["added_ns"], 1000)

    def test_switches_and_rings_become_a_fabric(self):
        for name in ["HGX-H100-validated.yml", "hgx_h100_8gpu.yml"]:
            result = self.result("run", "alltoall", "--network", DATA / "astra-config" / name)
            self.assertEqual((result["gpus"], result["node_requests"]), (8, 0))
            # Four links, the local fabric three times and memory, then 7/8 MiB at 400 GiB/s and one more port.
            self.assertAlmostEqual(result["ideal_time_ns"], 4 * 936.25 + 3 * 120 + 150 + 7 / 8 / 1024 / 400 * 1e9, delta=150)
        for name, gpus in [("Ring_16npus.yml", 16), ("hgx_h100_32gpu.yml", 32)]:
            self.assertEqual(self.result("run", "alltoall", "--network", DATA / "astra-config" / name)["gpus"], gpus)

    def test_every_recording_routes_its_tokens(self):
        shapes = {"esft": (6, []), "olmoe": (8, []), "mixtral": (2, ["--top-k", 2])}
        for path in (DATA / "moe").iterdir():
            with self.subTest(path.name):
                top_k, options = shapes[path.name.split("_")[0]]
                options = ["--top-k", top_k] if path.suffix == ".json" else options
                result = self.result("run", "moe", "--routing", path, "--gpus", 8, "--layers", 1, "--phases", "combine", *options, *COARSE)
                # About an eighth of the picks stay on their GPU.
                self.assertAlmostEqual(result["bytes"] / (8 * 128 * top_k * 2 * 7168), 7 / 8, delta=0.03)

    def test_prompts_send_their_blocks(self):
        for path in (DATA / "llm-requests").iterdir():
            with self.subTest(path.name):
                lines = path.read_text().splitlines()
                tokens = [json.loads(line)["input_length"] for line in lines[:3]] if path.suffix == ".jsonl" else [int(row["ContextTokens"]) for row in csv.DictReader(lines[:4])]
                result = self.result("run", "kv", "--prompts", path, "--count", 3, "--layers", 1, "--prefixes", "sent", *COARSE)
                self.assertEqual([prompt["bytes"] for prompt in result["sections"]], [-(-count // 16) * 16 * 4096 for count in tokens])


if __name__ == "__main__":
    run_tests()
