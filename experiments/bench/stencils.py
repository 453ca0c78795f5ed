"""A sparse differentiation matrix beside Eigen on MPFR. Alone: stencils.py BUILD."""

import json

from programs import BUILD, RNG, heading, ours, row, seconds
from timing import Run, agree, least_bits, random_table, run

TARGETS, NEIGHBOURS, EPS, DIGITS = 2000, 30, "1e-3", 17


def stencils() -> None:
    table = random_table(RNG, TARGETS, 2)
    options = ["--eps", EPS, "--of", "laplacian", "--neighbours", str(NEIGHBOURS)]
    exact = json.loads(ours("stencil", table, "gaussian", *options, digits=DIGITS + 3).output)
    truth = [weight for line in exact["results"][0]["weights"] for weight in line]

    def peer(bits: int) -> Run:
        settings = [NEIGHBOURS, EPS, bits, DIGITS]
        return run([str(BUILD / "stencil_peer"), *map(str, settings)], table)

    def is_right(bits: int) -> bool:
        return all(agree(*pair, DIGITS) for pair in zip(peer(bits).output.split(), truth))

    bits = least_bits(304, is_right)
    command = [str(BUILD / "flatlimit"), "stencil", "-", "--kernel", "gaussian", *options]
    own, other = run([*command, "--digits", str(DIGITS), "--format", "mtx"], table), peer(bits)
    heading("Laplacian stencils in the plane", "flatlimit", "MB", "Eigen", "its bits", "ratio")
    name = f"{TARGETS} of {NEIGHBOURS} nodes, `gaussian`, eps = {EPS}, {DIGITS} digits"
    ratio = f"{other.wall / own.wall:.3g}x"
    row(name, seconds(own), round(own.megabytes), seconds(other), bits, ratio)


if __name__ == "__main__":
    stencils()
