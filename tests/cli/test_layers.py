"""The script that holds the sources to their layers."""

import subprocess

from program import ROOT, ProgramTest

GOOD = {
    "core/a.h": "<stdio.h>",
    "kernel/syntax/b.h": '"core/a.h"',
    "kernel/syntax/b.c": '"kernel/syntax/b.h"',
    "kernel/syntax/c.c": '"kernel/syntax/b.h"',
    "cli/main.c": '"cli.h"',
    "cli/cli.h": "<flatlimit/flatlimit.h>",
}


class Layers(ProgramTest):
    def check(self, files):
        root = self.folder / str(len(list(self.folder.iterdir())))
        for name, header in {**GOOD, **files}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(f"#include {header}\n")
        script = ROOT / "scripts" / "check-layers"
        done = subprocess.run([script, root], capture_output=True, text=True)
        return done.returncode, done.stderr

    def test_includes_in_order_pass(self):
        self.assertEqual(self.check({}), (0, ""))

    def test_each_bad_include_fails(self):
        for name, header, message in [
            ("core/a.c", '"gp/x.h"', "core/a.c:1: gp/x.h: gp is above core"),
            ("core/a.c", "<gp/x.h>", "gp is above core"),
            ("core/a.c", '"../gp/x.h"', "from its layer"),
            ("cli/a.c", '"core/a.h"', "only the public headers"),
            ("other/a.c", '"core/a.h"', "other is not a layer"),
            ("kernel/syntax/b.c", '"kernel/syntax/c.h"', "in a circle"),
        ]:
            with self.subTest(header):
                status, errors = self.check({name: header})
                self.assertEqual(status, 1)
                self.assertIn(message, errors)
