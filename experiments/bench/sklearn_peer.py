"""scikit-learn's side of the design benchmarks: sklearn_peer.py co2|screen < table.

Prints the seconds that its fits took, without loading or reading, and the last log likelihood.
"""

import sys
import time
import warnings

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as k

warnings.simplefilter("ignore")
if sys.argv[1] == "co2":
    table = np.loadtxt(sys.stdin)
    times, series = table[:, :1], table[:, 1:].T
    season = k.ExpSineSquared(1, 1, periodicity_bounds="fixed")
    kernel = 2500 * k.RBF(50) + 4 * k.RBF(100) * season + 0.25 * k.RationalQuadratic(1, 1)
    kernel += 0.01 * k.RBF(0.1) + k.WhiteKernel(0.01)
else:
    table = np.loadtxt(sys.stdin, delimiter=",", usecols=range(1, 14))
    times, series = table[:1].T, table[1:] - table[1:].mean(axis=1, keepdims=True)
    season = k.ExpSineSquared(1, 24, periodicity_bounds="fixed")
    kernel = 0.5 * season + 0.5 * k.Matern(20, nu=1.5) + k.WhiteKernel(0.1)

start = time.perf_counter()
for y in series:
    model = GaussianProcessRegressor(kernel).fit(times, y)
print(time.perf_counter() - start, model.log_marginal_likelihood_value_)
