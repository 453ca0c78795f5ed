"""Tables as people save them, and the messages for bad input."""

from fractions import Fraction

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
    "numbered labels": "name,t,y\n#1,0.5,1.5\nb,1.25,-3\n# c,9,9\n##d,9,9\n%3,2,2.25\n",
    "only numbered labels": "#rate,100\nname;t;y\n#1;0,5;1,5\n#2;1,25;-3\n#3;2;2,25\n",
    "numbered labels under a comment": "# name t y\n#1 0.5 1.5\nb 1.25 -3\n% 9 9\nc 2 2.25\n",
    "marks within labels": 'name,t,y\nplot # 1,0.5,1.5\n"#b",1.25,-3\n"% c",2,2.25 # last, 1\n',
    "a row commented out": "t,y\n0.5,1.5\n#1,9\n1.25,-3\n%1,9\n2,2.25\n",
    "line breaks in quotes": '"t\r\n(s)",y,note\n0.5,1.5,"a\n9,9,b"\n1.25,-3,"\n# c"\n2,2.25,d\n',
    "inches and ditto marks": 't,y,pipe\n0.5,1.5,2" wide\n1.25,-3,"\n2,2.25,"\n',
    "an unnamed last column": "t,y,\n0.5,1.5,a\n1.25,-3,b\n2,2.25,c\n",
    "R, commas and no quotes": "t,y\n1,0.5,1.5\n2,1.25,-3\n3,2,2.25\n",
    "labels and no header": "Paris,0.5,1.5\nRome,1.25,-3\nOslo,2,2.25\n",
    "numbers as quoted names": '"name","450","500"\na,0.5,1.5\nb,1.25,-3\nc,2,2.25\n',
    "semicolons and points": "t;y\n0.500;1.500\n1.250;-3\n2;2.250\n",
    "fractions": "t,y\n1/2,3/2\n5/4,-3/1\n2,9/4\n",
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
    "name,t,y\na,1,1\n#b,2,2\nc,3,3\n": r'stdin:3: "#b" may be .*label.*quotes',
    "name,t,y\n% change,1,1\nb,2,2\n": r'stdin:2: "% change" may be',
    "name,t,y\na,1,1\n# of cases,2,2\n": r'stdin:3: "# of cases" may be',
    "t,y\n1,1\n#NULL!,2\n3,3\n": r"stdin:3: .*--missing",
    'name,t,y\n"a,1,1\nb,2,2\nc,3,3\n': r"stdin:2: .*quote",
    'name,t,y\n"a\nb",1,1\nc,2,x\n': r"stdin:4: ",
    "t,y\n1,900\n2,1,200.5\n3,2,500.5\n": r"stdin:1: .*thousands",
    "t,y\n\n1,000,1,200\n2,000,2,500\n": r"stdin:1: .*thousands",
    "t,y\n0,5,1,5\n1,25,3,0\n": r"stdin:1: .*decimal commas",
    "t y\n1 1 200\n2 2 500\n": r"stdin:1: .*thousands",
    "site,t,y\na,1,1,200\nb,2,2,500\n": r"stdin:1: .*thousands",
    "t;y\n1;900\n2;1.200\n": r"stdin:3: .*thousands",
    "name,t,y\na,1,1\nb,2,3\nTotal,3,4\n": r'stdin:4: .*"Total"',
    "name,450,500\na,1,2\nb,3,5\n": r'stdin:1: .*"name" may be a header',
    "2020,2019,country\n2500,1800,Chad\n900,2100,Peru\n": r"stdin:1: .*may be a header",
    "id,450.5,500.5\ns1,1,2\ns2,3,5\n": r"stdin:1: .*may be a header",
}
DATES = ["11/2020 12/2020", "2020/01 2020/02", "1/2020 2/2020", "2020/9 2020/10", "01/02 01/03"]
DATES += ["1998/99 1999/2000", "11/20 12/20 1/21", "1/30 1/31 2/1"]
FRACTIONS = ["1/3 2/3", "1/1000 3/1000", "1/512 1/1024 1/2048", "+1/2020 +2/2020", "11/20 12/20"]

TIMES = {
    "ZT0,ZT4,ZT8,ZT12,ZT16,ZT20": "0 4 8 12 16 20",
    "ZT0,ZT0,ZT4,ZT8,ZT12,ZT16": "0 0 4 8 12 16",
    "ZT-4,ZT0,ZT4,ZT8,ZT12,ZT16": "-4 0 4 8 12 16",
    "X2,X6,X10,X14,X18,X22": "2 6 10 14 18 22",
    "day1,day2,day3,day4,day5,day6": "1 2 3 4 5 6",
    "alpha0,alpha7,alpha14,alpha21,alpha28,alpha35": "0 7 14 21 28 35",
    "0,0.1,0.2,0.3,0.4,0.5": "0 0.1 0.2 0.3 0.4 0.5",
    "0,0.1,0.5,4,8,12": "0 0.1 0.5 4 8 12",
    "0,0.10,4,4.10,8,12": "0 0.1 4 4.1 8 12",
    '"0\nh","4\nh","8\nh",12 h,16 h,20 h': "0 4 8 12 16 20",
}
FALSE_TIMES = {
    "ZT0,ZT0.1,ZT4,ZT4.1,ZT8,ZT8.1": "replicate",
    "0,0.1,0.2,4,4.1,4.2": "replicate",
    "ZT0.1,ZT0.2,ZT4.1,ZT4.2,ZT8.1,ZT8.2": "replicate",
    "ZT.0,ZT.4,ZT.8,ZT.12,ZT.16,ZT.20": "join",
    "ZT-0,ZT-4,ZT-8,ZT-12,ZT-16,ZT-20": "join",
    "GSM101,GSM102,GSM104,GSM107,GSM108,GSM109": "sample",
    "V1,V2,V3,V4,V5,V6": "sample",
    "X1,X2,X3,X4,X5,X6": "sample",
    "col0,col1,col2,col3,col4,col5": "sample",
    "1/2020,2/2020,3/2020,4/2020,5/2020,6/2020": "date",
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
        report = self.report(*REGRESS[:-1], "at.csv", stdin=SAME_TABLE["blanks after commas"])
        self.assertEqual(report["at"], [["0.5"], ["2"]])

    def test_names_that_match_in_part_are_refused(self):
        data = "lon,lat,depth,z\n0,0,1,1\n1,0,2,3\n0,1,4,2\n"
        options = [*REGRESS[:-1], "at.csv", "--x", "lon,lat"]
        for header in ("latitude,lon", "lat,long", "depth,z", "lon,lon"):
            (self.folder / "at.csv").write_text(f"{header}\n5,7\n")
            self.assert_refused("at.csv:1: .*shares the name", *options, stdin=data)
        for header, point in [("LAT,Lon", ["7", "5"]), ("u,v", ["5", "7"])]:
            (self.folder / "at.csv").write_text(f"{header}\n5,7\n")
            self.assertEqual(self.report(*options, stdin=data)["at"], [point])

    def test_names_that_are_numbers_are_matched_as_names(self):
        (self.folder / "at.csv").write_text(",0,1\n0,5,7\n1,6,8\n")
        report = self.report(*REGRESS[:-1], "at.csv", stdin=",0,1,2\n0,0,0,1\n1,1,0,3\n")
        self.assertEqual(report["at"], [["5", "7"], ["6", "8"]])

    def test_test_rows_follow_the_names_or_the_layout_of_the_data(self):
        options = ["fit", "-", "--kernel", "~1*se", "--y", "1", "--test", "test.csv"]
        data = "y,t\n1,0\n3,1\n2,2\n5,3\n"
        for text in ("t,y\n7,4\n8,6\n", "u,v\n4,7\n6,8\n", "4,7\n6,8\n"):
            (self.folder / "test.csv").write_text(text)
            self.assertEqual(self.report(*options, stdin=data)["test_points"], [["7"], ["8"]])
        (self.folder / "test.csv").write_text("t,seen\n7,4\n")
        self.assert_refused('no column "y"', *options, stdin=data)

    def test_dates_are_no_fractions(self):
        gram = ["gram", "-", "--kernel", "se"]
        for column in DATES:
            with self.subTest(column):
                self.assert_refused(r"stdin:\d: .*date", *gram, stdin=column.replace(" ", "\n"))
        for column in FRACTIONS:
            with self.subTest(column):
                points = self.report(*gram, stdin=column.replace(" ", "\n"))["points"]
                self.assertEqual([Fraction(x) for (x,) in points], [*map(Fraction, column.split())])
        self.assert_refused("--at: .*date", *REGRESS[:-1], "11/2020", stdin="2020,1\n2021,2\n")
        self.call("gram", "equispaced(2, from=1/2020, to=3/2020)", "--kernel", "se")

    def test_headings_are_times_or_are_refused(self):
        screen, row = ["periodicity", "-", "--rows"], '\n"a\nb",1,3,2,5,4,1\n#2,1,2,4,3,1,2\n'
        for header, times in TIMES.items():
            with self.subTest(header):
                report = self.report(*screen, stdin=f"gene,{header}{row}")
                self.assertEqual([t for (t,) in report["points"]], times.split())
                self.assertEqual([result["series"] for result in report["results"]], ["a b", "#2"])
        for header, cause in FALSE_TIMES.items():
            with self.subTest(header):
                self.assert_refused(f"stdin:1: .*{cause}", *screen, stdin=f"gene,{header}{row}")
        twice = f"gene,0,4,8,12,16,20{row}{row}"
        self.assert_refused("2 rows have the name", *screen, "--series", "a b", stdin=twice)

    def test_a_design_has_no_y_unless_one_is_named(self):
        design = ["halton(10,dim=2)", "--kernel", "se", "--noise-var", "1"]
        for command in ("regress", "theorem", "sample", "fit", "reference"):
            self.assert_refused("design has points and no y", command, *design)
        self.assertEqual(self.report("regress", *design, "--y", "2")["dimension"], 1)

    def test_no_value_of_an_option_is_dropped(self):
        marks = ["--missing", "NA", "--missing", "", "--missing=-9"]
        report = self.report(*REGRESS, *marks, stdin=SAME_TABLE["plain"] + "\n3,\n4,na\n5,-9.0\n")
        self.assertEqual((report["points"], report["y"]), (POINTS, VALUES))
        self.assert_refused('--x is given twice, as "1" and "2"', *GRAM, "--x=1", "--x=2")
        self.assertEqual(self.report(*GRAM, "--kernel", "iq", stdin="1")["kernel"], "iq")

    def test_the_last_letter_of_a_file_is_decoded(self):
        text = "0,1\n1,2e".encode("windows-1258")
        self.assert_refused('"2e"', *REGRESS, "--encoding", "windows-1258", stdin=text)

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
