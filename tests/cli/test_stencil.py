"""Stencils against exact difference and quadrature weights, and against brute force."""

import math
import random
from fractions import Fraction

from program import ProgramTest


def solve(matrix, right):
    rows = [[*map(Fraction, row), Fraction(value)] for row, value in zip(matrix, right)]
    for k in range(len(rows)):
        rows[k:] = sorted(rows[k:], key=lambda row: row[k] == 0)
        pivot = [value / rows[k][k] for value in rows[k]]
        rows = [[a - row[k] * b for a, b in zip(row, pivot)] for row in rows]
        rows[k] = pivot
    return [row[-1] for row in rows]


def polynomial_weights(nodes, moment):
    powers = range(len(nodes))
    return solve([[x**k for x in nodes] for k in powers], map(moment, powers))


def difference_weights(nodes, at, order):
    return polynomial_weights(nodes, lambda k: math.perm(k, order) * at ** max(k - order, 0))


def listed(points):
    return "".join(",".join(map(str, point)) + ";" for point in points)


def on_a_line(nodes):
    return listed([x] for x in nodes)


def random_nodes(rng, count):
    return [Fraction(k, 7) for k in rng.sample(range(-20, 20), count)]


class StencilTest(ProgramTest):
    def stencil(self, nodes, kernel, *options):
        return self.report("stencil", f"--points={nodes}", "--kernel", kernel, *options)["results"]

    def assert_close(self, texts, values, digits=19):
        self.assertEqual(len(texts), len(values))
        for text, value in zip(texts, values):
            self.assertLessEqual(abs(Fraction(text) - value), abs(value) / 10**digits, texts)

    def test_limits_are_finite_differences(self):
        rng = random.Random(1)
        for order, kernel in enumerate(["gaussian", "iq", "mq", "imq"]):
            nodes = random_nodes(rng, rng.randrange(order + 2, 8))
            targets = [nodes[1], Fraction(1, 3)]
            options = ["--of", f"d^{order}", f"--at={on_a_line(targets)}", "--eps", "0"]
            (result,) = self.stencil(on_a_line(nodes), kernel, *options)
            exact = [difference_weights(nodes, at, order) for at in targets]
            for got, want in zip(result["weights"], exact):
                self.assert_close(got, want)
            sums = [sum(map(abs, row)) for row in exact]
            self.assert_close(result["lebesgue"], sums)
            self.assert_close([result["lebesgue_constant"]], [max(sums)])

    def test_limits_are_quadrature_rules(self):
        rng = random.Random(2)
        for nodes in [range(3), range(9), random_nodes(rng, 6)]:
            options = ["--of", "integral([0,2])", "--eps", "0,1e-30"]
            exact = polynomial_weights(nodes, lambda k: Fraction(2 ** (k + 1), k + 1))
            for result in self.stencil(on_a_line(nodes), "gaussian", *options):
                self.assert_close(result["weights"][0], exact)

    def test_a_rational_kernel_with_a_trend(self):
        nodes, at, eps = random_nodes(random.Random(3), 6), Fraction(2, 5), Fraction(1, 1000)
        matrix = [[1 / (1 + (eps * (x - y)) ** 2) for y in nodes] + [1, x] for x in nodes]
        matrix += [[x**k for x in nodes] + [0, 0] for k in (0, 1)]
        right = [-2 * eps**2 * (at - x) / (1 + (eps * (at - x)) ** 2) ** 2 for x in nodes] + [0, 1]
        exact = solve(matrix, right)
        options = ["--of", "d", "--at", at, "--eps", eps, "--trend", 1, "--p", 2, "--digits", 30]
        (result,) = self.stencil(on_a_line(nodes), "iq", *options)
        self.assert_close(result["weights"][0], exact[:-2], 29)
        variance = 2 - sum(a * b for a, b in zip(exact, right)) / eps**2
        self.assert_close([Fraction(result["power"][0]) ** 2], [variance], 28)

    def test_a_zero_weight_leaves_the_sum_proved(self):
        for result in self.stencil(
            "-1,0,1", "gaussian", "--of", "d", "--at", 0, "--eps", "1e-30,0"
        ):
            self.assert_close(result["weights"][0], [Fraction(-1, 2), 0, Fraction(1, 2)])
            self.assert_close(result["lebesgue"], [1])

    def test_repeated_nodes_share_and_are_the_default_targets(self):
        for result in self.stencil("0,1,0", "gaussian", "--eps", "1,0", "--digits", 1):
            self.assertEqual(result["weights"][2], ["0.5", "0", "0.5"])
            self.assertEqual(result["power"], ["0"] * 3)

    def test_power_may_be_infinite_or_missing(self):
        options = ["--at", "0.3", "--eps", "1,0"]
        for result in self.stencil("0,1,2", "exponential", "--of", "d", *options):
            self.assertEqual(result["power"], ["inf"])
        for result in self.stencil("0,1,2", "mq", *options):
            self.assertEqual(result["power"], [None])

    def test_orders_agree_with_a_tiny_eps(self):
        line = listed([x, 0] for x in range(5))
        for nodes, kernel, diverges in [(line, "gaussian", False), ("grid(5,5)", "iq", True)]:
            limit, near = self.stencil(nodes, kernel, "--at", "0.3,0.1;", "--eps", "0,1e-20")
            self.assertEqual(limit["lebesgue_constant"] == "inf", diverges)
            if not diverges:
                self.assert_close(near["weights"][0], [*map(Fraction, limit["weights"][0])], 18)
                continue
            self.assertEqual(limit["lebesgue_order"], ["-2"])
            leading = [*limit["weights_coefficient"][0], *limit["lebesgue_coefficient"]]
            scaled = [Fraction(text) * 10**40 for text in leading]
            self.assert_close([*near["weights"][0], *near["lebesgue"]], scaled, 18)
        limit, near = self.stencil("0,1,3", "gaussian", "--at", 2, "--eps", "0,1e-20")
        self.assertEqual(limit["power_order"], ["3"])
        self.assert_close(near["power"], [Fraction(limit["power_coefficient"][0]) / 10**60], 18)

    def test_doubles_lose_their_digits(self):
        options = ["--of", "d^2", "--at", 0.1, "--trend", 0, "--eps", "1,1e-4,0", "--digits", 3]
        wide, flat, limit = self.stencil("0,1,2,3,4", "gaussian", *options, "--compare-double")
        self.assertGreaterEqual(min(map(int, wide["double_digits"][0])), 12)
        self.assertLessEqual(max(map(int, flat["double_digits"][0])), 1)
        self.assertNotIn("double_digits", limit)

    def test_neighbours_are_exact_and_ties_go_by_row(self):
        rng = random.Random(4)
        for dim, unit in [(1, 1), (2, Fraction(1, 3)), (3, Fraction(1, 10**200))]:
            points = [[1 + unit * rng.randrange(6) for _ in range(dim)] for _ in range(70)]
            (result,) = self.stencil(listed(points), "exponential", "--neighbours", 5)
            for x, got in zip(points, result["nodes"]):
                squares = [sum((a - b) ** 2 for a, b in zip(x, y)) for y in points]
                self.assertEqual(got, sorted(range(1, 71), key=lambda row: squares[row - 1])[:5])

    def test_translates_agree_with_stencils_solved_alone(self):
        grid = [(i, j) for i in range(4) for j in range(4)]
        for kernel, of in [("iq", "d1"), ("iq", "x2*d1"), ("modulate(iq, 1+x1)", "d1")]:
            options = ["--kernel", kernel, "--of", of, "--digits", 12]
            local = ["--points", listed(grid), "--neighbours", 6]
            [whole] = self.report("stencil", *local, *options)["results"]
            for target in (5, 10, 14):
                nodes = listed(grid[k - 1] for k in whole["nodes"][target])
                one = ["--points", nodes, "--at", listed([grid[target]])]
                [alone] = self.report("stencil", *one, *options)["results"]
                for name in ("weights", "power"):
                    self.assertEqual(whole[name][target], alone[name][0])

    def test_the_limit_says_why_no_doubles_are_compared(self):
        options = ["--points=0,1,2", "--kernel=se", "--eps=0", "--compare-double"]
        self.assertIn("nothing is compared", self.call("stencil", *options).stdout)

    def test_the_second_difference_matrix(self):
        options = ["--kernel", "iq", "--of", "d^2", "--eps", 0, "--neighbours", 3, "--digits", 1]
        text = self.call("stencil", "--points", "0,1,2,3", *options, "--format", "mtx").stdout
        header, size, *entries = text.splitlines()
        self.assertEqual(
            [header, size], ["%%MatrixMarket matrix coordinate real general", "4 4 12"]
        )
        self.assertEqual(entries[3:9], ["2 2 -2", "2 1 1", "2 3 1", "3 3 -2", "3 2 1", "3 4 1"])

    def test_shards_merge_to_the_single_run(self):
        common = ["stencil", "halton(12, dim=2)", "--kernel", "mq", "--neighbours", 4]
        for count, formats, options in [
            (3, ["mtx"], ["--eps", "0.1", "--of", "d1"]),
            (5, ["json", "csv", "table"], ["--eps", "1,0", "--at", "0.5,1/3;0.1,0.2;0.9,0.9"]),
        ]:
            names = [f"{i}.json" for i in range(1, count + 1)]
            for i, name in enumerate(names, 1):
                self.call(*common, *options, "--shard", f"{i}/{count}", "--output", name)
            for name in formats:
                self.assertEqual(
                    self.call("merge", *reversed(names), "--format", name).stdout,
                    self.call(*common, *options, "--format", name, "--threads", 1).stdout,
                )

    def test_each_view_draws(self):
        for nodes, views, options in [
            ("0,1,3", ["cardinal", "lebesgue", "power", "weights"], ["--compare-double"]),
            ("0,0;1,0;0,1", ["cardinal", "power"], ["--at", "grid(4,4)"]),
        ]:
            for view in views:
                plot = ["--plot", f"{view}.svg", "--view", view]
                self.stencil(nodes, "gaussian", "--eps", "1,0.1,0", *options, *plot)
                self.assertIn("<svg", (self.folder / f"{view}.svg").read_text())

    def test_refusals(self):
        common = ["stencil", "--points", "0,1,1,3", "--kernel", "gaussian"]
        for pattern, status, options in [
            ("from 1 to 4", 2, ["--neighbours", 5]),
            ("no neighbours", 2, ["--neighbours", 2, "--of", "integral([0,1])"]),
            ("singular.*fewer nodes", 3, ["--kernel", "linear"]),
            ("one eps", 2, ["--eps", "1,2", "--format", "mtx"]),
            ("JSON", 2, ["--neighbours", 2, "--shard", "1/2", "--format", "csv"]),
            ("2 coordinates", 2, ["--at", "0,0;1,1", "--neighbours", 2]),
            ("target 2: .* polynomial", 3, ["--neighbours", 2, "--trend", 1]),
        ]:
            self.assert_refused(pattern, *common, *options, status=status)
        self.assert_refused("stencil only", "gram", *common[1:], "--format", "mtx")
        options = ["--kernel", "iq", "--eps", 0, "--at", "0.3,0.1;", "--format", "mtx"]
        self.assert_refused("no finite limit", "stencil", "grid(5,5)", *options, status=3)
