"""mpmath's eigsy: mpmath_peer.py KERNEL EPS BITS < points."""

import sys
from collections.abc import Callable
from typing import Any

from mpmath import mp, mpf


def matern(square: Any) -> Any:
    z = mp.sqrt(5 * square)
    return (1 + z + z * z / 3) * mp.exp(-z)


KERNELS: dict[str, Callable[[Any], Any]] = {
    "gaussian": lambda square: mp.exp(-square),
    "iq": lambda square: 1 / (1 + square),
    "matern(nu=5/2)": matern,
}


def main(kernel: str, eps: str, bits: str) -> None:
    mp.prec = int(bits)
    points = [[mpf(eps) * mpf(word) for word in line.split()] for line in sys.stdin]
    k = mp.matrix(len(points))
    for i, x in enumerate(points):
        for j, y in enumerate(points[: i + 1]):
            k[i, j] = k[j, i] = KERNELS[kernel](mp.fsum((a - b) ** 2 for a, b in zip(x, y)))
    print(*(mp.nstr(value, 30) for value in mp.eigsy(k, eigvals_only=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])
