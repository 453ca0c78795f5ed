// The fastest uncertified peer: Eigen on MPFR.
// Usage: eigen_peer values|vectors KERNEL EPS BITS DIGITS < points, one point a line.
//        eigen_peer predict|loo KERNEL EPS BITS DIGITS P NOISE < rows
// A regression's rows end in y, and the points to predict at follow them without one.
#include <functional>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <unsupported/Eigen/MPRealSupport>

using mpfr::mpreal;
using Matrix = Eigen::Matrix<mpreal, Eigen::Dynamic, Eigen::Dynamic>;

// Each takes the squared distance.
static const std::map<std::string, std::function<mpreal(const mpreal &)>> kernels = {
    {"gaussian", [](const mpreal &s) { return exp(-s); }},
    {"exponential", [](const mpreal &s) { return exp(-sqrt(s)); }},
    {"iq", [](const mpreal &s) { return 1 / (1 + s); }},
    {"imq", [](const mpreal &s) { return rec_sqrt(1 + s); }},
    {"mq", [](const mpreal &s) { return sqrt(1 + s); }},
    {"rq(alpha=2)", [](const mpreal &s) { return 1 / sqr(1 + s / 4); }},
    {"sinc", [](const mpreal &s) { return s == 0 ? mpreal(1) : sin(sqrt(s)) / sqrt(s); }},
    {"wendland",
     [](const mpreal &s)
     {
         mpreal r = sqrt(s);
         return r >= 1 ? mpreal(0) : sqr(sqr(1 - r)) * (1 + 4 * r);
     }},
    {"matern(nu=3/2)",
     [](const mpreal &s)
     {
         mpreal z = sqrt(3 * s);
         return (1 + z) * exp(-z);
     }},
    {"matern(nu=5/2)",
     [](const mpreal &s)
     {
         mpreal z = sqrt(5 * s);
         return (1 + z + 5 * s / 3) * exp(-z);
     }},
};

using Rows = std::vector<std::vector<mpreal>>;

struct Problem
{
    std::function<mpreal(const mpreal &)> profile;
    mpreal eps_square;
    size_t dim;
    int digits;

    mpreal kernel(const std::vector<mpreal> &x, const std::vector<mpreal> &y) const
    {
        mpreal square = 0;
        for (size_t axis = 0; axis < dim; axis++)
            square += sqr(x[axis] - y[axis]);
        return profile(eps_square * square);
    }

    Matrix lower_triangle(const Rows &rows, long n) const
    {
        Matrix k(n, n);
        for (long i = 0; i < n; i++)
            for (long j = 0; j <= i; j++)
                k(i, j) = kernel(rows[i], rows[j]);
        return k;
    }

    void print(const mpreal &x) const
    {
        mpfr_printf("%.*Re\n", digits + 2, x.mpfr_srcptr());
    }
};

static bool spectrum(const Problem &problem, const Rows &points, bool vectors)
{
    const long n = static_cast<long>(points.size());
    Eigen::SelfAdjointEigenSolver<Matrix> solver(problem.lower_triangle(points, n),
                                                 vectors ? Eigen::ComputeEigenvectors
                                                         : Eigen::EigenvaluesOnly);
    for (long i = n - 1; i >= 0; i--)
    {
        problem.print(solver.eigenvalues()(i));
        for (long j = 0; vectors && j < n; j++)
            mpfr_printf(" %.*Rf", problem.digits, solver.eigenvectors()(j, i).mpfr_srcptr());
    }
    return solver.info() == Eigen::Success;
}

// Prints a mean and a variance for each further point, or for each row that is left out.
static bool regression(const Problem &problem, const Rows &rows, const mpreal &amplitude,
                       const mpreal &noise, bool loo)
{
    long n = 0;
    while (n < static_cast<long>(rows.size()) && rows[n].size() > problem.dim)
        n++;
    Matrix k = problem.lower_triangle(rows, n), y(n, 1), cross(n, 1);
    for (long i = 0; i < n; i++)
    {
        k(i, i) += noise / amplitude;
        y(i) = rows[i].back();
    }
    const Eigen::LLT<Matrix> factor(k);
    const Matrix weights = factor.solve(y);
    for (long i = 0; loo && i < n; i++)
    {
        Matrix unit = Matrix::Identity(n - i, 1);
        factor.matrixLLT()
            .bottomRightCorner(n - i, n - i)
            .triangularView<Eigen::Lower>()
            .solveInPlace(unit);
        problem.print(y(i) - weights(i) / unit.squaredNorm());
        problem.print(amplitude / unit.squaredNorm());
    }
    for (size_t a = n; a < rows.size(); a++)
    {
        for (long i = 0; i < n; i++)
            cross(i) = problem.kernel(rows[a], rows[i]);
        problem.print(cross.col(0).dot(weights.col(0)));
        factor.matrixL().solveInPlace(cross);
        problem.print(amplitude * (problem.profile(0) - cross.squaredNorm()));
    }
    return factor.info() == Eigen::Success;
}

int main(int argc, char **argv)
{
    const bool regress = argc == 8;
    if ((argc != 6 && !regress) || !kernels.count(argv[2]))
    {
        std::cerr << "usage: eigen_peer JOB KERNEL EPS BITS DIGITS [P NOISE] < rows\n";
        return 2;
    }
    mpreal::set_default_prec(std::stoi(argv[4]));
    Rows rows;
    for (std::string line, word; std::getline(std::cin, line);)
    {
        rows.emplace_back();
        for (std::istringstream words(line); words >> word;)
            rows.back().emplace_back(word);
    }
    const std::string job = argv[1];
    const mpreal eps(argv[3]);
    const Problem problem{kernels.at(argv[2]), sqr(eps), rows[0].size() - regress,
                          std::stoi(argv[5])};
    return regress ? !regression(problem, rows, pow(eps, -mpreal(argv[6])), mpreal(argv[7]),
                                 job == "loo")
                   : !spectrum(problem, rows, job == "vectors");
}
