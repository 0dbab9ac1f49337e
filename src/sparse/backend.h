// What methods and preconditioners are written over: vectors and scalars that live on some device, and one fused pass.
#pragma once

#include <memory>

#include "sparse/csr.h"

namespace inlay::sparse {

// An address on the CPU, or a cl_mem.
using Vector = void*;

// The number of a scalar on the device. A pass writes its sums there and later passes read them, so the host need not.
using Slot = int32_t;
enum : Slot {
  kOne,
  kHalt,    // a Halt
  kStep,    // a Step
  kTarget,  // the squared residual at which to halt
  kBest,    // the least so far
  kAtBest,  // whether the solution is the one that had it
  kUnread,  // for sums that nobody wants
  kFirstFreeSlot,
};

// Once halted, passes do nothing. So the host can enqueue several iterations before it looks.
enum Halt : int32_t { kRunning, kReached, kBroken };
// What is to become of the solution, given the residual that it is about to have.
enum Step : int32_t { kStay, kMove, kSaveAndMove };

// factor (over[0] / under[0]) (over[1] / under[1]). One that is not finite halts the device as broken.
struct Coefficient {
  double factor = 1;
  Slot over[2] = {kOne, kOne};
  Slot under[2] = {kOne, kOne};
  bool roots_the_ratio = false;
};

inline Coefficient ratio(double factor, Slot over, Slot under) { return {factor, {over, kOne}, {under, kOne}}; }

struct Term {
  Vector vector = nullptr;
  Coefficient coefficient = {};
};

// A matrix on the device.
class Operator {
 public:
  virtual ~Operator() = default;
};

// out = scale (first + second) + third, element by element, where `first` is multiplied by the matrix if there is one.
// Only `first` is needed. `out` may be any of the others, but not what a matrix multiplies.
struct Pass {
  int64_t length = 0;
  Vector out = nullptr;
  const Operator* matrix = nullptr;
  Term first;
  Term second = {};
  Vector scale = nullptr;
  Term third = {};
  Slot square = kUnread;   // gets out . out
  Slot product = kUnread;  // gets out . (weights partner)
  Vector partner = nullptr;
  Vector weights = nullptr;
  // Marks the pass that moves the solution `out`. It obeys kStep in place of kHalt, and saves the old one here.
  Vector best = nullptr;
  // In float, takes the product and adds `second` with twice the digits. It has no scale and no third term.
  bool precise = false;
};

// Ends an iteration: sets kStep, kBest and kHalt by the new squared residual, and copies that to `record`, or -1 if
// there is none. The device breaks if one of `vital` is zero.
struct Watch {
  Slot residual;
  Slot record;
  Slot vital[2] = {kOne, kOne};
};

class OwnedVector {
 public:
  virtual ~OwnedVector() = default;
  virtual Vector get() const = 0;
};

class Backend {
 public:
  explicit Backend(Precision precision) : precision_(precision) {}
  virtual ~Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;

  Precision precision() const { return precision_; }
  virtual bool is_cpu() const = 0;

  virtual std::unique_ptr<OwnedVector> allocate(int64_t length) = 0;
  // Between the device and the host's elements of the same precision.
  virtual void write(Vector to, const void* from, int64_t length) = 0;
  virtual void read(Vector from, void* to, int64_t length) = 0;
  virtual void clear(Vector vector, int64_t length) = 0;
  virtual std::unique_ptr<Operator> upload(Csr matrix) = 0;

  // Makes room for scalars, which loses those that there are.
  virtual void reserve_slots(int32_t count) = 0;
  virtual void write_slots(Slot first, const double* from, int32_t count) = 0;
  virtual void read_slots(Slot first, double* to, int32_t count) = 0;

  virtual void run(const Pass& pass) = 0;
  virtual void watch(const Watch& watch) = 0;
  // Returns once everything has been done.
  virtual void finish() = 0;

  // How many iterations to enqueue between two looks at the scalars.
  int32_t batch() const { return is_cpu() ? 1 : 8; }

  // Lets passes run, and has the solution count as the best so far with a squared residual of 1.
  void restart(double target = 0) {
    const double slots[kFirstFreeSlot] = {1, kRunning, kStay, target, 1, 1, 0};
    write_slots(0, slots, kFirstFreeSlot);
  }

  std::unique_ptr<OwnedVector> vector_of(Heap& heap, const double* values, int64_t length) {
    auto vector = allocate(length);
    if (precision_ == Precision::kDouble) write(vector->get(), values, length);
    if (precision_ == Precision::kFloat) write(vector->get(), rounded(heap, values, length).data(), length);
    return vector;
  }

 private:
  Precision precision_;
};

// A backend's vector that reads as its handle.
class Work {
 public:
  Work() = default;
  Work(std::unique_ptr<OwnedVector> owned) : owned_(std::move(owned)), vector_(owned_->get()) {}
  operator Vector() const { return vector_; }

 private:
  std::unique_ptr<OwnedVector> owned_;
  Vector vector_ = nullptr;
};

}  // namespace inlay::sparse
