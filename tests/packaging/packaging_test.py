"""Builds a user's project in each supported way. Arguments: cmake, the source folder, the build folder."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CMAKE, SOURCE, BUILD = sys.argv[1:4]


class Packaging(unittest.TestCase):
    def call(self, *command):
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_each_way_works_and_builds_nothing_of_ours(self):
        with tempfile.TemporaryDirectory() as name:
            prefix = Path(name) / "prefix"
            self.call(CMAKE, "--install", BUILD, "--prefix", prefix)
            self.assertIn("ratsim 0.", self.call(prefix / "bin" / "ratsim", "--version"))
            for how in ["find_package", "add_subdirectory", "FetchContent"]:
                with self.subTest(how):
                    folder = Path(name) / how
                    self.call(CMAKE, "-S", Path(__file__).parent / "consumer", "-B", folder, f"-DHOW={how}",
                              f"-DRATSIM_SOURCE={SOURCE}", f"-DCMAKE_PREFIX_PATH={prefix}")
                    self.call(CMAKE, "--build", folder)
                    self.assertIn("walk after 1280 cycles", self.call(folder / "consumer"))
                    self.assertEqual([path.name for path in folder.rglob("*.cpp.o")], ["host_loop.cpp.o"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
