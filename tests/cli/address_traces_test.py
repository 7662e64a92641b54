"""The address traces of other tools.

Each sample is drawn as a list of accesses, and then written in its tool's layout. The expected requests come from
that list and not from the bytes, so they share no parser with the program.
"""

import bz2
import csv
import gzip
import itertools
import json
import lzma
import random
import shutil
import struct
import subprocess
from collections import OrderedDict, namedtuple
from fractions import Fraction
from functools import lru_cache

from program import DATA, PROGRAM, ProgramTest, needs_data, run_tests

PAGE = 2 << 20
LINE = 128
ENTRIES = 8

Request = namedtuple("Request", "address op time_ns", defaults=[None])
Sample = namedtuple("Sample", "data requests")


def lru_misses(requests):
    table = OrderedDict()
    misses = 0
    for request in requests:
        page = request.address // PAGE
        misses += not table.pop(page, False)
        table[page] = True
        if len(table) > ENTRIES:
            table.popitem(last=False)
    return misses


def some_address(rng, start):
    """A few pages are hot, so that a small table both hits and misses."""
    return start + rng.randrange(rng.choice([5, 5, 24])) * PAGE + rng.randrange(PAGE // 16) * 16


def text(lines):
    return "".join(line + "\n" for line in lines).encode()


# Both GPU formats

HEAP = 0x7F3A40000000
LOW_WINDOW, HIGH_WINDOW = 0x7F3A6C000000, 0x7F3A6E000000
COPY = "LDGSTS.E.BYPASS.LTC128B.128"
GLOBAL = {
    "LDG.E": "load", "LDG.E.64.SYS": "load", "LDG.E.128.CONSTANT": "load", "LDG.E.U8": "load", COPY: "load",
    "STG.E": "store", "STG.E.128.STRONG.GPU": "store", "ATOMG.E.CAS.STRONG.GPU": "atomic",
    "RED.E.ADD.STRONG.GPU": "atomic", "REDG.E.ADD.F32.FTZ.RN.STRONG.GPU": "atomic",
}
GENERIC = {"LD.E.64": "load", "LD": "load", "ST.E": "store", "ATOM.E.ADD.STRONG.GPU": "atomic"}
NOT_GLOBAL = ["LDS.U.128", "LDSM.16.M88.4", "STS", "ATOMS.ADD", "LDL.64", "STL", "LDC", "SULD.D.BA.2D"]
# Some begin like a memory instruction or a register.
NOT_MEMORY = ["IMAD.MOV.U32", "LDGDEPBAR", "REDUX.SUM", "R2UR", "BAR.SYNC", "EXIT"]

# `lanes` maps each active lane to its address, and `op` is None if the instruction makes no request.
Instruction = namedtuple("Instruction", "opcode lanes op")


def some_lanes(rng):
    first = rng.randrange(32)
    return rng.choice([range(32), range(32), range(first, rng.randint(first + 1, 32)), [first],
                       sorted(rng.sample(range(32), rng.randint(2, 12)))])


def in_heap(rng, lanes):
    if rng.random() < 0.25:
        choices = [some_address(rng, HEAP) for _ in range(4)]
        return {lane: rng.choice(choices) for lane in lanes}
    base, stride = some_address(rng, HEAP), rng.choice([0, 16, 16, -16, 48, 256])
    return {lane: base + lane * stride for lane in lanes}


def in_window(lanes, base=0):
    return {lane: base + 0x200 + lane * 16 for lane in lanes}


def memory_instruction(rng):
    if rng.random() < 0.25:
        return Instruction(rng.choice(NOT_GLOBAL), in_window(some_lanes(rng)), None)
    opcode, op = rng.choice([*GLOBAL.items(), *GENERIC.items()])
    return Instruction(opcode, in_heap(rng, some_lanes(rng)), op)


def as_traced(instruction):
    """A tracer sees each memory operand, so a copy appears twice: first with its shared destination."""
    if instruction.opcode == COPY:
        return [Instruction(COPY, in_window(instruction.lanes), None), instruction]
    return [instruction]


def interleaved(rng, warps):
    """Warps run side by side, so others may come between the two lines of a copy."""
    queues = {warp: iter(instructions) for warp, instructions in warps.items()}
    turns = [warp for warp, instructions in warps.items() for _ in instructions]
    rng.shuffle(turns)
    return [(warp, next(queues[warp])) for warp in turns]


def coalesced(instructions):
    return [Request(line * LINE, instruction.op) for instruction in instructions if instruction.op
            for line in dict.fromkeys(address // LINE for address in instruction.lanes.values())]


# NVBit

CONTEXT = "MEMTRACE: CTX 0x000055d1c2a41f60"
BANNER = [
    "------------- NVBit (NVidia Binary Instrumentation Tool v1.7.1) Loaded --------------",
    "            NOBANNER = 0 - if set, does not print this banner",
    "-" * 100,
]
PROGRAM_OUTPUT = ["", "step 3, loss 0.25", "0x7f3a40000000", "npa,cycle", "CTA count: 4", "température 41 °C"]


def nvbit_line(instruction, launch=0, block=0, warp=0, old=False):
    start = "" if old else f"{CONTEXT} - grid_launch_id {launch} - "
    addresses = "".join(f"{instruction.lanes.get(lane, 0):#018x} " for lane in range(32))
    return f"{start}CTA {block},0,0 - warp {warp} - {instruction.opcode} - {addresses}"


@lru_cache
def nvbit(old=False, banner=True):
    rng = random.Random(1)
    lines, instructions = BANNER * banner + ["Reading 4096 rows"], []
    for launch in range(2):
        name = "void scale<float, 4>(float const*, float*, int)"
        shape = "grid size 2,1,1 - block size 96,1,1 - nregs 24 - shmem 1024 - cuda stream id 0"
        if old:
            lines.append(f"Kernel {name} - {shape}")
        else:
            lines.append(f"MEMTRACE: CTX 0x55d1c2a41f60, Inspecting CUfunction 0x55d1c3b07a10 name {name} "
                         "at address 0x7f3a7b2ff000")
            lines.append(f"{CONTEXT} - LAUNCH - Kernel pc 0x00007f3a7b2ff000 - Kernel name {name} - "
                         f"grid launch id {launch} - {shape}")
        warps = {warp: [line for _ in range(70) for line in as_traced(memory_instruction(rng))]
                 for warp in itertools.product(range(2), range(3))}
        for warp, instruction in interleaved(rng, warps):
            if rng.random() < 0.03:
                lines.append(rng.choice(PROGRAM_OUTPUT))
            lines.append(nvbit_line(instruction, launch, *warp, old=old))
            instructions.append(instruction)
    lines += ["PASSED"] if old else ["MEMTRACE: TERMINATING CONTEXT 0x55d1c2a41f60", "PASSED"]
    return Sample(text(lines), coalesced(instructions))


# Accel-Sim

def accel_sim_header(version, lineinfo=False, shared=LOW_WINDOW, local=HIGH_WINDOW):
    lines = [
        "-kernel name = _Z5scalePKfPfi", "-kernel id = 1", "-grid dim = (3,1,1)", "-block dim = (128,1,1)",
        "-shmem = 1024", "-nregs = 24", "-binary version = 80", "-cuda stream id = 0",
        f"-shmem base_addr = {shared:#018x}", f"-local mem base_addr = {local:#018x}",
        "-nvbit version = 1.5.5", f"-accelsim tracer version = {version}",
    ]
    # The tracer names the same columns in a raw file and a grouped one, though they differ.
    if version >= 4:
        lines.append(f"-enable lineinfo = {lineinfo:d}")
        first = "[line_num]"
    else:
        first = "threadblock_x threadblock_y threadblock_z warpid_tb"
    return lines + ["", f"#traces format = {first} PC mask dest_num [reg_dests] opcode src_num [reg_srcs] mem_width "
                    "[adrrescompress?] [mem_addresses]", ""]


def accel_sim_block(block, warps, extra=()):
    lines = ["", "#BEGIN_TB", "", f"thread block = {block},0,0", *extra]
    for warp, instructions in enumerate(warps):
        lines += ["", f"warp = {warp}", f"insts = {len(instructions)}", *instructions]
    return lines + ["", "#END_TB"]


def accel_sim_addresses(lanes, listed):
    addresses = list(lanes.values())
    deltas = [after - before for before, after in zip(addresses, addresses[1:])]
    if listed:
        return [0, *(f"{address:#018x}" for address in addresses)]
    if not lanes:
        return [1, "0x0", 0]
    if len(set(deltas)) == 1 and max(lanes) - min(lanes) == len(deltas):
        return [1, hex(addresses[0]), deltas[0]]
    return [2, hex(addresses[0]), *deltas]


def accel_sim_line(rng, instruction, before, immediate, listed):
    def registers(most):
        count = rng.randint(0, most)
        return [count, *(f"R{rng.randrange(256)}" for _ in range(count))]

    mask = sum(1 << lane for lane in instruction.lanes)
    fields = [*before, f"{rng.randrange(0x400) * 16:04x}", f"{mask:08x}"]
    fields += [*registers(1), instruction.opcode, *registers(3)]
    if instruction.opcode in NOT_MEMORY:
        fields.append(0)
    else:
        width = 16 if ".128" in instruction.opcode else 8 if ".64" in instruction.opcode else 4
        fields += [1 if ".U8" in instruction.opcode else width, *accel_sim_addresses(instruction.lanes, listed)]
    if immediate:
        fields.append(rng.choice([0, 0, 4096, -1]))
    return "".join(f"{field} " for field in fields)


def accel_sim_instruction(rng):
    kind = rng.random()
    if kind < 0.25:
        return Instruction(rng.choice(NOT_MEMORY), dict.fromkeys(some_lanes(rng), 0), None)
    if kind < 0.32:
        window = rng.choice([LOW_WINDOW, HIGH_WINDOW])
        return Instruction(rng.choice(list(GENERIC)), in_window(some_lanes(rng), window), None)
    if kind < 0.36:
        # An instruction is traced even if its predicate is false in every lane.
        return Instruction(rng.choice(list(GLOBAL)), {}, None)
    return memory_instruction(rng)


@lru_cache
def accel_sim(version=5, immediate=True, lineinfo=False, raw=False, listed=False, local_first=False):
    rng = random.Random(2)
    windows = (HIGH_WINDOW, LOW_WINDOW) if local_first else (LOW_WINDOW, HIGH_WINDOW)
    lines = accel_sim_header(version, lineinfo, *windows)
    warps = {warp: [accel_sim_instruction(rng) for _ in range(0 if warp == (1, 2) else 120)]
             for warp in itertools.product(range(3), range(4))}

    def line(block, warp, instruction):
        before = [block, 0, 0, warp] * (raw or version < 3) + [rng.randint(1, 2000)] * lineinfo
        return accel_sim_line(rng, instruction, before, immediate, listed)

    if raw:
        order = interleaved(rng, {warp: [traced for each in instructions for traced in as_traced(each)]
                                  for warp, instructions in warps.items()})
        lines += [line(*warp, instruction) for warp, instruction in order]
        return Sample(text(lines), coalesced(instruction for _, instruction in order))
    for block in range(3):
        lines += accel_sim_block(block, [[line(block, warp, each) for each in warps[block, warp]] for warp in range(4)])
    return Sample(text(lines), coalesced(itertools.chain(*warps.values())))


def one_warp(version, lines, extra=()):
    return text(accel_sim_header(version) + accel_sim_block(0, [lines], extra))


# ChampSim

@lru_cache
def champsim():
    rng = random.Random(3)
    records, requests = [], []
    for number in range(3000):
        # Any slot may be empty, and the stores come first in the record.
        stores, loads = ([some_address(rng, 0x7FFC10000000) + rng.randrange(16) if rng.random() < 0.2 else 0
                          for _ in range(slots)] for slots in (2, 4))
        branch = rng.random() < 0.2
        registers = [rng.randrange(64) for _ in range(6)]
        records.append(struct.pack("<Q8B6Q", 0x401000 + 4 * number, branch, branch and rng.random() < 0.5,
                                   *registers, *stores, *loads))
        requests += [Request(address, "load") for address in loads if address]
        requests += [Request(address, "store") for address in stores if address]
    return Sample(b"".join(records), requests)


# gem5

# The numbers of MemCmd in gem5 24. A probe below a cache sees the later ones, and hardly any plain read or write.
READS = [1, 11, 12, 13, 22, 24, 25, 26, 30]
WRITES = [4, 7, 8, 9, 16, 27, 32]
# Responses, evictions without data, upgrades, a fence and an invalidation.
OTHER_COMMANDS = [2, 3, 5, 6, 10, 17, 19, 23, 29, 38, 54]


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def sized(data):
    return varint(len(data)) + data


def message(*fields):
    return sized(b"".join(varint(tag << 3 | 2) + value if isinstance(value, bytes) else varint(tag << 3) + varint(value)
                          for tag, value in fields))


def gem5_header(frequency=10**12):
    requestors = [(4, message((1, key), (2, sized(b"system.cpu%d.data" % key)))) for key in range(40)]
    return b"gem5" + message((1, sized(b"system.monitor.trace")), (3, frequency), *requestors)


@lru_cache
def gem5(frequency=10**12, tick=0):
    rng = random.Random(4)
    parts, requests = [gem5_header(frequency)], []
    for number in range(3000):
        tick += rng.choice([0, 1, 333, 500, 12000])
        op, commands = rng.choice([("load", [1]), ("store", [4]), ("load", READS), ("store", WRITES),
                                   (None, OTHER_COMMANDS)])
        # Physical memory often begins at 0, so that is an address like any other.
        address = some_address(rng, 0) if number % 100 else 0
        optional = [(tag, rng.getrandbits(bits)) for tag, bits in [(5, 32), (6, 64), (7, 48)] if rng.random() < 0.6]
        parts.append(message((1, tick), (2, rng.choice(commands)), (3, address), (4, rng.choice([4, 8, 16])),
                             *optional))
        if op:
            requests.append(Request(address, op, Fraction(tick * 10**9, frequency)))
    return Sample(b"".join(parts), requests)


# libCacheSim

def oracle_record(time, name, size, next_access=-1):
    return struct.pack("<IQIq", time, name, size, next_access)


@lru_cache
def oracle_general():
    rng = random.Random(5)
    # Some names differ only in their upper half, and most are too large to be addresses.
    names = [0, 7, 7 + (1 << 32), (1 << 64) - 1] + [rng.getrandbits(64) for _ in range(200)]
    asked = [rng.choice(names[:rng.choice([6, 6, len(names)])]) for _ in range(3000)]
    records = []
    for number, name in enumerate(asked):
        later = asked[number + 1:]
        next_access = number + 2 + later.index(name) if name in later else -1
        records.append(oracle_record(number // 50, name, rng.choice([1, 4096, 5 * PAGE]), next_access))
    pages = list(dict.fromkeys(asked))
    return Sample(b"".join(records), [Request(pages.index(name) * PAGE, "load") for name in asked])


SAMPLES = {"nvbit": nvbit, "accel-sim": accel_sim, "champsim": champsim, "gem5": gem5, "oracle-general": oracle_general}
COMMANDS = [["replay"], ["policies"], ["convert", "out.csv", "--to", "text"]]


def plain():
    requests = champsim().requests
    return Sample(text(["npa,op"] + [f"{request.address:#x},{request.op}" for request in requests]), requests)


class AddressTraceTest(ProgramTest):
    def save(self, name, data):
        (self.folder / name).write_bytes(data)
        return name

    def output(self, *arguments, stdin=b""):
        done = subprocess.run([PROGRAM, *map(str, arguments)], cwd=self.folder, input=stdin, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.decode()

    def check_requests(self, expected, name, *options, stdin=b""):
        rows = csv.DictReader(self.output("convert", name, "-", "--to", "text", *options, stdin=stdin).splitlines())
        found = [Request(int(row["npa"], 0), row["op"], Fraction(row["time_ns"]) if "time_ns" in row else None)
                 for row in rows]
        self.assertNotIn("cycle", rows.fieldnames)
        # A diff of two long lists takes minutes, so this stops at the first difference.
        for number, (got, wanted) in enumerate(itertools.zip_longest(found, expected)):
            self.assertEqual(got, wanted, f"request {number}")

    def check(self, expected, name, *options, stdin=b""):
        self.check_requests(expected, name, *options, stdin=stdin)
        replayed = json.loads(self.output("replay", name, "--json", *options, stdin=stdin))
        self.assertEqual(replayed["requests"], len(expected))
        counted = json.loads(self.output("policies", name, "--entries", ENTRIES, "--json", *options, stdin=stdin))
        lru = next(result for result in counted["results"] if result["policy"] == "lru")
        self.assertEqual((lru["accesses"], lru["misses"]), (len(expected), lru_misses(expected)))

    def check_sample(self, sample, name, *options):
        self.check(sample.requests, self.save(name, sample.data), *options)

    def check_refused(self, data, *options, place=""):
        self.save("faulty", data)
        for command, *rest in COMMANDS:
            error = self.ratsim(command, "faulty", *rest, *options, status=2).stderr
            self.assertRegex(error, "faulty" + place)

    def check_bad_line(self, data, line):
        number = data.split(b"\n").index(line.encode()) + 1
        self.check_refused(data, place=rf"(:|.*line ){number}\b")

    def check_bad_record(self, data, form, good):
        """The number may count from 0 or from 1."""
        self.check_refused(data, "--format", form, place=rf".*(record|packet|instruction) ({good}|{good + 1})\b")


class Nvbit(AddressTraceTest):
    GOOD = nvbit_line(Instruction("LDG.E", in_window(range(32), HEAP), "load"))

    def test_it_is_known_by_its_content(self):
        for banner in [True, False]:
            with self.subTest(banner=banner):
                self.check_sample(nvbit(banner=banner), "run.log")

    def test_the_layout_of_early_releases(self):
        self.check_sample(nvbit(old=True), "run.log")

    def test_lanes_merge_in_the_order_of_their_first(self):
        lanes = {1: HEAP + 0x1F0, 2: HEAP + 0x7C, 9: HEAP + 0x180, 30: HEAP + 0x80, 31: HEAP}
        line = nvbit_line(Instruction("STG.E", lanes, "store"))
        expected = [Request(HEAP + offset, "store") for offset in [0x180, 0, 0x80]]
        self.check_sample(Sample(text([line, line]), expected * 2), "run.log")

    def test_a_line_may_follow_output_that_has_no_line_ending(self):
        expected = [Request(HEAP + offset, "load") for offset in range(0x200, 0x400, LINE)]
        self.check_sample(Sample(text([*BANNER, self.GOOD, "Working..." + self.GOOD]), expected * 2), "run.log")

    def test_a_malformed_line_is_refused(self):
        for line in [self.GOOD[:-19], self.GOOD.replace("0210 ", "02z0 "), self.GOOD[:self.GOOD.index("LDG")]]:
            with self.subTest(line=line):
                self.check_bad_line(text([*BANNER, self.GOOD, line, self.GOOD]), line)

    def test_a_cut_within_the_last_address_is_refused(self):
        self.check_bad_line(text([*BANNER, self.GOOD]) + self.GOOD[:-4].encode(), self.GOOD[:-4])


class AccelSim(AddressTraceTest):
    GOOD = "0010 00000003 1 R2 LDG.E 1 R4 4 1 0x7f3a40000000 4 "

    def test_each_version_with_and_without_the_immediate(self):
        for version, immediate in [(1.2, False), (3, False), (4, False), (4, True), (5, True)]:
            with self.subTest(version=version, immediate=immediate):
                self.check_sample(accel_sim(version, immediate), "kernel")

    def test_source_line_numbers(self):
        self.check_sample(accel_sim(lineinfo=True), "kernel-1.traceg")

    def test_addresses_that_are_listed_in_full(self):
        self.check_sample(accel_sim(listed=True), "kernel-1.traceg")

    def test_the_local_window_may_lie_below_the_shared_one(self):
        self.check_sample(accel_sim(local_first=True), "kernel-1.traceg")

    def test_a_raw_trace(self):
        for sample in [accel_sim(3, False, raw=True), accel_sim(raw=True), accel_sim(raw=True, lineinfo=True)]:
            self.check_sample(sample, "kernel")

    def test_strides_and_deltas_go_from_one_active_lane_to_the_next(self):
        data = one_warp(5, ["0010 00000070 1 R2 LDG.E 1 R4 4 1 0x7f3a40001000 -128 0 ",
                            "0020 80000101 0 STG.E 2 R4 R2 4 2 0x7f3a40002004 8589934592 -256 4096 ",
                            "0030 00010000 0 RED.E.ADD 2 R4 R2 4 2 0x7f3a40003008 4096 "])
        expected = [Request(HEAP + offset, "load") for offset in [0x1000, 0xF80, 0xF00]]
        expected += [Request(HEAP + offset, "store") for offset in [0x2000, 0x200002000, 0x200001F00]]
        self.check_sample(Sample(data, expected + [Request(HEAP + 0x3000, "atomic")]), "kernel-1.traceg")

    def test_a_malformed_line_is_refused(self):
        for line in [
            "0020 00000007 1 R2 LDG.E 1 R4 4 0 0x00007f3a40000000 0x00007f3a40000004 ",
            "0020 00000007 1 R2 LDG.E 1 R4 4 1 0x7f3a40000000 ",
            "0020 00000015 1 R2 LDG.E 1 R4 4 2 0x7f3a40000000 8 ",
            "0020 00000007 1 R2 LDG.E 1 R4 4 9 0x7f3a40000000 4 ",
            "0020 00000007 1 R2 LDG.E 1 R4 4 1 0x7f3a4000z000 4 ",
            "0020 0000000z 1 R2 LDG.E 1 R4 4 1 0x7f3a40000000 4 ",
            "0020 00000007 1 R2 LDG.E 1 ",
        ]:
            with self.subTest(line=line):
                self.check_bad_line(one_warp(3, [self.GOOD, line, self.GOOD]), line)

    def test_a_file_that_ends_within_a_block_is_refused(self):
        data = one_warp(3, [self.GOOD] * 3)
        self.check_refused(data[:data.rindex(self.GOOD.encode())])


class ChampSim(AddressTraceTest):
    def test_it_is_known_by_its_name(self):
        for name in ["605.mcf_s-665B.champsimtrace", "ls.ChampSim"]:
            self.check_sample(champsim(), name)

    def test_a_cut_off_record_is_refused(self):
        for left in [1, 63]:
            self.check_bad_record(champsim().data[:700 * 64 + left], "champsim", 700)


class Gem5(AddressTraceTest):
    def test_it_is_known_by_its_content(self):
        self.check_sample(gem5(), "monitor")

    def test_the_header_gives_the_length_of_a_tick(self):
        for frequency in [10**9, 4 * 10**10]:
            self.check_sample(gem5(frequency), "monitor.trc")

    def test_late_ticks_keep_their_picoseconds(self):
        # A run from a checkpoint starts at such a tick, whose product with 10^9 does not fit 64 bits.
        self.check_sample(gem5(tick=5 * 10**12 + 1), "monitor.trc")

    @needs_data
    def test_the_sample_from_gem5(self):
        expected = [Request(0x1234567, "load", 1), Request(0xBEEF, "store", 4)]
        self.check(expected, DATA / "address-traces" / "gem5_tgen-simple-mem.trc")

    def test_a_faulty_packet_is_refused(self):
        packet = message((1, 1000), (2, 1), (3, 0x80001000), (4, 64))
        no_address = message((1, 1000), (2, 1), (4, 64))
        for fault in [packet[:1], packet[:-1], b"\x80", no_address + packet, sized(b"\x08" + b"\xff" * 11) + packet]:
            with self.subTest(fault=fault):
                self.check_bad_record(gem5_header() + packet * 700 + fault, "gem5", 700)

    def test_a_faulty_header_is_refused(self):
        self.check_refused(gem5_header()[:-5])
        self.check_refused(gem5_header(0) + message((1, 1000), (2, 1), (3, 0), (4, 64)))


class OracleGeneral(AddressTraceTest):
    def test_it_is_known_by_its_name(self):
        for name in ["w01.oracleGeneral.bin", "cluster.oraclegeneral"]:
            self.check_sample(oracle_general(), name)

    def test_an_object_is_one_page_of_any_size(self):
        data, requests = oracle_general()
        for size in ["4KiB", "1GiB"]:
            counted = self.result("policies", self.save("t.oracleGeneral", data), "--entries", ENTRIES,
                                  "--set", f"mmu.page_size={size}")
            lru = next(result for result in counted["results"] if result["policy"] == "lru")
            self.assertEqual((lru["compulsory"], lru["misses"]), (len(set(requests)), lru_misses(requests)))

    def test_a_cut_off_record_is_refused(self):
        for left in [1, 23]:
            self.check_bad_record(oracle_general().data[:700 * 24 + left], "oracle-general", 700)


class Quirks(AddressTraceTest):
    """What real files hold beyond their format's plain description."""

    def test_objects_of_size_0_are_left_out_as_libcachesim_leaves_them_out(self):
        data = b"".join(oracle_record(0, name, size) for name, size in [(5, 0), (6, 100), (5, 100), (6, 0)])
        self.check_sample(Sample(data, [Request(0, "load"), Request(PAGE, "load")]), "t.oracleGeneral")

    def test_accel_sim_kernels_may_follow_one_another(self):
        first, second = accel_sim(lineinfo=True), accel_sim(3, False)
        self.check_sample(Sample(first.data + second.data, first.requests + second.requests), "all.traceg")

    def test_a_list_of_kernels_is_read_from_its_own_folder(self):
        first, second = accel_sim(lineinfo=True), accel_sim(3, False)
        (self.folder / "traces").mkdir()
        self.save("traces/kernel-1.traceg", first.data)
        self.save("traces/kernel-2.traceg.xz", lzma.compress(second.data))
        listed = b"MemcpyHtoD,0x00007efe7b500000,2052\nkernel-1.traceg\nkernel-2.traceg.xz\n"
        self.check_sample(Sample(listed, first.requests + second.requests), "traces/kernelslist.g")
        for command in [("replay", "--requests"), ("policies", "--report"), ("convert", "--to", "text")]:
            self.ratsim(command[0], "traces/kernelslist.g", *command[1:], "traces/kernel-1.traceg", status=2)
        self.assertEqual((self.folder / "traces/kernel-1.traceg").read_bytes(), first.data)
        self.check_refused(b"MemcpyHtoD,0x0,8\nkernel-3.traceg\n", place=":2: kernel-3.traceg: cannot be opened")

    def test_cloudsuite_s_records_are_longer_and_must_be_named(self):
        data = bz2.compress(struct.pack("<Q16x4Q4Q8x", 0x400000, 0, 0, 0, 0x1000, 0x2000, 0, 0, 0x3000) * 2)
        requests = [Request(0x2000, "load"), Request(0x3000, "load"), Request(0x1000, "store")] * 2
        self.check_sample(Sample(data, requests), "t", "--format", "champsim-cloudsuite")
        self.check_refused(data, "--format", "champsim", place=".*champsim-cloudsuite")

    def test_bzip2_may_have_several_streams_but_no_damaged_one(self):
        packed = bz2.compress(b"0x0\n")
        self.assertEqual(self.result("replay", self.save("t", packed * 2))["requests"], 2)
        for rest in [b"X" + packed[1:], packed[:8]]:
            self.check_refused(packed + rest, place=": the compressed data is cut off or damaged")

    def test_a_binary_trace_that_nothing_marks_asks_for_its_format(self):
        self.check_refused(champsim().data, place=".*--format")

    def test_a_table_that_is_named_after_a_tool_is_still_a_table(self):
        self.assertEqual(self.result("replay", self.write("champsim.csv", "gem5,npa\n1,0x0\n"))["requests"], 1)

    def test_accel_sim_traces_of_version_6(self):
        lines = ["0010 ffffffff 1 UR4 ULDC.64 0 0 0 0 NoVal ",
                 "0020 ffffffff 1 R24 HGMMA.64x128x16.F32 2 UR4 R24 1 0 0 0 NoVal ",
                 "0030 00000005 2 R2 R3 LDG.E.64 2 UR4 R4 8 2 0x7f3a40000000 128 0 0 NoVal "]
        data = one_warp(6, lines, ["cluster id = 0,0,0", "cluster cta = 0,0,0", "cluster rank = 0"])
        self.check_sample(Sample(data, [Request(HEAP, "load"), Request(HEAP + LINE, "load")]), "kernel-1.traceg")

    def test_early_accel_sim_traces_list_lanes_that_their_mask_leaves_out(self):
        # Until November 2020, the tracer also wrote whatever a lane with a false predicate held.
        lanes = {**dict.fromkeys(range(32), 0x400000008), 3: HEAP, 16: HEAP + PAGE}
        addresses = " ".join(map(str, accel_sim_addresses(lanes, listed=False)))
        data = one_warp(3, [f"0090 00010008 1 R2 LDG.E.SYS 1 R4 4 {addresses} "])
        self.check_sample(Sample(data, [Request(HEAP, "load"), Request(HEAP + PAGE, "load")]), "kernel-1.traceg")


class EveryFormat(AddressTraceTest):
    def test_the_option_names_the_format_of_a_file_or_a_pipe(self):
        for form, make in SAMPLES.items():
            with self.subTest(form):
                self.check_sample(make(), "trace", "--format", form)
                self.check(make().requests, "-", "--format", form, stdin=make().data)

    def test_the_option_wins_over_the_name(self):
        self.check_sample(oracle_general(), "from-champsim.bin", "--format", "oracle-general")

    def test_the_binary_form_keeps_the_requests(self):
        for form, make in SAMPLES.items():
            with self.subTest(form):
                self.output("convert", "-", "t.bin", "--to", "binary", "--format", form, stdin=make().data)
                self.check_requests(make().requests, "t.bin")

    def test_an_unknown_format_is_refused(self):
        self.assertIn("pin", self.ratsim("replay", "-", "--format", "pin", stdin="0x1000\n", status=2).stderr)

    def test_the_wrong_format_is_refused(self):
        # Two formats have no header, so only a length that is not whole records is sure to show the mistake.
        for form in SAMPLES:
            with self.subTest(form):
                self.check_refused(b"npa\n" + b"0x1000\n" * 41, "--format", form)
        for form, other in itertools.permutations(["nvbit", "accel-sim", "gem5"], 2):
            with self.subTest(form=form, other=other):
                self.check_refused(SAMPLES[other]().data, "--format", form)


class Compression(AddressTraceTest):
    def check_packed(self, pack, suffix):
        for name, sample, options in [
            ("run.log", nvbit(), []),
            ("kernel-1.traceg", accel_sim(), []),
            ("mcf.champsimtrace", champsim(), ["--format", "champsim"]),
            ("monitor.trc", gem5(), []),
            ("w01.oracleGeneral.bin", oracle_general(), ["--format", "oracle-general"]),
            ("plain.csv", plain(), []),
        ]:
            with self.subTest(name):
                whole = pack(sample.data)
                self.check(sample.requests, self.save(name + suffix, whole))
                # Parallel compressors write several streams, which may end within a record.
                parts = pack(sample.data[:1001]) + pack(sample.data[1001:])
                self.check_requests(sample.requests, "-", *options, stdin=parts)
                for kept in [len(whole) // 2, len(whole) - 1]:
                    self.check_refused(whole[:kept], *options)

    def test_gzip(self):
        self.check_packed(gzip.compress, ".gz")

    def test_xz(self):
        self.check_packed(lambda data: lzma.compress(data, preset=1), ".xz")

    def test_zstd(self):
        if not shutil.which("zstd"):
            self.skipTest("there is no zstd program")
        self.check_packed(lambda data: subprocess.check_output(["zstd", "-c"], input=data), ".zst")


class AddressFilter(AddressTraceTest):
    def test_it_keeps_the_first_address_and_not_the_end(self):
        cases = [(make(), ["--format", form]) for form, make in SAMPLES.items()] + [(plain(), [])]
        for sample, options in cases:
            addresses = sorted({request.address for request in sample.requests})
            first, end = addresses[len(addresses) // 10], addresses[-len(addresses) // 10]
            kept = [request for request in sample.requests if first <= request.address < end]
            with self.subTest(options=options):
                self.check(kept, self.save("trace", sample.data), *options, "--addresses", f"{first:#x}..{end:#x}")
                self.check_requests(kept, "trace", *options, "--addresses", f"{first}..{end}")

    def test_it_applies_to_a_binary_trace(self):
        self.ratsim("convert", "-", "t.bin", "--to", "binary", stdin="npa,op\n0x10,load\n0x20,store\n0x30,load\n")
        self.check([Request(0x20, "store")], "t.bin", "--addresses", "0x11..0x30")

    def test_a_range_that_keeps_nothing_is_refused(self):
        for form, make in SAMPLES.items():
            for command, *rest in COMMANDS:
                with self.subTest(form=form, command=command):
                    done = self.ratsim(command, self.save("trace", make().data), *rest, "--format", form,
                                       "--addresses", "0x100000000000..0x100000001000", status=2)
                    self.assertRegex(done.stderr, "--addresses|0x100000000000")

    def test_a_malformed_range_is_refused(self):
        for value in ["0x1000", "0x2000..0x1000", "0x1000..0x1000", "low..high", "0..0x10000000000000000"]:
            with self.subTest(value):
                self.ratsim("replay", "-", "--addresses", value, stdin="0x1000\n", status=2)


if __name__ == "__main__":
    run_tests()
