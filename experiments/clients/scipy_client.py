"""SciPy's RBFInterpolator, with no polynomial term."""

from typing import Any

import numpy as np
from scipy.interpolate import RBFInterpolator
from suite import Problem, answer_suite

# Its name for each kernel, and its epsilon at eps = 1.
KERNELS = {
    "gaussian": ("gaussian", 1),
    "se": ("gaussian", np.sqrt(0.5)),
    "iq": ("inverse_quadratic", 1),
    "imq": ("inverse_multiquadric", 1),
}


def answer(p: Problem) -> dict[str, Any]:
    if p.kernel not in KERNELS or "mean" not in p.wanted:
        return {}
    name, epsilon = KERNELS[p.kernel]
    options = {"epsilon": epsilon * p.eps, "smoothing": p.noise / p.amplitude, "degree": -1}
    try:
        return {"mean": RBFInterpolator(p.points, p.y, kernel=name, **options)(p.at)}
    except np.linalg.LinAlgError:
        return {"mean": np.full(len(p.at), np.nan)}


answer_suite(answer)
