"""The textbook formulas in NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from suite import Problem, answer_suite

PROFILES: dict[str, Callable[[Any], Any]] = {
    "se": lambda u: np.exp(-(u**2) / 2),
    "gaussian": lambda u: np.exp(-(u**2)),
    "exponential": lambda u: np.exp(-u),
    "matern(nu=3/2)": lambda u: (1 + np.sqrt(3) * u) * np.exp(-np.sqrt(3) * u),
    "matern(nu=5/2)": lambda u: (1 + np.sqrt(5) * u + 5 * u**2 / 3) * np.exp(-np.sqrt(5) * u),
    "iq": lambda u: 1 / (1 + u**2),
    "imq": lambda u: 1 / np.sqrt(1 + u**2),
    "rq(alpha=2)": lambda u: (1 + u**2 / 4) ** -2,
}


def answer(p: Problem) -> dict[str, Any]:
    if p.kernel not in PROFILES:
        return {}

    def kernel(a: Any) -> Any:
        return p.amplitude * PROFILES[p.kernel](
            p.eps * np.linalg.norm(a[:, None] - p.points, axis=2)
        )

    k = kernel(p.points) + p.noise * np.eye(len(p.points))
    logdet = np.linalg.slogdet(k)[1]
    if "mean" not in p.wanted:
        return {"values": k[0], "matrix": k, "eigenvalues": np.linalg.eigvalsh(k), "logdet": logdet}
    cross = kernel(p.at)
    try:
        solved = np.linalg.solve(k, np.column_stack([p.y, cross.T]))
    except np.linalg.LinAlgError:
        solved = np.full((len(k), 1 + len(cross)), np.nan)
    return {
        "mean": cross @ solved[:, 0],
        "variance": p.amplitude - np.sum(cross.T * solved[:, 1:], axis=0),
        "log_likelihood": -(p.y @ solved[:, 0] + logdet + len(k) * np.log(2 * np.pi)) / 2,
    }


answer_suite(answer)
