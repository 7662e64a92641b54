"""What a host may expect of the headers. Arguments: the compiler, and include folders apart by colons."""

import re
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

COMPILER = sys.argv[1]
INCLUDE = Path(__file__).resolve().parents[2] / "include"
FOLDERS = sorted({folder for folder in sys.argv[2].split(":") if Path(folder).is_absolute()} - {"/usr/include", str(INCLUDE)})
FLAGS = ["-std=c++20", "-Wall", "-Wextra", "-Wconversion", "-Werror", f"-I{INCLUDE}", *(f"-isystem{folder}" for folder in FOLDERS)]
HEADERS = sorted(str(path.relative_to(INCLUDE)) for path in INCLUDE.rglob("*.hpp"))
LAYERS = ["core", "table", "mmu", "fabric", "workload", "sim", "analytic", "io", "report", "study", "adapter", "cli"]
if "RATSIM_SYSTEMC_INCLUDE_DIR-NOTFOUND" in sys.argv[2]:
    HEADERS = [header for header in HEADERS if "systemc" not in header and "tlm_" not in header]


def includes_in(header):
    return re.findall(r'^#include "(.*)"', (INCLUDE / header).read_text(), re.MULTILINE)


@cache
def included_by(header):
    """With ratsim::compiled, under which no header includes its definitions."""
    direct = [inner for inner in includes_in(header) if not inner.endswith("-inl.hpp")]
    return set(direct).union(*map(included_by, direct))


def chains():
    """As few lists as can be, in which each header includes all before it, and so gains nothing from them."""
    following = {}

    def link(header, tried):
        for inner in sorted(included_by(header) - tried):
            tried.add(inner)
            if inner not in following or link(following[inner], tried):
                following[inner] = header
                return True
        return False

    for start in [header for header in HEADERS if not link(header, set())]:
        chain = [start]
        while chain[-1] in following:
            chain.append(following[chain[-1]])
        yield chain


class Manners(unittest.TestCase):
    def compile(self, headers, *flags):
        source = "".join(f"#include <{header}>\n" for header in headers)
        done = subprocess.run([COMPILER, *FLAGS, *flags, "-xc++", "-"], input=source, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr[:3000])
        return done.stdout

    def check_names(self, files):
        """Stops at the end of the text, before templates are instantiated, which takes most of the time."""
        source = "".join(f"#include <{file}>\n" for file in files) + 'static_assert(false, "all is declared");'
        done = subprocess.run([COMPILER, *FLAGS, "-DRATSIM_COMPILED", "-fsyntax-only", "-Wfatal-errors", "-xc++", "-"], input=source, capture_output=True, text=True)
        self.assertRegex(done.stderr, r"\A<stdin>.*error.*all is declared", files)

    def test_each_header_compiles_alone(self):
        all_chains = list(chains())
        self.assertEqual(sorted(header for chain in all_chains for header in chain), HEADERS)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(self.check_names, all_chains))

    def test_two_units_that_include_everything_link_without_a_warning(self):
        with tempfile.TemporaryDirectory() as folder:
            self.compile(HEADERS, "-c", "-o", f"{folder}/unit.o")
            # A partial link needs none of the libraries, and still finds what is defined twice.
            done = subprocess.run([COMPILER, "-r", "unit.o", "unit.o", "-o", "both.o"], cwd=folder, capture_output=True, text=True)
            self.assertEqual(done.returncode, 0, done.stderr[:3000])

    def test_no_macro_leaks(self):
        self.assertEqual([header for header in HEADERS if re.search(r"^\s*#\s*(define|undef)", (INCLUDE / header).read_text(), re.MULTILINE)],
                         ["ratsim/core/linkage.hpp"])

    def test_definitions_include_nothing_that_includes_their_header(self):
        """Such a cycle would break header-only use only for those who enter it at the wrong header."""
        graph = {}
        for header in [header for header in HEADERS if "/cli/" not in header]:
            own = header.replace("-inl.hpp", ".hpp")
            graph.setdefault(own, set()).update(inner for inner in includes_in(header) if inner.replace("-inl.hpp", ".hpp") != own)
        self.assertLessEqual(set(graph), set(TopologicalSorter(graph).static_order()))

    def test_a_folder_includes_only_those_above_it(self):
        # Mechanisms are written against the concepts of mmu/, and the stock MMU is made of mechanisms.
        layer = {header: LAYERS.index(header.split("/")[1].replace("mechanism", "mmu")) for header in HEADERS if header.count("/") > 1}
        self.assertEqual([(header, inner) for header in layer for inner in included_by(header) if layer.get(inner, 0) > layer[header]], [])

    def test_the_umbrella_has_every_header_that_needs_no_optional_library(self):
        reached = self.compile(["ratsim/ratsim.hpp"], "-M")
        left_out = {header[7:-4] for header in HEADERS if header not in reached and not re.search("/(detail|cli)/", header)}
        declared = included_by("ratsim/ratsim.hpp") | {"ratsim/ratsim.hpp"}
        self.assertEqual([header for header in HEADERS if header in reached and header not in declared
                          and header.count("/") == 2 and not header.endswith("-inl.hpp")], [])
        self.assertEqual(left_out - {"adapter/systemc"}, {"io/astra_yaml", "io/chakra_et", "io/gzip", "io/msccl_xml", "io/open_workload",
                                                          "io/packed_stream", "io/trace_file", "io/unpacked_stream", "io/formats/chakra", "io/formats/msccl"})

    def test_the_engine_needs_no_json_and_the_umbrella_no_optional_library(self):
        self.assertNotIn("nlohmann", self.compile([header for header in HEADERS if re.match("ratsim/(mmu|sim)/", header)], "-M"))
        self.assertNotRegex(self.compile(["ratsim/ratsim.hpp"], "-M"), r"pugixml|protozero|zlib\.h|yaml-cpp|archive\.h|sysc/")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
