// The fastest uncertified peer: Eigen's SelfAdjointEigenSolver on MPFR.
// Usage: eigen_peer KERNEL EPS BITS DIGITS VECTORS < points, one point a line.
#include <functional>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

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

int main(int argc, char **argv)
{
    if (argc != 6 || !kernels.count(argv[1]))
    {
        std::cerr << "usage: eigen_peer KERNEL EPS BITS DIGITS VECTORS < points\n";
        return 2;
    }
    mpreal::set_default_prec(std::stoi(argv[3]));
    const auto &kernel = kernels.at(argv[1]);
    const mpreal eps_square = sqr(mpreal(argv[2]));
    const int digits = std::stoi(argv[4]);
    const bool vectors = std::stoi(argv[5]);

    std::vector<std::vector<mpreal>> points;
    for (std::string line, word; std::getline(std::cin, line);)
    {
        points.emplace_back();
        for (std::istringstream words(line); words >> word;)
            points.back().emplace_back(word);
    }
    const long n = static_cast<long>(points.size());
    Matrix k(n, n);
    for (long i = 0; i < n; i++)
        for (long j = 0; j <= i; j++)
        {
            mpreal square = 0;
            for (size_t axis = 0; axis < points[i].size(); axis++)
                square += sqr(points[i][axis] - points[j][axis]);
            k(i, j) = kernel(eps_square * square);
        }
    Eigen::SelfAdjointEigenSolver<Matrix> solver(k, vectors ? Eigen::ComputeEigenvectors
                                                            : Eigen::EigenvaluesOnly);
    for (long i = n - 1; i >= 0; i--)
    {
        mpfr_printf("%.*Re", digits + 2, solver.eigenvalues()(i).mpfr_srcptr());
        for (long j = 0; vectors && j < n; j++)
            mpfr_printf(" %.*Rf", digits, solver.eigenvectors()(j, i).mpfr_srcptr());
        mpfr_printf("\n");
    }
    return solver.info() == Eigen::Success ? 0 : 1;
}
