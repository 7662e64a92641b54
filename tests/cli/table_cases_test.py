"""Tables and recordings as people have them, each with its right value."""

from program import CASES, DATA, ProgramTest, needs_data, run_tests

TABLES = CASES / "tables"
RECORDINGS = CASES / "recordings"
MIB = 1 << 20
REMOTE = ["--set", "pod.gpus_per_node=1"]
KV = ["run", "kv", "--gpus", 2, "--layers", 1, *REMOTE, "--prompts"]
MOE = ["run", "moe", "--gpus", 2, "--layers", 1, "--phases", "dispatch", "--dtype", "bf16", "--hidden", 128,
       "--tokens", 4, *REMOTE, "--routing"]
# A token of Llama 3 70B in one layer, and a token of the MoE above.
KV_TOKEN = 4096
MOE_TOKEN = 256


class CaseTest(ProgramTest):
    def refusal(self, *arguments):
        return self.ratsim(*arguments, status=2).stderr


class Tables(CaseTest):
    def test_totals_are_no_gpu(self):
        result = self.result("run", "alltoallv", "--matrix", TABLES / "matrix_totals.csv")
        self.assertEqual((result["gpus"], result["bytes"]), (4, 12 * MIB))

    def test_labels_in_text_order_keep_the_traffic_in_its_nodes(self):
        result = self.result("run", "alltoallv", "--matrix", TABLES / "matrix_text_order.csv")
        self.assertEqual((result["gpus"], result["slowdown"], result["walks"]), (16, 1, 0))

    def test_dest_is_the_destination(self):
        self.assertEqual(self.result("replay", TABLES / "dest.csv")["mmus"], 2)

    def test_a_time_in_microseconds_delays_its_transfer(self):
        in_ns = self.write("ns.csv", "src,dst,npa,bytes,time_ns\n0,4,0,4096,0\n0,4,0,4096,50000\n")
        time = self.result("run", TABLES / "time_us.csv")["time_ns"]
        self.assertEqual(time, self.result("run", in_ns)["time_ns"])
        self.assertGreater(time, 50000)

    def test_a_transfer_is_not_one_access(self):
        for command in ["policies", "replay"]:
            self.assertRegex(self.refusal(command, TABLES / "transfers.csv"), r"transfers.csv:2: .*'ratsim run'")

    def test_an_id_that_looks_like_a_comment_is_refused(self):
        self.assertIn("hash_id.csv:2: the line may be a comment or a row", self.refusal("run", TABLES / "hash_id.csv"))

    def test_a_mark_of_thousands_is_ambiguous(self):
        self.assertIn(":4: time_ns: '12.000' is ambiguous", self.refusal("replay", TABLES / "thousands.csv"))

    def test_numbers_above_the_header_are_no_titles(self):
        self.assertIn("rows_above_header.csv:1: ", self.refusal("replay", TABLES / "rows_above_header.csv"))

    def test_a_short_row_is_blamed_itself(self):
        self.assertIn("ragged.trace:2: the row has 2 fields", self.refusal("replay", TABLES / "ragged.trace"))

    def test_the_layout_of_dramsim3_needs_no_flag(self):
        result = self.result("replay", TABLES / "addr_op_cycle.trace")
        self.assertEqual((result["requests"], result["walks"]), (2, 2))

    @needs_data
    def test_the_example_of_dramsim3(self):
        path = DATA / "address-traces" / "dramsim3_example_head.trace"
        self.ratsim("replay", path, "--requests", "r.csv")
        ops = {"READ": "load", "WRITE": "store"}
        lines = map(str.split, path.read_text().splitlines())
        self.assertEqual([(int(row["npa"], 16), row["op"], row["arrival"]) for row in self.rows("r.csv")],
                         [(int(address, 16), ops[op], cycle) for address, op, cycle in lines])


class Columns(CaseTest):
    def test_every_command_that_reads_a_trace_takes_them(self):
        bare = [self.write("bare.txt", "7 x 4096\n9 y 0x200000\n"), "--columns", "cycle,skip,npa"]
        text = "cycle,npa\n7,0x1000\n9,0x200000\n"
        self.assertEqual(self.ratsim("convert", *bare, "-", "--to", "text").stdout, text)
        for command in ["replay", "policies"]:
            self.assertEqual(self.result(command, *bare), self.result(command, "-", stdin=text))

    def test_a_transfer_table_takes_them(self):
        table = self.write("w.txt", "0 4 0x0 3\n")
        self.assertIn("--columns", self.refusal("run", table))
        self.assertEqual(self.result("run", table, "--columns", "src,dst,npa,size_kib")["bytes"], 3072)
        self.assertIn("does not apply", self.refusal("run", "alltoall", "--columns", "npa"))


class BareList(CaseTest):
    def test_it_never_queues_in_either_format(self):
        self.write("t.txt", "0x0\n0x200000\n")
        self.ratsim("convert", "t.txt", "t.bin", "--to", "binary")
        for name in ["t.txt", "t.bin"]:
            self.ratsim("replay", name, "--set", "l1.mshrs=1", "--requests", "r.csv")
            # The second waits for the only MSHR, and then needs one read of the four.
            self.assertEqual([(row["arrival"], row["input_queue"], row["latency"]) for row in self.rows("r.csv")],
                             [("0", "0", "1280"), ("1280", "0", "470")])


class Recordings(CaseTest):
    def test_qwen_bailian_has_short_hashes_and_seconds(self):
        result = self.result(*KV, RECORDINGS / "short_hashes.jsonl")
        self.assertEqual(result["bytes"], (1024 + 1024 - 2 * 16) * KV_TOKEN)
        self.assertAlmostEqual(result["time_ns"], 2.5e9, delta=1e6)

    def test_burstgpt(self):
        result = self.result(*KV, RECORDINGS / "burst.csv")
        self.assertEqual(result["bytes"], (32 + 64) * KV_TOKEN)
        self.assertAlmostEqual(result["time_ns"], 6e9, delta=1e6)

    def test_prompts_that_arrive_together_need_no_time(self):
        result = self.result(*KV, RECORDINGS / "no_time.jsonl", "--arrivals", "together")
        self.assertEqual(result["bytes"], (32 + 64) * KV_TOKEN)

    def test_options_give_what_a_file_does_not_show(self):
        log = self.write("p.csv", "timestamp,isl,osl,hash_ids\n0,96,9,1 2\n3,96,9,1 3\n")
        result = self.result(*KV, log, "--time-unit", "ms", "--hash-tokens", 48)
        self.assertEqual(result["bytes"], (96 + 48) * KV_TOKEN)
        self.assertAlmostEqual(result["time_ns"], 3e6, delta=1e5)

    def test_sglang_has_no_rows_for_unused_experts(self):
        # Every token picks experts 2 and 3, which are on GPU 1 of 2 if there are four, and on GPU 0 if eight.
        for shape in [["--experts", 4, "--top-k", 2], ["--model", "mixtral-8x7b"]]:
            self.assertEqual(self.result(*MOE, RECORDINGS / "sglang.csv", *shape)["bytes"], 4 * 2 * MOE_TOKEN)

    def test_padding_ids_send_nothing(self):
        self.assertEqual(self.result(*MOE, RECORDINGS / "padded_ids.txt")["bytes"], (3 + 2) * MOE_TOKEN)


if __name__ == "__main__":
    run_tests()
