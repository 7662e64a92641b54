"""Builds a user's project, outside the checkout, in each supported way. Arguments: cmake, the compiler, the source and build folders."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CMAKE, COMPILER, SOURCE, BUILD = sys.argv[1:5]


class Packaging(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        shutil.copytree(Path(__file__).parent / "consumer", self.folder / "consumer")
        for example in ["host_loop.cpp", "experiment.cpp", "cli/main.cpp"]:
            shutil.copy(f"{SOURCE}/examples/{example}", self.folder / "consumer")

    def call(self, *command, **environment):
        done = subprocess.run(list(map(str, command)), cwd=self.folder, env={**os.environ, **environment}, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def install(self):
        """It must still work when it has been moved."""
        self.call(CMAKE, "--install", BUILD, "--prefix", self.folder / "first")
        return (self.folder / "first").rename(self.folder / "prefix")

    def build(self, *options):
        self.call(CMAKE, "-S", "consumer", "-B", "build", f"-DCMAKE_CXX_COMPILER={COMPILER}", *options)
        self.call(CMAKE, "--build", "build")
        self.assertIn("walk after 1280 cycles", self.call("build/consumer"))
        self.assertEqual([path.name for path in self.folder.rglob("*.cpp.o")], ["host_loop.cpp.o"])

    def test_find_package(self):
        prefix = self.install()
        self.assertIn("ratsim 0.", self.call(prefix / "bin" / "ratsim", "--version"))
        self.build(f"-DCMAKE_PREFIX_PATH={prefix}")
        self.call(CMAKE, "--build", "build", "--target", "experiment", "own_program")
        self.assertIn("1MiB: 1.44x", self.call("build/experiment"))
        self.assertIn("Slowdown 1.44x", self.call("build/own_program", "run", "alltoall"))

    def test_add_subdirectory(self):
        self.build(f"-DRATSIM_SOURCE={SOURCE}")

    def test_fetch_content_from_git(self):
        for part in ["cmake", "include", "examples"]:
            shutil.copytree(f"{SOURCE}/{part}", self.folder / "origin" / part)
        shutil.copy(f"{SOURCE}/CMakeLists.txt", self.folder / "origin")
        for command in [["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Start"], ["branch", "release"]]:
            self.call("git", "-C", "origin", "-c", "user.name=ratsim", "-c", "user.email=", *command)
        self.build(f"-DRATSIM_URL={(self.folder / 'origin').as_uri()}")
        self.call(CMAKE, "--build", "build", "--target", "experiment", "--parallel", 2)
        self.assertIn("1MiB: 1.44x", self.call("build/experiment"))

    def test_pkg_config(self):
        search = os.pathsep.join([str(self.install() / "share" / "pkgconfig"), os.environ.get("PKG_CONFIG_PATH", "")])
        flags = self.call("pkg-config", "--cflags", "--libs", "ratsim", PKG_CONFIG_PATH=search).split()
        self.call(COMPILER, "-std=c++20", "consumer/host_loop.cpp", *flags)
        self.assertIn("walk after 1280 cycles", self.call("./a.out"))
        flags = self.call("pkg-config", "--cflags", "--libs", "ratsim-compiled", PKG_CONFIG_PATH=search).split()
        self.call(COMPILER, "-std=c++20", "consumer/experiment.cpp", *flags)
        self.assertIn("1MiB: 1.44x", self.call("./a.out"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
