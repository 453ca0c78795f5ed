"""scikit-learn's regression with `se`: smooth_peer.py LENGTH NOISE TARGETS < table.

TARGETS is a file. Prints the seconds without loading and reading, and then the means.
"""

import sys
import time

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

table, targets = np.loadtxt(sys.stdin), np.loadtxt(sys.argv[3], ndmin=2)
start = time.perf_counter()
model = GaussianProcessRegressor(RBF(float(sys.argv[1])), alpha=float(sys.argv[2]), optimizer=None)
means, _ = model.fit(table[:, :-1], table[:, -1]).predict(targets, return_std=True)
print(time.perf_counter() - start, *means)
