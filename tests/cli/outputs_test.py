"""Writing an output loses nothing that was there."""

import bz2
import gzip
import lzma
import shutil
import subprocess
import zlib

from program import PROGRAM, ProgramTest, run_tests

RUN = ("run", "alltoall", "--gpus", "8", "--size", "2KiB")


class Outputs(ProgramTest):
    def shell(self, ending):
        """What the file `log` holds after the command, beyond what it held before."""
        self.write("log", "earlier\n")
        command = f"'{PROGRAM}' {' '.join(RUN)} {ending}"
        subprocess.run(command, shell=True, cwd=self.folder, check=True, capture_output=True)
        text = (self.folder / "log").read_text()
        self.assertTrue(text.startswith("earlier\n"), text[:40])
        return text.removeprefix("earlier\n")

    def test_a_descriptor_is_appended_to(self):
        records = self.ratsim(*RUN, "--requests", "-").stdout
        self.assertEqual(len(records.splitlines()), 1 + 8 * 4)
        (self.folder / "link").symlink_to("/dev/stdout")
        for ending in ["/dev/stdout >> log", "/dev/fd/1 >> log", "/proc/self/fd/1 >> log", "link >> log", "log >> log",
                       "/dev/stderr 2>> log", "/dev/fd/5 5>> log"]:
            with self.subTest(ending):
                self.assertEqual(self.shell(f"--requests {ending}"), records)

    def test_a_file_is_compressed_as_its_name_says(self):
        def unzstd(data):
            return subprocess.run(["zstd", "-d"], input=data, check=True, capture_output=True).stdout

        run = ("run", "alltoall", "--gpus", "8", "--size", "1MiB", "--trace")
        plain = self.ratsim(*run, "-").stdout.encode()
        self.assertGreater(len(plain), 3 * 65536)
        kinds = [("t.gz", gzip.decompress), ("t.bz2", bz2.decompress), ("t.xz", lzma.decompress), ("t.zst", unzstd)]
        for name, unpack in kinds if shutil.which("zstd") else kinds[:-1]:
            with self.subTest(name):
                self.ratsim(*run, name)
                self.assertEqual(unpack((self.folder / name).read_bytes()), plain)
                self.ratsim("convert", name, f"binary.{name}", "--to", "binary")
                self.assertEqual(self.ratsim("convert", f"binary.{name}", "-", "--to", "text").stdout.encode(), plain)

    def test_a_compressed_file_that_cannot_be_written_is_an_error(self):
        (self.folder / "full.gz").symlink_to("/dev/full")
        self.assertIn("full.gz: cannot be written", self.ratsim(*RUN, "--trace", "full.gz", status=1).stderr)

    def test_a_conversion_stops_when_its_compressed_file_fails(self):
        (self.folder / "full.gz").symlink_to("/dev/full")
        command = f"(echo npa; yes 4096 | head -n 50000000; echo oops) | '{PROGRAM}' convert - full.gz --to text"
        done = subprocess.run(command, shell=True, cwd=self.folder, capture_output=True, text=True)
        self.assertIn("full.gz: cannot be written: No space", done.stderr)

    def test_a_pipe_s_compressed_data_is_cut_off_if_the_command_fails(self):
        (self.folder / "pipe.gz").symlink_to("/dev/fd/5")
        self.write("bad.csv", "npa\n" + "4096\n" * 100000 + "oops\n")
        command = f"'{PROGRAM}' convert bad.csv pipe.gz --to text 5>&1 >/dev/null"
        done = subprocess.run(command, shell=True, cwd=self.folder, capture_output=True)
        self.assertIn(b"oops", done.stderr)
        reader = zlib.decompressobj(wbits=31)
        reader.decompress(done.stdout)
        self.assertFalse(reader.eof)

    def test_settings_are_not_saved_in_a_form_that_cannot_be_read(self):
        done = self.ratsim("search", "alltoall", "--vary", "l1.mshrs=1,2", "--max-slowdown", "300%",
                           "--save", "best.json.gz", status=2)
        self.assertIn("plain text", done.stderr)

    def test_a_replaced_file_keeps_its_mode(self):
        path = self.folder / self.write("private.csv", "old")
        path.chmod(0o600)
        self.ratsim(*RUN, "--requests", path)
        self.assertEqual((path.stat().st_mode & 0o777, path.read_text()[:3]), (0o600, "id,"))

    def test_a_dangling_link_stays_a_link(self):
        (self.folder / "fd").mkdir()
        (self.folder / "latest.csv").symlink_to("fd/records.csv")
        self.ratsim(*RUN, "--requests", "latest.csv")
        self.assertTrue((self.folder / "latest.csv").is_symlink())
        self.assertEqual(len(self.rows("fd/records.csv")), 8 * 4)

    def test_every_note_is_in_the_json(self):
        idle = ("--set", "prefetch.ahead=2", "--json")
        trace = self.write("trace.csv", "cycle,npa\n0,0x0\n")
        sweep = ("sweep", "--size", "2KiB", "--vary", "gpus=8,16")
        for command in [RUN, ("replay", trace), ("policies", trace), sweep]:
            with self.subTest(command[0]):
                printed = self.ratsim(*command, *idle).stderr.replace("ratsim: note: ", "").splitlines()
                self.assertIn("prefetch.ahead has no effect", printed[0])
                self.assertCountEqual(self.result(*command, *idle[:2])["notes"], printed)
        self.assertEqual(self.result(*RUN)["notes"], [])


if __name__ == "__main__":
    run_tests()
