"""Formats, files, pictures and the documented examples."""

import csv
import io
import os
import pty
import re
import resource
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

from program import BUILD, DATA, ROOT, ProgramTest

TOOLS = Path(os.environ.get("DEPS", ROOT / ".deps")) / "tools" / "bin"
MOTORCYCLE = [DATA / "mcycle.csv", "--noise-var", "500"]
COMMANDS = {
    "gram": ["random(30, dim=2)", "--kernel", "matern(nu=1)"],
    "spectrum": [
        "grid(7,7)",
        "--kernel",
        "iq",
        "--eps",
        "1e-3,1e-9",
        "--vectors",
        "--compare-double",
    ],
    "rates": ["random(40)", "--kernel", "gaussian", "--vectors", "--compare-double"],
    "regress": [*MOTORCYCLE, "--kernel", "matern(nu=3/2)", "--p", "3", "--eps", "1e-4,0", "--loo"],
    "theorem": [*MOTORCYCLE, "--kernel", "exponential", "--p", "1"],
    "dpp": ["grid(4,4)", "--kernel", "se", "--size", "4", "--eps", "1,0", "--samples", "50"],
    "sample": ["grid(9,9)", "--kernel", "periodic(period=2)"],
    "fit": [DATA / "mcycle.csv", "--kernel", "~1*se(l=~1)", "--kernel", "~1*brownian"],
    "periodicity": [DATA / "rhythms.csv", "--rows"],
}
SMALL = ["spectrum", "--points", "0,1,2", "--kernel", "gaussian"]


class Output(ProgramTest):
    def test_output_is_the_same_for_any_number_of_threads(self):
        for command, options in COMMANDS.items():
            with self.subTest(command):
                runs = (
                    self.call(command, *options, "--format", "json", "--threads", n)
                    for n in (1, 2, 5)
                )
                self.assertEqual(len({done.stdout for done in runs}), 1)

    def test_csv_and_table_hold_the_numbers_of_the_json(self):
        options = ["regress", *COMMANDS["regress"], "--at", "10,20"]
        results = self.report(*options)["results"]
        rows = list(csv.DictReader(io.StringIO(self.call(*options, "--format", "csv").stdout)))
        table = self.call(*options).stdout
        for result in results:
            for axis, name in [("point", "mean"), ("row", "loo_mean")]:
                own = [row for row in rows if (row["eps"], row["axis"]) == (result["eps"], axis)]
                self.assertEqual([row[name] for row in own], result[name])
                self.assertEqual({row["dof"] for row in own}, {result["dof"]})
                self.assertIn(result[name][-1], table)

    def test_lapack_gets_only_the_large_eigenvalues_right(self):
        report = self.report(*SMALL, "--eps", "1e-6", "--compare-double")
        first, _, last = map(int, report["results"][0]["double_digits"])
        self.assertGreaterEqual(first, 15)
        self.assertEqual(last, 0)
        self.assertIn("Not proved", report["notes"][0])

    def test_a_sweep_that_stops_short_fails_the_verdict(self):
        for command, options in [("rates", SMALL[1:]), ("theorem", COMMANDS["theorem"])]:
            report = self.report(command, *options, "--eps", "2,1", status=1)
            self.assertEqual(report["verdict"], "inconclusive")

    def test_a_failed_run_keeps_earlier_output_and_the_input(self):
        kept = self.folder / "kept.txt"
        kept.write_text("0\n1\n")
        self.assert_refused("finite", *SMALL, "--kernel", "radial(log(r))", "--output", kept)
        self.assert_refused("is an input", "gram", kept, "--kernel", "se", "--output", kept)
        self.assertEqual(kept.read_text(), "0\n1\n")

    def test_no_input_is_overwritten(self):
        for name, target in [
            ("p.svg.dat", "--plot=p.svg"),
            ("p.svg.gp", "--plot=./p.svg"),
            ("in.csv", "--output=in.csv"),
        ]:
            kept = self.folder / name
            kept.write_text("0\n1\n")
            self.assert_refused("is an input", "gram", name, "--kernel", "se", target)
            with kept.open() as stream:
                command = [BUILD / "flatlimit", "gram", "-", "--kernel", "se", target]
                done = subprocess.run(command, stdin=stream, cwd=self.folder, capture_output=True)
            self.assertIn(b"is an input", done.stderr)
            self.assertEqual(kept.read_text(), "0\n1\n")
        (self.folder / "problem.json").write_text("0\n1\n")
        self.assert_refused("is an input", "reference", "problem.json", "--kernel=se", "--output=.")

    def test_picture_and_output_are_two_files(self):
        (self.folder / "here").symlink_to(".")
        (self.folder / "link").symlink_to("p.svg")
        names = ["p.svg", "./p.svg", self.folder / "p.svg", "here/p.svg", "link"]
        for _ in ("before the picture exists", "and after"):
            for name in [*names, "p.svg.dat", "here/p.svg.gp"]:
                self.assert_refused("output goes too", *SMALL, "--plot", "p.svg", "--output", name)
            self.call(*SMALL, "--plot", "p.svg", "--output", "p.txt")
        with (self.folder / "p.svg").open("a") as stream:
            command = [BUILD / "flatlimit", *SMALL, "--plot", "p.svg"]
            done = subprocess.run(command, stdout=stream, stderr=subprocess.PIPE, cwd=self.folder)
        self.assertIn(b"output goes too", done.stderr)

    def test_a_picture_that_cannot_be_written_whole_leaves_the_old_one(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

        for name in ("p.svg", "p.png", "p.pdf"):
            self.call(*SMALL, "--plot", name)
            whole = (self.folder / name).read_bytes()
            done = self.call(*SMALL, "--plot", name, status=2, preexec_fn=limit_files)
            self.assertIn(f"cannot write {name}: ", done.stderr)
            self.assertEqual((self.folder / name).read_bytes(), whole)
        self.assertEqual(list(self.folder.glob("*.part")), [])

    def test_every_command_draws_and_keeps_data_and_script(self):
        signatures = {"svg": b"<?xml", "png": b"\x89PNG", "pdf": b"%PDF"}
        views = [(command, []) for command in COMMANDS]
        views += [("rates", ["--view", "vectors"])] + [
            ("regress", ["--view", v]) for v in ("filter", "dof", "variance")
        ]
        views += [("regress", ["--view", "terms", "--eps", "1"]), ("fit", ["--view", "residuals"])]
        views += [("spectrum", ["--view", "profile"]), ("periodicity", ["--series", "rhythm4"])]
        for i, (command, view) in enumerate(views):
            with self.subTest([command, *view]):
                extension = list(signatures)[i % 3]
                picture = self.folder / f"{i}.{extension}"
                done = self.call(command, *COMMANDS[command], *view, "--plot", picture)
                self.assertEqual(done.stderr, "")
                picture.unlink()
                subprocess.run(["gnuplot", f"{picture.name}.gp"], cwd=self.folder, check=True)
                self.assertTrue(picture.read_bytes().startswith(signatures[extension]))

    def test_text_in_a_plot_stays_text(self):
        text = "a_b^2 '; system('touch x') `touch x` @m <&> \\"
        name = "it's `touch x` $(touch x).svg"
        table = f'"{text}",y\n0,1\n1,3\n2,2\n'
        self.call("regress", "-", "--kernel", "se", "--plot", name, "--title", text, stdin=table)
        words = list(ElementTree.parse(self.folder / name).getroot().itertext())
        self.assertEqual([word.strip() for word in words].count(text), 2)
        self.assertFalse((self.folder / "x").exists())

    def test_a_plot_needs_no_locale(self):
        done = self.call(*SMALL, "--plot", "p.png", env={**os.environ, "LC_ALL": "C"})
        self.assertNotIn("warning", done.stderr)

    @unittest.skipIf((TOOLS / "gnuplot").exists(), "this build has a gnuplot of its own")
    def test_a_missing_gnuplot_is_named(self):
        done = self.call(
            *SMALL, "--plot", "p.svg", status=2, env={**os.environ, "PATH": str(self.folder)}
        )
        self.assertIn("gnuplot is not installed", done.stderr)
        self.assertIn("eigenvalues", done.stdout)

    def test_a_long_run_shows_progress_on_a_terminal(self):
        ours, theirs = pty.openpty()
        options = ["random(300)", "--kernel", "exponential", "--eps", "1:1e-9:1000"]
        with subprocess.Popen([BUILD / "flatlimit", "spectrum", *options], stderr=theirs) as child:
            os.close(theirs)
            seen = b""
            while b"done" not in seen:
                seen += os.read(ours, 100)
            child.kill()
        os.close(ours)
        self.assertRegex(seen.decode(), r"spectrum: \d+ s, \d+ of 1000 done")

    def test_the_documented_commands_run(self):
        (self.folder / "experiments").symlink_to(ROOT / "experiments")
        (self.folder / "build").symlink_to(BUILD)
        pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
        commands = [*COMMANDS, "reference", "check", "merge"]
        texts = [self.call(command, "--help").stdout.split("Examples:")[1] for command in commands]
        texts += [
            block
            for page in pages
            for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.S)
        ]
        lines = [line.strip() for text in texts for line in text.replace("\\\n", "").splitlines()]
        examples = [line for line in lines if line and not line.startswith("make ")]
        self.assertGreater(len(examples), 20)
        environment = {**os.environ, "PATH": f"{BUILD}{os.pathsep}{os.environ['PATH']}"}
        for line in examples:
            with self.subTest(line):
                done = subprocess.run(
                    line, shell=True, cwd=self.folder, env=environment, capture_output=True
                )
                self.assertEqual(done.returncode, 0, done.stderr)

    def test_the_manual_quotes_the_c_example(self):
        quoted = re.findall(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)[0]
        self.assertIn(quoted, (ROOT / "experiments/api/example.c").read_text())

    def test_the_c_example_prints_four_thirds_of_eps_to_the_fourth(self):
        printed = subprocess.run([BUILD / "example"], capture_output=True, check=True).stdout
        self.assertEqual(printed, b"1.3333333333333333333e-200\n")
