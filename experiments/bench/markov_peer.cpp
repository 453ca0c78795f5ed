// Regression with a Matern 3/2 kernel by Kalman's filter and a backward smoother, on Eigen and MPFR
// with no bound on the error.
// Usage: markov_peer LENGTH NOISE TARGETS BITS DIGITS < rows of x and y.
// Prints the log likelihood, and then the mean and the variance at equispaced targets in [0, 1].
#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include <Eigen/Core>
#include <unsupported/Eigen/MPRealSupport>

using mpfr::mpreal;
using Matrix = Eigen::Matrix<mpreal, 2, 2>;
using Vector = Eigen::Matrix<mpreal, 2, 1>;

struct Stop
{
    mpreal x, y;
    bool observed;
};

// What the smoother needs of a stop: the move to it, and the prediction there.
struct Record
{
    Matrix move, covariance;
    Vector mean;
};

int main(int argc, char **argv)
{
    if (argc != 6)
    {
        std::cerr << "usage: markov_peer LENGTH NOISE TARGETS BITS DIGITS < rows\n";
        return 2;
    }
    mpreal::set_default_prec(std::stoi(argv[4]));
    const mpreal rate = sqrt(mpreal(3)) / mpreal(argv[1]), noise(argv[2]);
    const long targets = std::stol(argv[3]);
    std::vector<Stop> stops;
    for (std::string x, y; std::cin >> x >> y;)
        stops.push_back({mpreal(x), mpreal(y), true});
    const size_t rows = stops.size();
    for (long i = 0; i < targets; i++)
        stops.push_back({mpreal(i) / (targets - 1), 0, false});
    std::sort(stops.begin(), stops.end(), [](const Stop &a, const Stop &b) { return a.x < b.x; });

    // The state is f and f' / rate, whose prior covariance is the identity.
    std::vector<Record> records;
    Matrix move, covariance = Matrix::Identity();
    Vector mean = Vector::Zero();
    mpreal quadratic = 0, determinant = 1;
    records.reserve(stops.size());
    for (size_t i = 0; i < stops.size(); i++)
    {
        const mpreal z = rate * (stops[i].x - stops[i ? i - 1 : 0].x);
        move << 1 + z, z, -z, 1 - z;
        move *= exp(-z);
        mean = move * mean;
        covariance =
            move * (covariance - Matrix::Identity()) * move.transpose() + Matrix::Identity();
        records.push_back({move, covariance, mean});
        if (!stops[i].observed)
            continue;
        const mpreal variance = covariance(0, 0) + noise, residual = stops[i].y - mean(0);
        const Vector gain = covariance.col(0) / variance;
        quadratic += residual * residual / variance;
        determinant *= variance;
        mean += gain * residual;
        covariance -= (gain * covariance.row(0)).eval();
    }

    std::vector<Vector> found;
    Matrix information = Matrix::Zero();
    Vector pull = Vector::Zero();
    for (size_t i = stops.size(); i-- > 0;)
    {
        const Record &r = records[i];
        const Vector column = r.covariance.col(0);
        if (stops[i].observed)
        {
            const mpreal variance = column(0) + noise;
            Matrix kept = Matrix::Identity();
            kept.col(0) -= column / variance;
            pull = kept.transpose() * pull;
            pull(0) += (stops[i].y - r.mean(0)) / variance;
            information = kept.transpose() * information * kept;
            information(0, 0) += 1 / variance;
        }
        else
            found.emplace_back(r.mean(0) + column.dot(pull),
                               column(0) - column.dot(information * column));
        pull = r.move.transpose() * pull;
        information = r.move.transpose() * information * r.move;
    }
    std::cout.precision(std::stoi(argv[5]) + 2);
    std::cout << -(quadratic + log(determinant) + rows * log(2 * mpfr::const_pi())) / 2 << '\n';
    for (size_t i = found.size(); i-- > 0;)
        std::cout << found[i](0) << ' ' << found[i](1) << '\n';
}
