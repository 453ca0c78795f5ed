"""What the clients share: CLIENT.py SUITE ANSWERS answers each reference file that it can."""

import json
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np


@dataclass
class Problem:
    """One eps of a reference file. K is amplitude * k(eps x, eps y)."""

    kernel: str
    eps: float
    amplitude: float
    points: Any
    y: Any
    noise: float
    at: Any
    wanted: set[str]


def answer_suite(answer: Callable[[Problem], dict[str, Any]]) -> None:
    """`answer` returns the quantities that it can compute, which may be none."""
    suite, folder = map(Path, sys.argv[1:3])
    folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    for path in sorted(set(suite.glob("*.json")) - {suite / "reference.schema.json"}):
        file, results = json.loads(path.read_text()), []
        points, y, at = (np.array(file.get(key, []), dtype=float) for key in ("points", "y", "at"))
        for result in file["results"]:
            if eps := float(result["eps"]):
                amplitude, noise = (
                    eps ** -float(Fraction(file["p"])),
                    float(file.get("noise_var", 0)),
                )
                found = answer(
                    Problem(file["kernel"], eps, amplitude, points, y, noise, at, set(result))
                )
                kept = {key: np.asarray(found[key]).tolist() for key in found if key in result}
                results += [{"eps": eps, **kept}] if kept else []
        if results:
            (folder / path.name).write_text(json.dumps({"results": results}))
