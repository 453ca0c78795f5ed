// Gaussian stencils for the Laplacian, by Eigen on MPFR with no bound on the error.
// Usage: stencil_peer NEIGHBOURS EPS BITS DIGITS < points, one point a line.
// Prints a line of weights for each point, the nearest node's first.
#include <algorithm>
#include <iostream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <Eigen/Cholesky>
#include <unsupported/Eigen/MPRealSupport>

using mpfr::mpreal;
using Matrix = Eigen::Matrix<mpreal, Eigen::Dynamic, Eigen::Dynamic>;
template <class Number> using Points = std::vector<std::vector<Number>>;

template <class Number> static Number square_distance(const Points<Number> &x, size_t i, size_t j)
{
    Number square = 0;
    for (size_t axis = 0; axis < x[i].size(); axis++)
    {
        const Number gap = x[i][axis] - x[j][axis];
        square += gap * gap;
    }
    return square;
}

int main(int argc, char **argv)
{
    if (argc != 5)
    {
        std::cerr << "usage: stencil_peer NEIGHBOURS EPS BITS DIGITS < points\n";
        return 2;
    }
    const long count = std::stol(argv[1]);
    const int digits = std::stoi(argv[4]);
    mpreal::set_default_prec(std::stoi(argv[3]));
    Points<mpreal> points;
    Points<double> rough;
    for (std::string line, word; std::getline(std::cin, line);)
    {
        points.emplace_back();
        rough.emplace_back();
        for (std::istringstream words(line); words >> word;)
        {
            points.back().emplace_back(word);
            rough.back().push_back(std::stod(word));
        }
    }
    const mpreal scale = sqr(mpreal(argv[2]));
    const long dim = static_cast<long>(points[0].size());
    std::vector<std::pair<double, size_t>> near(points.size());
    Matrix k(count, count), weights(count, 1);
    for (size_t target = 0; target < points.size(); target++)
    {
        for (size_t j = 0; j < points.size(); j++)
            near[j] = {square_distance(rough, target, j), j};
        std::partial_sort(near.begin(), near.begin() + count, near.end());
        for (long i = 0; i < count; i++)
        {
            for (long j = 0; j <= i; j++)
                k(i, j) = exp(-scale * square_distance(points, near[i].second, near[j].second));
            const mpreal s = scale * square_distance(points, target, near[i].second);
            weights(i) = scale * (4 * s - 2 * dim) * k(i, 0);
        }
        Eigen::LLT<Eigen::Ref<Matrix>>(k).solveInPlace(weights);
        for (long i = 0; i < count; i++)
            mpfr_printf("%.*Re%c", digits + 2, weights(i).mpfr_srcptr(),
                        i + 1 < count ? ' ' : '\n');
    }
}
