// Eigen at its best: rows in order and both triangles, which is what lets it use OpenMP.
#include <Eigen/IterativeLinearSolvers>

#include "sparse/contender.h"

namespace bench {
namespace {

class EigenCg final : public Contender {
 public:
  explicit EigenCg(const System& system)
      : a_(Eigen::Map<const Matrix>(system.rows(), system.rows(), system.starts.back(), system.starts.data(),
                                    system.columns.data(), system.values.data())),
        b_(Eigen::Map<const Eigen::VectorXd>(system.b.data(), system.rows())),
        solver_(a_) {
    solver_.setTolerance(0);
  }

  void iterate(int iterations) override { x_ = solver_.setMaxIterations(iterations).solve(b_); }
  std::vector<double> solution() override { return {x_.begin(), x_.end()}; }

 private:
  using Matrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;
  Matrix a_;
  Eigen::VectorXd b_;
  Eigen::VectorXd x_;
  Eigen::ConjugateGradient<Matrix, Eigen::Lower | Eigen::Upper> solver_;
};

}  // namespace

std::unique_ptr<Contender> eigen(const System& system) { return std::make_unique<EigenCg>(system); }

}  // namespace bench
