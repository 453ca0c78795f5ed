// The Gaussian interpolant in the graded basis, by Eigen on MPFR with no bound on the error.
// Usage: graded_peer EPS BITS DEPTH DIGITS TARGETS < data, a point in [-1, 1]^d and its y a line.
// The series ends 2^-DEPTH below its n-th weight. Prints the value at each line of TARGETS.
#include <cmath>
#include <fstream>
#include <iostream>
#include <queue>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <unsupported/Eigen/MPRealSupport>

using mpfr::mpreal;
using Matrix = Eigen::Matrix<mpreal, Eigen::Dynamic, Eigen::Dynamic>;
using Vector = Eigen::Matrix<mpreal, Eigen::Dynamic, 1>;
using Row = std::vector<mpreal>;

// A monomial is its parent times one coordinate.
struct Monomial
{
    double weight; // log2
    long parent, axis, power;
    bool operator<(const Monomial &other) const
    {
        return std::tie(weight, other.parent) < std::tie(other.weight, parent);
    }
};

static std::vector<Row> read_rows(std::istream &in)
{
    std::vector<Row> rows;
    for (std::string line, word; std::getline(in, line);)
    {
        rows.emplace_back();
        for (std::istringstream words(line); words >> word;)
            rows.back().emplace_back(word);
    }
    return rows;
}

static std::vector<Monomial> heaviest(size_t n, long dim, double rate, double depth)
{
    std::vector<Monomial> kept;
    std::priority_queue<Monomial> waiting;
    waiting.push({0, 0, 0, 0});
    while (kept.size() <= n || waiting.top().weight > kept[n - 1].weight - depth)
    {
        const Monomial m = waiting.top();
        waiting.pop();
        for (long axis = m.axis; axis < dim; axis++)
        {
            const long power = axis == m.axis ? m.power + 1 : 1;
            waiting.push({m.weight + std::log2(rate / static_cast<double>(power)),
                          static_cast<long>(kept.size()), axis, power});
        }
        kept.push_back(m);
    }
    return kept;
}

// The monomials at x, each times exp(-eps^2 |x|^2).
static void features(Vector &res, const std::vector<Monomial> &monomials, const Row &x, long dim,
                     const mpreal &square)
{
    mpreal length = 0;
    for (long axis = 0; axis < dim; axis++)
        length += sqr(x[axis]);
    res(0) = exp(-square * length);
    for (size_t a = 1; a < monomials.size(); a++)
        mpfr_mul(res(a).mpfr_ptr(), res(monomials[a].parent).mpfr_srcptr(),
                 x[monomials[a].axis].mpfr_srcptr(), MPFR_RNDN);
}

int main(int argc, char **argv)
{
    if (argc != 6)
    {
        std::cerr << "usage: graded_peer EPS BITS DEPTH DIGITS TARGETS < data\n";
        return 2;
    }
    mpreal::set_default_prec(std::stoi(argv[2]));
    std::ifstream file(argv[5]);
    const std::vector<Row> data = read_rows(std::cin), targets = read_rows(file);
    const long n = static_cast<long>(data.size()), dim = static_cast<long>(data[0].size()) - 1;
    const mpreal square = sqr(mpreal(argv[1]));
    const auto monomials = heaviest(data.size(), dim, 2 * square.toDouble(), std::stod(argv[3]));
    const long count = static_cast<long>(monomials.size()), rest = count - n;

    Vector root(count), row(count), y(n);
    Matrix v(n, count);
    root(0) = 1;
    for (long a = 1; a < count; a++)
        root(a) = root(monomials[a].parent) * sqrt(2 * square / monomials[a].power);
    for (long i = 0; i < n; i++)
    {
        features(row, monomials, data[i], dim, square);
        v.row(i) = row.transpose();
        y(i) = data[i][dim];
    }
    const Eigen::PartialPivLU<Matrix> lu(v.leftCols(n));
    const Matrix coupling = lu.solve(v.rightCols(rest) * root.tail(rest).asDiagonal());
    const Vector inverse = root.head(n).cwiseInverse(), polynomial = lu.solve(y);
    const Matrix scaled = inverse.asDiagonal() * coupling;
    const Vector side = inverse.cwiseProduct(polynomial);

    // The least squares problem for the later coefficients, through its smaller Gram matrix.
    Matrix gram = Matrix::Identity(std::min(n, rest), std::min(n, rest));
    Vector later, c(count);
    if (rest < n)
    {
        gram.selfadjointView<Eigen::Lower>().rankUpdate(scaled.transpose());
        later = gram.llt().solve(scaled.transpose() * side);
    }
    else
    {
        gram.selfadjointView<Eigen::Lower>().rankUpdate(scaled);
        later = scaled.transpose() * gram.llt().solve(side);
    }
    c << polynomial - coupling * later, later.cwiseProduct(root.tail(rest));
    for (const Row &x : targets)
    {
        features(row, monomials, x, dim, square);
        mpfr_printf("%.*Re\n", std::stoi(argv[4]) + 2, row.dot(c).mpfr_srcptr());
    }
}
