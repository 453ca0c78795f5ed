"""Runs that are divided with --shard, under GNU parallel."""

import subprocess

from program import BUILD, DATA, ProgramTest

DATA_OPTIONS = ["--points", "0,1;1,3;2,2;3,5", "--noise-var", "0.1"]
RUNS = [
    ["gram", "grid(3)", "--kernel", "iq", "--eps", "1,2"],
    ["spectrum", "grid(2,2)", "--kernel", "mq", "--eps", "1:1e-9:7", "--vectors"],
    ["rates", "grid(4)", "--kernel", "exponential", "--eps", "1,0,1e-7,0.1,0.1,1e-5,3,1e-3"],
    ["rates", "grid(3)", "--kernel", "brownian", "--eps", "1e-3"],
    [
        "regress",
        *DATA_OPTIONS,
        "--kernel",
        "se",
        "--p",
        "9",
        "--eps",
        "1,0,1e-3",
        "--at",
        "5",
        "--loo",
    ],
    ["theorem", *DATA_OPTIONS, "--kernel", "iq", "--p", "1,2,3,4,5"],
    ["dpp", "grid(4)", "--kernel", "se", "--size", "2", "--eps", "1,0.1,0", "--samples", "3"],
    ["sample", "grid(4)", "--kernel", "se", "--eps", "1:0.1:5"],
    ["periodicity", DATA / "rhythms.csv", "--rows"],
]


class Shards(ProgramTest):
    def shards(self, options, count=4):
        numbers = map(str, range(1, count + 1))
        command = [
            BUILD / "flatlimit",
            *options,
            "--shard",
            f"{{}}/{count}",
            "--output",
            "part{}.json",
        ]
        subprocess.run(
            ["parallel", "--quote", *command, ":::", *numbers], cwd=self.folder, check=True
        )
        return [f"part{index}.json" for index in range(count, 0, -1)]

    def test_merged_shards_are_the_single_run_byte_for_byte(self):
        for options in RUNS:
            parts = self.shards(options)
            for form in ("json", "csv", "table"):
                with self.subTest([*options, form]):
                    merged = self.call("merge", *parts, "--format", form)
                    self.assertEqual(merged.stdout, self.call(*options, "--format", form).stdout)
            self.call("merge", *parts, "--plot", "merged.svg")

    def test_shards_of_other_data_are_not_joined(self):
        rhythms = (DATA / "rhythms.csv").read_text()
        screen = ["periodicity", "in.csv", "--rows", "--period", "24"]
        regress = ["regress", "--kernel", "se", "--eps", "1,2"]
        for options, text, old, new in [
            (screen, rhythms, "8.005", "8.006"),
            (screen, rhythms, "drift1", "other"),
            (screen, rhythms, "8.005", "NA"),
            (["spectrum", "in.csv", "--matrix"], "2,1\n1,3\n", "3", "4"),
            ([*regress, "in.csv"], "0,1\n1,3\n", "3", "4"),
            ([*regress, "in.csv", "--noise-column", "3"], "0,1,1\n1,2,3\n", "3", "4"),
            ([*regress, *DATA_OPTIONS, "--at", "in.csv"], "1\n3\n", "3", "4"),
            (["sample", *regress[1:], *DATA_OPTIONS, "--at", "in.csv"], "1\n3\n", "3", "4"),
            (["theorem", "--kernel", "se", *DATA_OPTIONS, "--at", "in.csv"], "1\n3\n", "3", "4"),
        ]:
            with self.subTest([*options, new]):
                for index, content in enumerate([text, text.replace(old, new)], 1):
                    (self.folder / "in.csv").write_text(content)
                    self.call(*options, "--shard", f"{index}/2", "--output", f"{index}.json")
                self.assert_refused("another run", "merge", "1.json", "2.json")

    def test_merge_wants_each_shard_of_one_run_once(self):
        parts = self.shards(RUNS[0], 2)
        self.call(*RUNS[0], "--digits", 5, "--shard", "1/2", "--output", "other.json")
        self.call(*RUNS[0], "--format", "json", "--output", "whole.json")
        self.assert_refused("shard 1 of 2 is missing", "merge", parts[0])
        self.assert_refused("twice", "merge", *parts, parts[0])
        self.assert_refused("another run", "merge", parts[0], "other.json")
        self.assert_refused("not a shard", "merge", "whole.json")
        self.assert_refused("I/N", *RUNS[0], "--shard", "3/2")
