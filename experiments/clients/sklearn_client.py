"""The kernels and GaussianProcessRegressor of scikit-learn, with its default jitter."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as k
from suite import Problem, answer_suite

KERNELS: dict[str, Callable[[float], Any]] = {
    "se": k.RBF,
    "gaussian": lambda scale: k.RBF(scale / np.sqrt(2)),
    "exponential": lambda scale: k.Matern(scale, nu=0.5),
    "matern(nu=1)": lambda scale: k.Matern(scale, nu=1),
    "matern(nu=3/2)": lambda scale: k.Matern(scale, nu=1.5),
    "matern(nu=9/4)": lambda scale: k.Matern(scale, nu=2.25),
    "matern(nu=5/2)": lambda scale: k.Matern(scale, nu=2.5),
    "iq": lambda scale: k.RationalQuadratic(scale / np.sqrt(2), alpha=1),
    "imq": lambda scale: k.RationalQuadratic(scale, alpha=0.5),
    "rq(alpha=2)": lambda scale: k.RationalQuadratic(scale, alpha=2),
    "periodic(period=2, l=3/4)": lambda scale: k.ExpSineSquared(0.75, 2 * scale),
}


def answer(p: Problem) -> dict[str, Any]:
    if p.kernel not in KERNELS:
        return {}
    kernel = p.amplitude * KERNELS[p.kernel](1 / p.eps)
    if "mean" not in p.wanted:
        return {"values": kernel(p.points)[0], "matrix": kernel(p.points)}
    model = GaussianProcessRegressor(
        kernel, optimizer=None, **({"alpha": p.noise} if p.noise else {})
    )
    try:
        mean, deviation = model.fit(p.points, p.y).predict(p.at, return_std=True)
    except np.linalg.LinAlgError:
        return {"mean": np.full(len(p.at), np.nan)}
    likelihood = model.log_marginal_likelihood_value_
    return {"mean": mean, "variance": deviation**2, "log_likelihood": likelihood}


answer_suite(answer)
