"""The library inside other programs, and the program on other systems."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from program import BUILD, DATA, ROOT, ProgramTest

SANITIZE = os.environ.get("FLAT_SANITIZE", "")
HOSTS = BUILD / "tests" / "host"
HEADERS = sorted((ROOT / "include" / "flatlimit").glob("*.h"))
# The first is where scripts/unpack-openblas puts them in CI.
BLAS_ROOTS = (ROOT / "build" / "openblas", Path("/"))
ILL_CONDITIONED = "regress random(150,dim=2) --y 2 --kernel se --eps 1e-2 --noise-var 1e-30 --loo"


class HostTest(ProgramTest):
    def execute(self, *command, folder=None, **settings):
        done = subprocess.run(
            command,
            capture_output=True,
            cwd=folder or self.folder,
            env=os.environ | settings,
            text=True,
            timeout=300,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.strip()

    def host(self, name, **settings):
        return self.execute(HOSTS / "host", name, **settings)


class OnOneBlas:
    """Tests that each build of OpenBLAS must pass."""

    def setUp(self):
        super().setUp()
        pattern = f"usr/lib/*/openblas-{self.build}/libopenblas.so.0"
        found = [path.parent for root in BLAS_ROOTS for path in root.glob(pattern)]
        # conda's OpenBLAS holds LAPACKE too, so Debian's cannot stand in for it.
        swappable = found and "-rpath" not in (BUILD / "library.mk").read_text()
        self.blas = {"LD_LIBRARY_PATH": str(found[0])} if swappable else {}
        if self.host("name_blas", **self.blas) != self.build:
            self.skipTest(f"the {self.build} build of OpenBLAS cannot be loaded")

    def assert_same_on_threads(self, arguments, runs):
        def run(threads):
            return self.execute(BUILD / "flatlimit", *arguments, "--threads", threads, **self.blas)

        alone = run("1")
        for _ in range(runs):
            self.assertEqual(run("4"), alone)

    @unittest.skipIf(SANITIZE, "a race inside OpenBLAS needs full speed")
    def test_digits_do_not_depend_on_threads(self):
        self.assert_same_on_threads(ILL_CONDITIONED.split(), 6)

    @unittest.skipIf(SANITIZE, "a race inside OpenBLAS needs full speed")
    def test_searches_do_not_depend_on_threads(self):
        kernel = ["--kernel", "~1*se(l=~5)"]
        self.assert_same_on_threads(["fit", DATA / "mcycle.csv", *kernel], 1)
        self.assert_same_on_threads(["periodicity", DATA / "rhythms.csv", "--rows"], 1)

    def test_callers_share_it_and_leave_its_threads_as_they_were(self):
        self.host("share_blas", **self.blas)

    @unittest.skipIf("thread" in SANITIZE, "ThreadSanitizer allows no threads after a fork")
    def test_a_forked_child_works(self):
        self.host("fork_in_every_order", **self.blas)

    @unittest.skipIf(SANITIZE, "a sanitizer's own locks do not survive such a fork")
    def test_a_child_works_that_was_forked_during_a_call(self):
        self.host("fork_beside_a_call", **self.blas)

    @unittest.skipIf(SANITIZE or sys.platform != "linux", "needs LD_PRELOAD")
    def test_no_thread_can_be_made(self):
        refusing = self.blas | {"LD_PRELOAD": str(HOSTS / "no_threads.so")}
        command = [BUILD / "flatlimit", *ILL_CONDITIONED.split(), "--threads", "4"]
        self.assertEqual(self.execute(*command, **refusing), self.execute(*command))
        self.host("ask_for_threads", OPENBLAS_NUM_THREADS="1", **refusing)


class SerialBlas(OnOneBlas, HostTest):
    build = "serial"


class PthreadBlas(OnOneBlas, HostTest):
    build = "pthread"


class OpenmpBlas(OnOneBlas, HostTest):
    build = "openmp"


class Hosts(HostTest):
    def test_every_blas_call_goes_through_one_header(self):
        direct = re.compile(r"\b(cblas|LAPACKE?)_d\w+\(")
        files = [
            path.name for path in ROOT.glob("src/**/*.[ch]") if direct.search(path.read_text())
        ]
        self.assertEqual(files, ["blas.h"])

    def test_the_default_thread_count_follows_affinity(self):
        self.host("keep_to_one_core")

    def test_threads_that_end_leak_nothing(self):
        self.host("end_threads")

    def test_null_is_refused_by_every_function(self):
        self.assertRegex(self.execute(HOSTS / "nulls"), "^problem is NULL")
        tried = re.findall(r"TRY\((flat_\w+)", (ROOT / "tests" / "host" / "nulls.c").read_text())
        text = "".join(header.read_text() for header in HEADERS)
        self.assertCountEqual(tried, re.findall(r"^flat_status (\w+)\(", text, re.M))

    @unittest.skipUnless(Path("/usr/share/i18n/locales/tr_TR").exists(), "needs locale sources")
    def test_a_locale_changes_nothing(self):
        # Turkish has a decimal comma, and its lower case of I is not i.
        self.execute("localedef", "-i", "tr_TR", "-f", "ISO-8859-9", self.folder / "comma")
        files = []
        for locale, half in (("C", "0.5"), ("comma", "0,5")):
            folder = self.folder / f"in-{locale}"
            folder.mkdir()
            settings = {"LOCPATH": str(self.folder), "LC_ALL": locale}
            self.assertEqual(
                self.host("follow_the_locale", folder=folder, **settings), f"{half} {half}"
            )
            files.append({path.name: path.read_bytes() for path in folder.iterdir()})
        self.assertIn(b"eps^0.5", files[0]["rates.txt"])
        self.assertEqual(*files)

    @unittest.skipIf(SANITIZE or not shutil.which("c++"), "needs C++ and a plain library")
    def test_each_header_links_alone_from_cpp_and_all_compile_as_c11(self):
        lines = (BUILD / "library.mk").read_text().splitlines()
        cflags, libs = (shlex.split(line.partition("=")[2]) for line in lines)
        sources = [self.folder / "main.cpp"]
        sources[0].write_text("int main() {}\n")
        for header in HEADERS:
            names = re.findall(
                r"^(?!typedef|static)\w[\w ]* \*?(flat_\w+)\(", header.read_text(), re.M
            )
            sources.append(self.folder / f"{header.stem}.cpp")
            sources[-1].write_text(
                f"#include <flatlimit/{header.name}>\n"
                + "".join(f"auto *address_of_{name} = &{name};\n" for name in names)
            )
        flags = [f"-I{ROOT / 'include'}", *cflags]
        self.execute("c++", *flags, *sources, BUILD / "libflatlimit.a", *libs)
        example = ROOT / "experiments" / "api" / "example.c"
        self.execute("cc", "-std=c11", "-pedantic-errors", "-fsyntax-only", *flags, example)
