"""The peers on a line, in doubles: line_peer.py celerite|likelihood|spline A B TARGETS < table.

A and B are the length scale and the noise variance, or for SciPy's spline its lambda and nothing.
Prints the seconds without loading and reading, and then the means, if there are any.
"""

import sys
import time

import numpy as np

job, first, second = sys.argv[1], float(sys.argv[2]), float(sys.argv[3])
if job == "spline":
    from scipy.interpolate import make_smoothing_spline
else:
    import celerite2

table = np.loadtxt(sys.stdin)
start = time.perf_counter()
x, y = table[np.argsort(table[:, 0])].T.copy()
targets = np.linspace(0, 1, int(sys.argv[4]))
means = targets[:0]
if job == "spline":
    means = make_smoothing_spline(x, y, lam=first)(targets)
else:
    # celerite2 approximates this kernel, the better the smaller its eps.
    process = celerite2.GaussianProcess(celerite2.terms.Matern32Term(sigma=1, rho=first, eps=1e-5))
    process.compute(x, diag=second)
    process.log_likelihood(y)
    if job == "celerite":
        means, _ = process.predict(y, targets, return_var=True)
print(time.perf_counter() - start, *means)
