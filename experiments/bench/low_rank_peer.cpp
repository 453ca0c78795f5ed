// Regression with `se` and noise through a pivoted Cholesky factor, by Eigen on MPFR with no bound
// on the error. Usage: low_rank_peer LENGTH NOISE TARGETS BITS DIGITS < table. TARGETS is a file.
// Prints the log likelihood, and then a mean and a variance for each target.
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include <Eigen/Cholesky>
#include <unsupported/Eigen/MPRealSupport>

using mpfr::mpreal;
using Matrix = Eigen::Matrix<mpreal, Eigen::Dynamic, Eigen::Dynamic>;
using Vector = Eigen::Matrix<mpreal, Eigen::Dynamic, 1>;
using Table = std::vector<std::vector<mpreal>>;

// The factorisation stops at a residual this many bits above the rounding error.
constexpr int GUARD_BITS = 8;

static void append_rows(Table &table, std::istream &in)
{
    for (std::string line, word; std::getline(in, line);)
    {
        table.emplace_back();
        for (std::istringstream words(line); words >> word;)
            table.back().emplace_back(word);
    }
}

// A row of features for each point.
static Matrix factor(const Table &x, size_t dim, const mpreal &scale, int bits)
{
    const long count = static_cast<long>(x.size());
    std::vector<Vector> columns;
    Vector left = Vector::Ones(count);
    mpreal square, gap;
    for (long pivot = 0; left.maxCoeff(&pivot) > ldexp(mpreal(1), GUARD_BITS - bits);)
    {
        Vector column(count);
        const mpreal root = rec_sqrt(left(pivot));
        for (long i = 0; i < count; i++)
        {
            square = 0;
            for (size_t axis = 0; axis < dim; axis++)
            {
                gap = x[i][axis];
                gap -= x[pivot][axis];
                square += gap *= gap;
            }
            column(i) = exp(square *= scale);
            for (const Vector &earlier : columns)
            {
                gap = earlier(i);
                column(i) -= gap *= earlier(pivot);
            }
            gap = column(i) *= root;
            left(i) -= gap *= gap;
        }
        left(pivot) = 0;
        columns.push_back(std::move(column));
    }
    Matrix features(count, static_cast<long>(columns.size()));
    for (long k = 0; k < features.cols(); k++)
        features.col(k).swap(columns[k]);
    return features;
}

int main(int argc, char **argv)
{
    if (argc != 6)
    {
        std::cerr << "usage: low_rank_peer LENGTH NOISE TARGETS BITS DIGITS < table\n";
        return 2;
    }
    const int bits = std::stoi(argv[4]), digits = std::stoi(argv[5]) + 2;
    mpreal::set_default_prec(bits);
    const mpreal noise(argv[2]);
    Table x;
    std::ifstream targets(argv[3]);
    append_rows(x, std::cin);
    const long n = static_cast<long>(x.size());
    append_rows(x, targets);
    Vector y(n);
    for (long i = 0; i < n; i++)
        y(i) = x[i].back();

    const Matrix features = factor(x, x[0].size() - 1, -1 / (2 * sqr(mpreal(argv[1]))), bits);
    const long rank = features.cols();
    Matrix a = noise * Matrix::Identity(rank, rank);
    for (long i = 0; i < rank; i++)
        a.row(i).head(i + 1) +=
            features.col(i).head(n).transpose() * features.topLeftCorner(n, i + 1);
    const Eigen::LLT<Matrix> cholesky(a);
    const Vector data = cholesky.matrixL().solve(features.topRows(n).transpose() * y);
    const Matrix images =
        cholesky.matrixL().solve(features.bottomRows(features.rows() - n).transpose());

    mpreal deviance = (y.squaredNorm() - data.squaredNorm()) / noise +
                      n * log(2 * mpfr::const_pi()) + (n - rank) * log(noise);
    for (long k = 0; k < rank; k++)
        deviance += 2 * log(cholesky.matrixLLT()(k, k));
    mpfr_printf("%.*Re\n", digits, (-deviance / 2).mpfr_srcptr());
    for (long i = 0; i < images.cols(); i++)
        mpfr_printf("%.*Re %.*Re\n", digits, images.col(i).dot(data).mpfr_srcptr(), digits,
                    (noise * images.col(i).squaredNorm()).mpfr_srcptr());
}
