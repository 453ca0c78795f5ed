"""What derivatives cost: in 10 parameters of a likelihood, and as targets."""

from programs import RNG, heading, ours, row, seconds
from timing import random_table

LENGTHS = ",".join(f"~1.{k}" for k in range(1, 9))
SEASONAL = "~2*se(l=~3) + ~1*se(l=~2)*periodic(period=~0.3, l=~1.3) + ~0.5*rq(alpha=~0.8, l=~0.4)"
WORKLOADS = [
    ("`se`, 8 length scales", f"~2*se(l=[{LENGTHS}])", 8, False),
    ("`matern(nu=5/2)`, 8 length scales", f"~2*matern(nu=5/2, l=[{LENGTHS}])", 8, False),
    ("`se + se*periodic + rq`", SEASONAL, 1, False),
    ("the same on even times", SEASONAL, 1, True),
]


def gradient() -> None:
    heading("9 parameters and the noise", "n", "likelihood", "with `--gradient`", "ratio of CPU")
    for name, kernel, dim, even in WORKLOADS:
        # One prediction, so that the likelihood is nearly all of the plain run.
        at = "--at=" + ",".join(["0"] * dim) + ";"
        for n in (200, 400):
            table = random_table(RNG, n, dim + 1)
            if even:
                table = "".join(f"{i}/{n} {RNG.random():.15f}\n" for i in range(n))
            plain = ours("regress", table, kernel.replace("~", ""), at, "--noise-var=0.01")
            marked = ours("regress", table, kernel, at, "--noise-var=~0.01", "--gradient")
            row(name, n, seconds(plain), seconds(marked), f"{marked.cpu / plain.cpu:.2g}")


def derivatives() -> None:
    heading("600 targets, n = 100, d = 2", "values", "`--of d1`", "`--of laplacian`")
    table = random_table(RNG, 100, 3)
    for kernel in ("gaussian", "iq", "matern(nu=5/2)", "matern(nu=10/3)"):
        options = ["--eps", "2", "--noise-var", "1e-4", "--at", "halton(600,dim=2)", "--of"]
        runs = [ours("regress", table, kernel, *options, of) for of in ("1", "d1", "laplacian")]
        row(f"`{kernel}`", *map(seconds, runs))
