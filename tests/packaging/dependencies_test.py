"""Plain CMake with a dependency missing. Arguments: the source folder, then each CMake to try.

Local stand-ins take the place of the pinned releases. Like those, they ask for a CMake that version 4 refuses,
and export their targets only when told to.
"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE, *CMAKES = sys.argv[1:]

PROJECT = """cmake_minimum_required(VERSION 3.1)
project({name} NONE)
add_library({target} INTERFACE)
add_library({name}::{name} ALIAS {target})
option({option} "" {default})
if({option})
  install(TARGETS {target} EXPORT {name})
  install(EXPORT {name} DESTINATION share/{name})
endif()
"""
# The target, the option that installs it, and that option's default inside another project.
RELEASES = {
    "fmt": ("fmt", "FMT_INSTALL", "OFF"),
    "nlohmann_json": ("nlohmann_json", "JSON_Install", "OFF"),
    "pugixml": ("pugixml", "ALWAYS", "ON"),
    "yaml-cpp": ("yaml-cpp", "YAML_CPP_INSTALL", "OFF"),
    "CLI11": ("CLI11", "NEVER", "OFF"),
    "ZLIB": ("zlibstatic", "NEVER", "OFF"),
    "LibArchive": ("archive_static", "NEVER", "OFF"),
    "Boost": ("unused", "NEVER", "OFF"),
}


class MissingDependencies(unittest.TestCase):
    def configure(self, cmake, missing):
        with tempfile.TemporaryDirectory() as folder:
            command = [cmake, "-S", SOURCE, "-B", f"{folder}/build"]
            for name in missing:
                target, option, default = RELEASES[name]
                source = Path(folder, name)
                source.mkdir()
                text = PROJECT.format(name=name, target=target, option=option, default=default)
                (source / "CMakeLists.txt").write_text(re.sub(r"(ZLIB|LibArchive)::\w+", r"\1::own", text))
                command += [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON",
                            f"-DFETCHCONTENT_SOURCE_DIR_{name.upper()}={source}"]
            done = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(done.stdout.count("is not installed; fetching"), len(missing))

    def test_each_cmake_generates(self):
        self.assertTrue(CMAKES)
        for cmake in CMAKES:
            for missing in [["yaml-cpp"], list(RELEASES)]:
                with self.subTest(cmake=cmake, missing=missing):
                    self.configure(cmake, missing)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
