// CG and BiCGStab, the methods that carry a residual from one iteration to the next.
#include <algorithm>
#include <cmath>

#include "sparse/krylov.h"

namespace inlay::sparse {
namespace {

constexpr int32_t kLongestBatch = 8;

// Enqueues iterations a batch at a time, and keeps the best solution.
class Recurrence : public Krylov {
 public:
  Halt improve(const Run& run) final {
    backend_.restart(run.target * run.target);
    backend_.clear(run.e, n_);
    begin(run);
    double slots[kOwnSlots];
    bool goes_on = true;
    do {
      const auto batch = static_cast<int32_t>(std::min<int64_t>(backend_.batch(), run.monitor.iterations_left()));
      for (int32_t i = 0; i < batch; ++i) iterate(run, kRecords + i);
      backend_.read_slots(0, slots, kOwnSlots);
      for (int32_t i = 0; i < batch && slots[kRecords + i] >= 0; ++i)
        goes_on = run.monitor.record(std::sqrt(slots[kRecords + i]));
    } while (goes_on && slots[kHalt] == int{kRunning});
    backend_.restart();
    if (slots[kAtBest] == 0) backend_.run({.length = n_, .out = run.e, .first = {best_}});
    return static_cast<Halt>(slots[kHalt]);
  }

 protected:
  static constexpr Slot kRecords = kFirstMethodSlot;
  static constexpr Slot kOwnSlots = kRecords + kLongestBatch;

  Recurrence(const System& system, Slot slots)
      : system_(system), backend_(system.backend), n_(system.rows), best_(backend_.allocate(n_)) {
    backend_.reserve_slots(slots);
  }

  virtual void begin(const Run& run) = 0;
  virtual void iterate(const Run& run, Slot record) = 0;

  const System& system_;
  Backend& backend_;
  int64_t n_;
  Work best_;
};

class ConjugateGradients final : public Recurrence {
 public:
  explicit ConjugateGradients(const System& system)
      : Recurrence(system, kSlots), p_(backend_.allocate(n_)), q_(backend_.allocate(n_)) {}

 private:
  enum : Slot { kPq = kOwnSlots, kRr, kRho, kOtherRho, kSlots };

  void begin(const Run& run) override {
    rho_ = kRho;
    backend_.run(
        {.length = n_, .out = p_, .first = {system_.precondition(run.r, p_)}, .product = rho_, .partner = run.r});
  }

  void iterate(const Run& run, Slot record) override {
    const Slot next_rho = rho_ == kRho ? kOtherRho : kRho;
    // q = A p, and alpha = rho / p.q
    backend_.run({.length = n_, .out = q_, .matrix = system_.matrix, .first = {p_}, .product = kPq, .partner = p_});
    // r -= alpha q, and the next rho = r.z where z is only a scaled r
    backend_.run({.length = n_,
                  .out = run.r,
                  .first = {run.r},
                  .second = {q_, ratio(-1, rho_, kPq)},
                  .square = kRr,
                  .product = next_rho,
                  .partner = run.r,
                  .weights = system_.scale});
    backend_.watch({kRr, record});
    // e += alpha p
    backend_.run({.length = n_, .out = run.e, .first = {run.e}, .second = {p_, ratio(1, rho_, kPq)}, .best = best_});
    Vector z = run.r;
    if (system_.preconditioner != nullptr) {
      z = system_.precondition(run.r, q_);
      backend_.run({.length = n_, .first = {z}, .product = next_rho, .partner = run.r});
    }
    // p = z + beta p
    backend_.run(
        {.length = n_, .out = p_, .first = {z}, .scale = system_.scale, .third = {p_, ratio(1, next_rho, rho_)}});
    rho_ = next_rho;
  }

  Work p_;
  Work q_;
  Slot rho_ = kRho;
};

// Van der Vorst's, preconditioned from the right.
class StabilisedBiconjugateGradients final : public Recurrence {
 public:
  explicit StabilisedBiconjugateGradients(const System& system) : Recurrence(system, kSlots) {
    for (Work* vector : {&shadow_, &p_, &v_, &t_, &p_space_, &s_space_}) *vector = backend_.allocate(n_);
  }

 private:
  enum : Slot { kShadowV = kOwnSlots, kSs, kTs, kTt, kRr, kRho, kOtherRho, kSlots };

  void begin(const Run& run) override {
    rho_ = kRho;
    backend_.run({.length = n_, .out = p_, .first = {run.r}});
    // A breakdown is a matter of the shadow, so after one it gets another.
    const bool varies = run.breakdowns % 2 == 1;
    backend_.run({.length = n_,
                  .out = shadow_,
                  .matrix = varies ? system_.matrix : nullptr,
                  .first = {varies ? system_.precondition(run.r, p_space_) : run.r},
                  .product = rho_,
                  .partner = run.r});
  }

  void iterate(const Run& run, Slot record) override {
    const Slot next_rho = rho_ == kRho ? kOtherRho : kRho;
    const Operator* a = system_.matrix;
    Vector r = run.r;
    // v = A p, and alpha = rho / shadow.v
    Vector p = system_.precondition(p_, p_space_);
    backend_.run({.length = n_, .out = v_, .matrix = a, .first = {p}, .product = kShadowV, .partner = shadow_});
    // s = r - alpha v, in r's place. That is a solution's residual too, and perhaps good enough.
    backend_.run({.length = n_, .out = r, .first = {r}, .second = {v_, ratio(-1, rho_, kShadowV)}, .square = kSs});
    backend_.watch({kSs, record});
    backend_.run(
        {.length = n_, .out = run.e, .first = {run.e}, .second = {p, ratio(1, rho_, kShadowV)}, .best = best_});
    // t = A s, and omega = t.s / t.t
    Vector s = system_.precondition(r, s_space_);
    backend_.run({.length = n_, .out = t_, .matrix = a, .first = {s}, .square = kTt, .product = kTs, .partner = r});
    if (s == r) backend_.run({.length = n_, .out = s = s_space_, .first = {r}});
    // r = s - omega t
    backend_.run({.length = n_,
                  .out = r,
                  .first = {r},
                  .second = {t_, ratio(-1, kTs, kTt)},
                  .square = kRr,
                  .product = next_rho,
                  .partner = shadow_});
    backend_.watch({kRr, kUnread, {next_rho, kTs}});
    backend_.run({.length = n_, .out = run.e, .first = {run.e}, .second = {s, ratio(1, kTs, kTt)}, .best = best_});
    // p = r + beta (p - omega v), where beta omega = next rho / shadow.v
    backend_.run({.length = n_,
                  .out = p_,
                  .first = {r},
                  .second = {v_, ratio(-1, next_rho, kShadowV)},
                  .third = {p_, {1, {next_rho, kTt}, {kShadowV, kTs}}}});
    rho_ = next_rho;
  }

  Work shadow_;
  Work p_;
  Work v_;
  Work t_;
  Work p_space_;
  Work s_space_;
  Slot rho_ = kRho;
};

}  // namespace

Vector System::precondition(Vector vector, Vector space) const {
  if (preconditioner != nullptr) preconditioner->apply(vector, space);
  if (scale != nullptr) backend.run({.length = rows, .out = space, .first = {vector}, .scale = scale});
  return preconditioner != nullptr || scale != nullptr ? space : vector;
}

std::unique_ptr<Krylov> make_cg(const System& system) { return std::make_unique<ConjugateGradients>(system); }

std::unique_ptr<Krylov> make_bicgstab(const System& system) {
  return std::make_unique<StabilisedBiconjugateGradients>(system);
}

}  // namespace inlay::sparse
