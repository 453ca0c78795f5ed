"""Random kernels and sites, each kernel with an mpmath twin that shares no code with flatlimit."""

from fractions import Fraction as F
from functools import cache

from mpmath import mp, mpf


def real(x):
    return mpf(x.numerator) / x.denominator if isinstance(x, F) else mpf(x)


@cache
def rough_constant(nu, dps):
    return mp.gamma(-nu) / mp.gamma(nu)


def matern(nu):
    def profile(u):
        """By the ascending series, since mpmath's besselk is slow at thousands of digits."""
        if not u or u > 300:
            z = mp.sqrt(2 * real(nu)) * u
            with mp.workdps(120):
                return (
                    2 * (z / 2) ** real(nu) * mp.besselk(real(nu), z) / mp.gamma(real(nu))
                    if u
                    else 1
                )
        w = real(nu) * u * u / 2
        if nu.denominator > 1:
            rough = rough_constant(real(nu), mp.dps) * w ** real(nu) * mp.hyp0f1(1 + real(nu), w)
            return mp.hyp0f1(1 - real(nu), w) + rough
        m = int(nu)
        total = mp.fsum(w**j / (mp.factorial(j) * mp.rf(1 - m, j)) for j in range(m))
        term = (-1) ** (m + 1) * w**m / (mp.factorial(m) * mp.factorial(m - 1))
        h, j = mp.log(w) + 2 * mp.euler - mp.fsum(mpf(1) / k for k in range(1, m + 1)), 0
        while abs(term) > mp.eps or j * j < w:
            total, j = total + term * h, j + 1
            term, h = term * w / (j * (j + m)), h - mpf(2 * j + m) / (j * (j + m))
        return total

    def closed(u):
        z, m = mp.sqrt(2 * real(nu)) * u, int(nu)
        terms = (mp.binomial(m, k) * (2 * z) ** k / mp.ff(2 * m, k) for k in range(m + 1))
        return mp.exp(-z) * mp.fsum(terms)

    return closed if nu.denominator == 2 else profile


# name, arguments, profile
DEFINITE = [
    ("gaussian", "", lambda u: mp.exp(-u * u)),
    ("gaussian", "", lambda u: mp.exp(-u * u)),
    ("se", "", lambda u: mp.exp(-u * u / 2)),
    ("exponential", "", lambda u: mp.exp(-u)),
    ("iq", "", lambda u: 1 / (1 + u * u)),
    ("imq", "", lambda u: 1 / mp.sqrt(1 + u * u)),
    ("rq", "alpha=3/2", lambda u: (1 + u * u / 3) ** -1.5),
    ("wendland", "", lambda u: max(1 - u, 0) ** 4 * (1 + 4 * u)),
    ("radial", "(1+r)*exp(-r)", lambda u: (1 + u) * mp.exp(-u)),
    ("radial", "exp(-r^1.5)", lambda u: mp.exp(-(u**1.5))),
    ("radial", "1/cosh(r)", lambda u: mp.sech(u)),
    *[
        ("matern", f"nu={nu}", matern(F(nu)))
        for nu in ("3/2", "5/2", "7/2", "5/4", "1", "2", "2/5")
    ],
]
OTHERS = [
    ("mq", "", lambda u: mp.sqrt(1 + u * u)),
    ("sinc", "", lambda u: mp.sinc(u)),
    ("cosine", "", lambda u: mp.cos(u)),
    ("radial", "exp(-2*sin(pi*r)^2)", lambda u: mp.exp(-2 * mp.sinpi(u) ** 2)),
    ("radial", "r^3", lambda u: u**3),
    ("radial", "r^2*log(r)", lambda u: u * u * mp.log(u) if u else 0),
    ("radial", "(1-cos(r))/r^2", lambda u: mp.sinc(u / 2) ** 2 / 2),
]


class Kernel:
    def __init__(self, text, function):
        self.text, self.function = text, function

    def matrix(self, a, b, eps, p=0):
        """eps^-p k(eps a_i, eps b_j) at the current precision."""
        eps = real(eps)
        left, right = ([[eps * real(c) for c in x] for x in points] for points in (a, b))
        return mp.matrix([[self.function(x, y) for y in right] for x in left]) * eps ** -real(p)


def leaf(rng, axes, definite):
    name, arguments, profile = rng.choice(DEFINITE if definite or rng.random() < 0.6 else OTHERS)
    scales = [F(1)] * len(axes)
    words = [arguments] if arguments else []
    if rng.random() < 0.3:
        scales = [rng.choice([F(1, 2), F(3), F(7, 5)]) for _ in axes]
        words.append("l=[" + ",".join(map(str, scales)) + "]")

    def function(x, y):
        squares = (((x[k] - y[k]) / real(s)) ** 2 for k, s in zip(axes, scales))
        return profile(mp.sqrt(mp.fsum(squares)))

    return Kernel(name + (f"({', '.join(words)})" if words else ""), function)


def combine(a, b, product):
    if product:
        return Kernel(f"({a.text})*({b.text})", lambda x, y: a.function(x, y) * b.function(x, y))
    return Kernel(f"{a.text}+{b.text}", lambda x, y: a.function(x, y) + b.function(x, y))


def kernel(rng, dim, definite=False):
    """With `definite`, a kernel that is strictly positive definite on distinct points."""
    axes, draw = range(dim), rng.random()
    if not definite and rng.random() < 0.25:
        return composed(rng, dim)
    first = leaf(rng, axes, definite)
    if draw < 0.5:
        return first
    if draw < 0.6:
        return combine(Kernel("17/10", lambda x, y: mpf(17) / 10), first, True)
    if draw < 0.8:
        return combine(first, leaf(rng, axes, definite), rng.random() < 0.5)
    if draw < 0.87 or dim == 1:
        linear = Kernel("(1+linear)^2", lambda x, y: (1 + mp.fdot(x, y)) ** 2)
        return combine(first, linear, False) if definite or rng.random() < 0.6 else linear
    parts = [leaf(rng, [k], True) for k in axes]
    product = definite or rng.random() < 0.5
    result = None
    for k, part in enumerate(parts):
        part = Kernel(f"on({part.text},{k + 1})", part.function)
        result = combine(result, part, product) if result else part
    return result


def periodic(rng, dim):
    period, scale = rng.choice([F(1), F(7, 10), F(3)]), rng.choice([F(1), F(3, 4)])
    if rng.random() < 0.5:
        text = f"spectral(frequency={period}, l={scale})"

        def factor(t):
            return mp.exp(-((t / real(scale)) ** 2) / 2) * mp.cospi(2 * t * real(period))
    else:
        text = f"periodic(period={period}, l={scale})"

        def factor(t):
            return mp.exp(-2 * (mp.sinpi(t / real(period)) / real(scale)) ** 2)

    return Kernel(text, lambda x, y: mp.fprod(factor(a - b) for a, b in zip(x, y)))


FORMULAS = [
    ("x^2", lambda t: t * t),
    ("sin(x)", mp.sin),
    ("1/(1+x^2)", lambda t: 1 / (1 + t * t)),
    ("x+x^3/2", lambda t: t + t**3 / 2),
    ("cos(x)", mp.cos),
]


def coincide(x, y):
    """Up to rounding, since a mirror image such as 1 - 2/7 is not exact."""
    return mpf(all(mp.almosteq(a, b, mp.ldexp(1, 20 - mp.prec), 0) for a, b in zip(x, y)))


def composed(rng, dim, depth=2):
    """A semidefinite kernel from the forms of the language."""
    if depth == 0 or rng.random() < 0.2:
        return periodic(rng, dim) if rng.random() < 0.3 else leaf(rng, range(dim), True)
    inner, draw = composed(rng, dim, depth - 1), rng.randrange(6)
    k, (text, f), c = inner.function, rng.choice(FORMULAS), rng.choice([F(0), F(1, 2)])

    def pulled(name, g):
        return Kernel(name, lambda x, y: k([g(t) for t in x], [g(t) for t in y]))

    def images(x):
        return x, [2 * real(c) - t for t in x]

    if draw == 0:
        return pulled(f"warp({inner.text}, {text})", f)
    if draw == 1:
        return pulled(f"fold({inner.text}, {c})", lambda t: min(t, 2 * real(c) - t))
    if draw == 2:
        name = f"modulate({inner.text}, {text.replace('x', f'x{dim}')})"
        return Kernel(name, lambda x, y: f(x[-1]) * f(y[-1]) * k(x, y))
    if draw == 3:

        def mean(x, y):
            return mp.fsum(k(a, b) for a in images(x) for b in images(y)) / 4

        return Kernel(f"symmetrize({inner.text}, {c})", mean)
    if draw == 4:
        return combine(inner, Kernel("white", coincide), False)

    def sheet(x, y):
        return mp.fprod(min(a * a, b * b) for a, b in zip(x, y))

    return combine(inner, Kernel("warp(brownian, x^2)", sheet), rng.random() < 0.5)


def number(rng):
    return F(rng.randint(-1000, 1000), 1000)


def sites(rng, dim, wild=False):
    """Generic, on a grid, a line or a circle, perhaps with repeats; if wild, also badly scaled."""
    n, shape = rng.randint(1, 9), rng.random()
    if shape < 0.2 and dim <= 2:
        side = [rng.randint(2, 3) if dim > 1 else n for _ in range(dim)]
        points = [[F(i)] for i in range(side[0])]
        if dim == 2:
            points = [[x, F(j, 2)] for (x,) in points for j in range(side[1])]
    elif shape < 0.3 and dim > 1:
        points = [[t * (k + 1) + k for k in range(dim)] for t in (number(rng) for _ in range(n))]
        points = points[:6]
    elif shape < 0.4 and dim == 2:
        turns = [F(rng.randint(-20, 20), 7) for _ in range(n)]
        points = [[(1 - t * t) / (1 + t * t), 2 * t / (1 + t * t)] for t in turns]
    else:
        points = [[number(rng) for _ in range(dim)] for _ in range(n)]
    if rng.random() < 0.25:
        points += [rng.choice(points) for _ in range(rng.randint(1, 3))]
    if wild and rng.random() < 0.15:
        points.append([c + F(1, 10 ** rng.randint(6, 30)) for c in points[0]])
    if wild and rng.random() < 0.1:
        points = [[c + 10**9 for c in x] for x in points]
    rng.shuffle(points)
    return points
