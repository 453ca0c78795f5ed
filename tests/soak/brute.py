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
        "inverse": inverse,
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


def split_mix(state):
    while True:
        state = (state + 0x9E3779B97F4A7C15) % 2**64
        mixed = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB % 2**64
        yield mixed ^ mixed >> 31


def path(mean, covariance, seed, index):
    """The mean plus the symmetric root of the covariance times that path's normal numbers."""
    stream = split_mix(next(split_mix(next(split_mix(seed)) + index)))
    pairs = [(mp.mpf(next(stream) | 1) / 2**64, mp.mpf(next(stream)) / 2**63) for _ in mean]
    z = mp.matrix([mp.sqrt(-2 * mp.log(u)) * mp.cospi(v) for u, v in pairs])
    values, vectors = mp.eigsy(mp.matrix(covariance))
    root = vectors * mp.diag([mp.sqrt(max(value, 0)) for value in values]) * vectors.T
    return list(mp.matrix(mean) + root * z)


def periodic_part(order, rate, period, harmonics, domain):
    """B(x)^T G^-1 B(y) for nu = order - 1/2, with G from complex exponentials on the domain."""
    a, b = domain
    waves = [(z, 2 * mp.pi * m / period) for m in range(1, harmonics + 1) for z in (1, -1j)]
    q = [2, 4, mp.mpf(16) / 3][order - 1] * rate ** (2 * order - 1)
    state = [[[8]], [[8, 0], [0, 8]], [[9, 0, 3], [0, 24, 0], [3, 0, 9]]][order - 1]

    def integral(w):
        return (mp.expj(w * b) - mp.expj(w * a)) / (1j * w) if w else b - a

    def start(z, w):
        return mp.matrix([mp.re(z * (1j * w / rate) ** k * mp.expj(w * a)) for k in range(order)])

    def inner(one, other):
        u, v = (z * (rate + 1j * w) ** order for z, w in (one, other))
        sums = u * v * integral(one[1] + other[1]) + u * mp.conj(v) * integral(one[1] - other[1])
        return mp.re(sums) / (2 * q) + (start(*one).T * mp.matrix(state) * start(*other))[0] / 8

    inverse = mp.matrix([[inner(one, other) for other in waves] for one in waves]) ** -1

    def basis(x):
        return mp.matrix([mp.re(z * mp.expj(w * x[0])) for z, w in waves])

    return lambda x, y: (basis(x).T * inverse * basis(y))[0]
