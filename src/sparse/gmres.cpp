// One cycle of Saad and Schultz's GMRES, preconditioned from the right so that it minimises the true residual. The
// device builds the basis a batch ahead, and the host then catches up with the small least-squares problem.
#include <algorithm>
#include <cmath>
#include <vector>

#include "sparse/krylov.h"

namespace inlay::sparse {
namespace {

class Gmres final : public Krylov {
 public:
  Gmres(const System& system, Heap& heap, int32_t restart)
      : system_(system),
        backend_(system.backend),
        n_(system.rows),
        restart_(static_cast<int32_t>(std::clamp<int64_t>(n_, 1, restart))),
        slot_count_(column_slot(backend_.batch())),
        slots_(heap, slot_count_),
        triangle_(heap, int64_t{restart_} * restart_),
        rotations_(heap, restart_),
        rhs_(heap, restart_ + 1),
        space_(backend_.allocate(n_)) {
    backend_.reserve_slots(slot_count_);
    for (int32_t j = 0; j < restart_; ++j) basis_.emplace_back(backend_.allocate(n_));
  }

  Halt improve(const Run& run) override {
    backend_.restart();
    first_ = run.r;
    rhs_[0] = 1;
    int32_t size = 0;
    Halt halt = kRunning;
    for (bool goes_on = true; goes_on && halt == kRunning && size < restart_;) {
      const auto batch = static_cast<int32_t>(
          std::min<int64_t>(std::min(backend_.batch(), restart_ - size), run.monitor.iterations_left()));
      for (int32_t i = 0; i < batch; ++i) extend_basis(size + i, column_slot(i));
      backend_.read_slots(0, slots_.data(), slot_count_);
      for (int32_t i = 0; i < batch && goes_on && halt == kRunning; ++i) {
        if (!add_column(size, &slots_[column_slot(i)])) {
          halt = kBroken;
          break;
        }
        goes_on = run.monitor.record(std::abs(rhs_[++size]));
        if (std::abs(rhs_[size]) <= run.target) halt = kReached;
      }
    }
    backend_.restart();
    combine_basis(size, run.e);
    return halt;
  }

 private:
  struct Rotation {
    double cosine;
    double sine;
  };

  Slot column_slot(int32_t in_batch) const { return kFirstMethodSlot + in_batch * (restart_ + 1); }
  Vector basis(int32_t j) const { return j == 0 ? first_ : static_cast<Vector>(basis_[j - 1]); }

  // By modified Gram-Schmidt: each subtraction also takes the next projection. The last slot gets a squared length.
  void extend_basis(int32_t j, Slot h) {
    Vector w = basis(j + 1);
    Vector from = system_.precondition(basis(j), space_);
    backend_.run(
        {.length = n_, .out = w, .matrix = system_.matrix, .first = {from}, .product = h, .partner = basis(0)});
    for (int32_t i = 0; i <= j; ++i) {
      backend_.run({.length = n_,
                    .out = w,
                    .first = {w},
                    .second = {basis(i), ratio(-1, h + i, kOne)},
                    .product = h + i + 1,
                    .partner = basis(i + 1)});
    }
    backend_.run({.length = n_, .out = w, .first = {w, {1, {kOne, kOne}, {h + j + 1, kOne}, true}}});
  }

  // Turns a column of the Hessenberg matrix into one of the triangle. False if that would be singular.
  bool add_column(int32_t j, double* h) {
    double length = 0;
    for (int32_t i = 0; i < j; ++i) {
      const auto [c, s] = rotations_[i];
      length += std::abs(triangle_[j * restart_ + i] = c * h[i] + s * h[i + 1]);
      h[i + 1] = c * h[i + 1] - s * h[i];
    }
    const double pivot = std::sqrt(h[j] * h[j] + h[j + 1]);
    if (!std::isfinite(pivot) || !(pivot > 1e-15 * length)) return false;
    triangle_[j * restart_ + j] = pivot;
    rotations_[j] = {h[j] / pivot, std::sqrt(h[j + 1]) / pivot};
    rhs_[j + 1] = -rotations_[j].sine * rhs_[j];
    rhs_[j] *= rotations_[j].cosine;
    return true;
  }

  void combine_basis(int32_t size, Vector e) {
    if (size == 0) return backend_.clear(e, n_);
    for (int32_t j = size; j-- > 0;) {
      const double y = rhs_[j] / triangle_[j * restart_ + j];
      for (int32_t i = 0; i < j; ++i) rhs_[i] -= y * triangle_[j * restart_ + i];
      backend_.run(
          {.length = n_, .out = space_, .first = {basis(j), {y}}, .second = {j + 1 < size ? Vector{space_} : nullptr}});
    }
    if (system_.precondition(space_, e) != e) backend_.run({.length = n_, .out = e, .first = {space_}});
  }

  const System& system_;
  Backend& backend_;
  int64_t n_;
  int32_t restart_;
  int32_t slot_count_;
  Array<double> slots_;
  Array<double> triangle_;  // by columns
  Array<Rotation> rotations_;
  Array<double> rhs_;
  Work space_;
  Vector first_ = nullptr;
  std::vector<Work> basis_;
};

}  // namespace

std::unique_ptr<Krylov> make_gmres(const System& system, Heap& heap, int32_t restart) {
  return std::make_unique<Gmres>(system, heap, restart);
}

}  // namespace inlay::sparse
