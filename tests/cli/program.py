"""Runs the built program, which FLAT_BUILD locates."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FLAT_BUILD", ROOT / "build")).resolve()
DATA = ROOT / "experiments" / "data"


class ProgramTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def call(self, *arguments, stdin="", status=0, **options):
        done = subprocess.run(
            [BUILD / "flatlimit", *map(str, arguments)],
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            capture_output=True,
            cwd=self.folder,
            timeout=300,
            **options,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def report(self, *arguments, **options):
        return json.loads(self.call(*arguments, "--format", "json", **options).stdout)

    def assert_refused(self, pattern, *arguments, status=2, **options):
        done = self.call(*arguments, status=status, **options)
        self.assertRegex(done.stderr, pattern)
        self.assertEqual(done.stdout, "")
