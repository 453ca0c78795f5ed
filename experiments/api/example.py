"""flatlimit from Python, through ctypes alone: example.py [PATH OF THE SHARED LIBRARY]."""

import ctypes
import json
import sys
from collections.abc import Sequence

library = ctypes.CDLL(sys.argv[1] if len(sys.argv) > 1 else "libflatlimit.so.1")


def call(name: str, *arguments: object) -> None:
    message = ctypes.create_string_buffer(640)
    if getattr(library, name)(*arguments, message):
        raise ValueError(message.value.decode(errors="replace"))


def doubles(values: Sequence[float]) -> "ctypes.Array[ctypes.c_double]":
    return (ctypes.c_double * len(values))(*values)


def eigenvalues(kernel: str, x: Sequence[float], eps: float) -> list[float]:
    result = doubles([0] * len(x))
    call(
        "flat_simple_eigenvalues",
        result,
        kernel.encode(),
        doubles(x),
        len(x),
        1,
        ctypes.c_double(eps),
    )
    return list(result)


def limit_mean(kernel: str, x: Sequence[float], y: Sequence[float], at: float) -> float:
    mean, variance, zero = doubles([0]), doubles([0]), ctypes.c_double(0)
    data = doubles(x), doubles(y), len(x), 1
    call(
        "flat_simple_posterior",
        mean,
        variance,
        kernel.encode(),
        *data,
        zero,
        zero,
        doubles([at]),
        1,
    )
    return float(mean[0])


def spectrum(kernel: str, points: str, eps: str, digits: int) -> list[str]:
    text = ctypes.c_char_p()
    call(
        "flat_simple_spectrum",
        ctypes.byref(text),
        kernel.encode(),
        points.encode(),
        eps.encode(),
        digits,
    )
    report = json.loads(text.value or "")
    library.flat_simple_free(text)
    return list(report["results"][0]["eigenvalues"])


library.flat_threads_set(ctypes.c_long(0))
print(eigenvalues("gaussian", [0, 1, 2], 2.0**-100)[2] * 2.0**400)
print(limit_mean("gaussian", [0, 1, 2], [0, 1, 4], 1.5))
print(spectrum("gaussian", "0,1,2", "1e-500", 25)[2])
try:
    eigenvalues("matern", [0, 1], 1)
except ValueError as error:
    print(error)
