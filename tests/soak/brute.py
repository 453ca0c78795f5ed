"""Textbook formulas at whatever precision mpmath is set to."""

from itertools import combinations, product

from mpmath import mp
from problems import real


def spectrum(k):
    """Eigenvalues, descending, and their vectors."""
    values, vectors = mp.eigsy(k)
    order = sorted(range(k.rows), key=lambda i: -values[i])
    return [values[i] for i in order], [list(vectors[:, i]) for i in order]


def monomials(points, degree):
    powers = [a for a in product(range(degree + 1), repeat=len(points[0])) if sum(a) <= degree]
    return [[mp.fprod(real(c) ** e for c, e in zip(x, a)) for a in powers] for x in points]


def regression(kernel, points, y, noise, at, eps, p, trend):
    """All results of regress from the inverse of the bordered matrix, with no rows pooled."""
    n = len(points)
    v, v_at = monomials(points, trend), monomials(at, trend)
    q = len(v[0])
    k, cross = kernel.matrix(points, points, eps, p), kernel.matrix(at, points, eps, p)
    m = mp.matrix(n + q)
    m[:n, :n] = k + mp.diag([real(s) for s in noise])
    for i, j in product(range(n), range(q)):
        m[i, n + j] = m[n + j, i] = v[i][j]
    inverse = m**-1
    right = mp.matrix([real(value) for value in y] + [0] * q)
    weights = inverse * right
    vectors = mp.matrix([list(cross[a, :]) + v_at[a] for a in range(len(at))])
    covariance = kernel.matrix(at, at, eps, p) - vectors * inverse * vectors.T
    smoother = [[(i == j) - real(noise[i]) * inverse[i, j] for j in range(n)] for i in range(n)]
    quadratic = mp.fdot(right, weights)
    return {
        "mean": list(vectors * weights),
        "variance": [covariance[a, a] for a in range(len(at))],
        "covariance": covariance.tolist(),
        "weights": list(weights)[:n],
        "smoother": smoother,
        "dof": mp.fsum(smoother[i][i] for i in range(n)),
        "log_likelihood": -(quadratic + mp.log(abs(mp.det(m))) + (n - q) * mp.log(2 * mp.pi)) / 2,
        "loo_mean": [
            right[i] - weights[i] / inverse[i, i] if inverse[i, i] else 0 for i in range(n)
        ],
        "loo_variance": [1 / inverse[i, i] if inverse[i, i] else 0 for i in range(n)],
    }


def minor(k, rows):
    if len({tuple(k[i, :]) for i in rows}) < len(rows):
        return mp.mpf(0)
    return mp.det(mp.matrix([[k[i, j] for j in rows] for i in rows])) if rows else mp.mpf(1)


def point_process(k, size):
    """The probability of every subset, by enumeration."""
    sizes = [size] if size else range(k.rows + 1)
    weights = {z: minor(k, z) for m in sizes for z in combinations(range(k.rows), m)}
    total = mp.fsum(weights.values())
    return {z: weight / total for z, weight in weights.items()}
