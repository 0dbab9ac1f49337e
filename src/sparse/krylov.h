// Krylov methods, each written once over a back end.
#pragma once

#include "sparse/preconditioner.h"

namespace inlay::sparse {

// A matrix and its preconditioner. Jacobi's is a scale that passes apply on the way.
struct System {
  Backend& backend;
  int64_t rows;
  const Operator* matrix = nullptr;
  Vector scale = nullptr;
  Preconditioner* preconditioner = nullptr;

  // The preconditioned vector: in `space`, or the same vector if there is nothing to do.
  Vector precondition(Vector vector, Vector space) const;
};

// Told of each iteration.
class Monitor {
 public:
  virtual int64_t iterations_left() const = 0;
  // The residual is relative to the one that the run began with. False to stop.
  virtual bool record(double residual) = 0;

 protected:
  ~Monitor() = default;
};

// One run of a method: finds e for which |r - A e| <= target, where |r| is 1.
struct Run {
  Vector r;  // is overwritten
  Vector e;  // gets the best that was found
  double target;
  int breakdowns;  // of earlier runs
  Monitor& monitor;
};

// Methods keep their scalars from here on. The slot before is the solver's.
constexpr Slot kFirstMethodSlot = kFirstFreeSlot + 1;

class Krylov {
 public:
  virtual ~Krylov() = default;
  // kRunning if it was stopped, or wants to be restarted.
  virtual Halt improve(const Run& run) = 0;
};

// They keep a reference to the system, and allocate all that they will need.
std::unique_ptr<Krylov> make_cg(const System& system);
std::unique_ptr<Krylov> make_bicgstab(const System& system);
std::unique_ptr<Krylov> make_gmres(const System& system, Heap& heap, int32_t restart);

}  // namespace inlay::sparse
