#define VIENNACL_WITH_OPENCL
#ifdef _OPENMP
#define VIENNACL_WITH_OPENMP
#endif
#define CL_TARGET_OPENCL_VERSION 120
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/jacobi_precond.hpp>

#include "sparse/contender.h"

namespace bench {
namespace {

namespace vcl = ::viennacl;

class ViennaCg final : public Contender {
 public:
  ViennaCg(const System& system, const vcl::context& place)
      : a_(place), b_(system.rows(), place), x_(system.rows(), place) {
    a_.set(system.starts.data(), system.columns.data(), system.values.data(), system.rows(), system.rows(),
           system.values.size());
    vcl::fast_copy(system.b, b_);
    jacobi_ = std::make_unique<Jacobi>(a_, vcl::linalg::jacobi_tag());
  }

  void iterate(int iterations) override {
    x_ = vcl::linalg::solve(a_, b_, vcl::linalg::cg_tag(1e-100, iterations), *jacobi_);
    vcl::backend::finish();
  }

  std::vector<double> solution() override {
    std::vector<double> x(x_.size());
    vcl::fast_copy(x_, x);
    return x;
  }

 private:
  using Jacobi = vcl::linalg::jacobi_precond<vcl::compressed_matrix<double>>;
  vcl::compressed_matrix<double> a_;
  vcl::vector<double> b_;
  vcl::vector<double> x_;
  std::unique_ptr<Jacobi> jacobi_;
};

}  // namespace

std::unique_ptr<Contender> viennacl(const System& system, bool on_opencl) {
  return std::make_unique<ViennaCg>(system, vcl::context(on_opencl ? vcl::OPENCL_MEMORY : vcl::MAIN_MEMORY));
}

}  // namespace bench
