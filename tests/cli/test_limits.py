"""Limits, caps and the ways in which a run is cut short."""

import os
import resource
import signal
import subprocess
import time
import unittest
from pathlib import Path

from program import BUILD, ProgramTest

SMALL = ["spectrum", "--points", "0,1,2", "--kernel", "gaussian"]
SLOW = ["spectrum", "random(300)", "--kernel", "exponential", "--eps", "1:1e-9:2000"]
SANITIZED = bool(os.environ.get("FLAT_SANITIZE"))


def cap(kind, size, hard=None):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, hard or size))}


class Limits(ProgramTest):
    def test_input_past_a_stated_limit_is_refused(self):
        for pattern, options in [
            ("100000", ["--digits", "100001"]),
            ("100000", ["--eps", "1e-100001"]),
            ("10000", ["--eps", "1:1e-9:10001"]),
            ("10000", ["--p", "10001"]),
            ("4000000", ["--points", "random(4000001)"]),
            ("1000", ["--points", "random(3, dim=1001)"]),
            ("100", ["--kernel", "(" * 101 + "se" + ")" * 101]),
            ("bits", ["--points", "grid(6,5)", "--eps", "1e-100000"]),
        ]:
            with self.subTest(options[0]):
                self.assert_refused(pattern, *SMALL, *options)

    def test_what_cannot_fit_is_refused_with_an_estimate(self):
        (self.folder / "big.csv").write_text("".join(f"{i},{i % 7}\n" for i in range(90000)))
        kernel = ["--kernel", "se"]
        runs = [[c, "big.csv", *kernel] for c in ("gram", "spectrum", "rates", "regress", "dpp")]
        runs += [
            ["theorem", "big.csv", *kernel],
            ["sample", "big.csv", *kernel],
            ["periodicity", "big.csv", "--period", "7"],
            ["reference", "--points", "random(90000)", *kernel],
            ["gram", "random(2000)", *kernel, "--eps", "1:1e-9:10000"],
        ]
        for run in runs:
            with self.subTest(run[0]):
                self.assert_refused(r"needs about [\d.]+ GB.*fewer points", *run)
        self.assert_refused("low rank.*fewer rows", "fit", "big.csv", "--kernel", "se(l=~1)")

    @unittest.skipIf(SANITIZED, "sanitizers map terabytes")
    def test_a_cap_on_memory_gives_the_answer_or_a_refusal(self):
        run = ["spectrum", "random(120, dim=2)", "--kernel", "exponential", "--vectors"]
        capped = self.call(*run, **cap(resource.RLIMIT_AS, 500 << 20))
        self.assertEqual(capped.stdout, self.call(*run).stdout)
        # Some builds of OpenBLAS give up as they load, unless they are told to start no workers.
        alone = {"OPENBLAS_NUM_THREADS": "1"}
        self.assert_refused("ulimit", *run, env=alone, **cap(resource.RLIMIT_AS, 280 << 20))
        run[1] = "random(1500)"
        self.assert_refused("GB are allowed", *run, **cap(resource.RLIMIT_AS, 1 << 30))

    def test_exact_zeros_and_singular_systems_end(self):
        hidden_zero = ["--kernel", "radial(cos(r)^2 + sin(r)^2 - 1)"]
        self.assertRegex(
            self.report("gram", "0,1", *hidden_zero)["results"][0]["matrix"][0][1], "^0e-"
        )
        data = ["--points", "0,1;1,2;2,0;3,5", "--kernel", "radial(cos(r))"]
        self.assert_refused("singular", "regress", *data, status=3)


class Interruptions(ProgramTest):
    def setUp(self):
        super().setUp()
        self.kept = self.folder / "kept.txt"
        self.kept.write_text("earlier\n")

    def assert_untouched(self):
        self.assertEqual(list(self.folder.iterdir()), [self.kept])
        self.assertEqual(self.kept.read_text(), "earlier\n")

    def test_ctrl_c(self):
        with subprocess.Popen(
            [BUILD / "flatlimit", *SLOW, "--output", self.kept],
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as child:
            time.sleep(2)
            child.send_signal(signal.SIGINT)
            self.assertIn(b"interrupted", child.stderr.read())
        self.assertEqual(child.returncode, -signal.SIGINT)
        self.assert_untouched()

    def test_a_cap_on_time(self):
        limit = cap(resource.RLIMIT_CPU, 2, 30)
        self.assert_refused("processor time", *SLOW, "--output", self.kept, **limit)
        self.assert_untouched()

    def test_a_file_that_cannot_grow(self):
        limit = cap(resource.RLIMIT_FSIZE, 1000)
        self.assert_refused("kept.txt", *SMALL, "--digits", 900, "--output", self.kept, **limit)
        self.assert_untouched()

    def run_into(self, output):
        done = subprocess.run([BUILD / "flatlimit", *SMALL], stdout=output, stderr=subprocess.PIPE)
        self.assertEqual(done.returncode, 2)
        return done.stderr.decode()

    @unittest.skipUnless(Path("/dev/full").exists(), "no device that is always full")
    def test_a_full_disk(self):
        with open("/dev/full", "wb") as full:
            self.assertIn("No space left", self.run_into(full))

    def test_a_closed_pipe(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.assertIn("Broken pipe", self.run_into(writer))
        os.close(writer)
