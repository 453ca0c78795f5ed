"""Tables as people save them, and the messages for bad input."""

from program import DATA, ProgramTest

REGRESS = ["regress", "-", "--kernel", "se", "--noise-var", "1", "--at", "1"]
POINTS, VALUES = [["0.5"], ["1.25"], ["2"]], ["1.5", "-3", "2.25"]

SAME_TABLE = {
    "plain": "0.5,1.5\n1.25,-3\n2,2.25",
    "blanks after commas": "t, y\n0.5, 1.5\n1.25, -3\n2, 2.25\n",
    "aligned": "   t      y\n 0.5    1.5\n1.25\t-3\n   2   2.25  \n",
    "tabs and decimal commas": "time (s)\tsignal y\n0,5\t1,5\n1,25\t-3\n2\t2,25\n",
    "blanks and decimal commas": "0,5 1,5\n1,25 -3\n2 2,25\n",
    "quoted decimal commas": '"t","y"\n"0,5","1,5"\n"1,25","-3"\n"2","2,25"\n',
    "old Mac line ends": "t,y\r0.5,1.5\r1.25,-3\r2,2.25\r",
    "R, write.table": '"t" "y"\n"1" 0.5 1.5\n"2" 1.25 -3\n"7" 2 2.25\n',
    "R, no quotes": "t y\n1 0.5 1.5\n2 1.25 -3\n3 2 2.25\n",
    "R, write.csv2": '"";"t";"y"\n"1";0,5;1,5\n"2";1,25;-3\n"3";2;2,25\n',
    "R, with a row of units": '"","t","y"\n-,s,mV\n"1",0.5,1.5\n"2",1.25,-3\n"3",2,2.25\n',
    "pandas with an index": ",t,y\n0,0.5,1.5\n1,1.25,-3\n2,2,2.25\n",
    "pandas, with no units": ",t,y\n-,-,-\n0,0.5,1.5\n1,1.25,-3\n2,2,2.25\n",
    "pandas without names": ",0,1\n0,0.5,1.5\n1,1.25,-3\n2,2,2.25\n",
    "Fortran": "  5.0D-01  1.5D+00\n  1.25D+00 -3.0D+00\n  2.0D+00  2.25D+00\n",
    "comments": "% made today\n0.5 1.5 # first\n# skipped: 1 1\n1.25 -3\n2 2.25\n",
    "title, settings and units": "Run 7\nrate,100 Hz\n\nt,y\ns,mV\n0.5,1.5\n1.25,-3\n2,2.25\n",
    "short rows of units": "t,y,site\n,mean\ns,mV\n0.5,1.5,a\n1.25,-3,a\n2,2.25,a\n",
    "trailing separators": "t;y;;\n0.5;1.5;;\n;;;\n1.25;-3;;\n2;2.25;;\n",
    "a column of words": 'site,t,y\n"a, b",0.5,1.5\nc,1.25,-3\nd,2,2.25\n',
}

BAD_TABLES = {
    "t,y\n1,1\n2,x\n": r'stdin:3: column "y": "x" is not a number',
    "1,oops\n2,2\n3,3\n": r"stdin:1: column 2",
    "1.2.3,1\n2,2\n3,3\n": r"stdin:1: .*1\.2\.3",
    "7\n2,2\n3,3\n": r"stdin:1: .*empty",
    "1 1\n2\n3 3\n": r"stdin:2: .*1 cell",
    "t,y\n1,1\n2,2,2\n3,3\n": r"stdin:3: .*3 cells",
    "t,y\n1,1\n2,2\ntotal,3\n": r"stdin:4: .*total",
    "t,y\n1,1\n#N/A,2\n3,3\n": r"stdin:3: .*--missing",
    "t\n0,5\n1,25\n": r"stdin:1: .*decimal commas",
    "t\ty\n1,234\t5\n2,345\t6\n": r"stdin:2: .*thousands",
    "t;y\n1.234,5;1\n2;2\n": r"stdin:2: .*thousands",
    "": r"no numbers",
}

GRAM = ["gram", "--points", "0,1", "--kernel", "se"]
BAD_OPTIONS = [
    (["--digits", "0"], "--digits"),
    (["--digits", "1e9"], "--digits"),
    (["--eps", "0"], "eps must be positive"),
    (["--eps", "1,x"], '--eps: "x"'),
    (["--eps", "1e-400", "--as-double"], "too small"),
    (["--p", "1/0"], "--p"),
    (["--format", "xml"], "--format"),
    (["--loo"], "no option --loo"),
    (["--frobnicate"], "no option --frobnicate"),
    (["--threads"], "needs a value"),
    (["--x", "3"], "--x: .*no column"),
    (["--points", "0,1;2"], "--points: .*coordinates"),
    (["--points", "halton(9, seed=2)"], "--points: .*seed"),
    (["--points", "random(1e7)"], "limit"),
    (["--points", "random(90000)"], "memory"),
    (["--points", "nothing.csv"], "cannot read nothing.csv"),
    (["--kernel", "se(l=[1,2])"], "2 length scales"),
    (["--kernel", "radial(1/(1-r))"], "no finite value"),
    (["--kernel", "se+(iq"], "--kernel: column 7"),
    (["--plot", "picture.gif"], "--plot"),
    (["--plot", "picture.svg", "--view", "fit"], "no view"),
    (["--output", "no/such/folder"], "--output"),
]


class Input(ProgramTest):
    def test_saved_forms_give_the_same_data(self):
        for name, text in SAME_TABLE.items():
            with self.subTest(name):
                report = self.report(*REGRESS, stdin=text)
                self.assertEqual((report["points"], report["y"]), (POINTS, VALUES))

    def test_other_encodings_are_named(self):
        for encoding in ("UTF-16", "windows-1252"):
            text = "µs,y\n0.5,1.5\n1.25,-3\n2,2.25\n".encode(encoding)
            self.assert_refused("--encoding", *REGRESS, stdin=text)
            report = self.report(*REGRESS, "--encoding", encoding, "--x", "µs", stdin=text)
            self.assertEqual(report["points"], POINTS)

    def test_both_of_rs_writers_give_the_same_answer(self):
        options = ["--x", "Times", "--kernel", "exponential", "--digits", 5]
        first, second = (
            self.call("spectrum", name, *options).stdout for name in DATA.glob("mcycle.*")
        )
        self.assertEqual(first, second)
        self.assertIn("n = 133", first)

    def test_missing_rows_are_counted_and_keep_their_numbers(self):
        text = "0,1\n1,NA\n2,5\n2,6\n"
        done = self.call(*REGRESS, "--missing", "NA", stdin=text)
        self.assertIn("skipped 1 of 4", done.stderr)
        self.assert_refused("rows 3 and 4", *REGRESS[:4], "--missing", "NA", stdin=text, status=3)

    def test_prediction_points_come_from_a_file_by_name(self):
        (self.folder / "at.csv").write_text("note,y,t\na,9,0.5\nb,9,2\n")
        report = self.report(*REGRESS, "--at", "at.csv", stdin=SAME_TABLE["blanks after commas"])
        self.assertEqual(report["at"], [["0.5"], ["2"]])

    def test_damaged_or_ambiguous_tables_are_refused_with_the_place(self):
        for text, pattern in BAD_TABLES.items():
            with self.subTest(text):
                self.assert_refused(pattern, *REGRESS, stdin=text)

    def test_bad_options_are_refused_by_name(self):
        for options, pattern in BAD_OPTIONS:
            with self.subTest(options):
                self.assert_refused(pattern, *GRAM, *options)

    def test_a_matrix_past_the_exponent_range_is_refused(self):
        kernel = "radial(exp(1e16)*exp(-r^2))"
        self.assert_refused(
            "rescale", "spectrum", "equispaced(6)", "--kernel", kernel, "--eps", "1e-200"
        )

    def test_singular_systems_have_no_answer(self):
        for kernel in ("linear", "radial(cos(r))"):
            options = ["--points", "0,1;1,3;2,2;3,5", "--kernel", kernel]
            self.assert_refused("singular", "regress", *options, status=3)
