// What every operator implements. An operator lives through four stages:
//
//   infer  while the model loads, with unknowns, and again whenever input shapes change: the outputs' types and shapes
//   pack   once per model: weights into the kernels' layout
//   plan   whenever input shapes change: loop bounds and scratch sizes
//   run    reads that plan and computes; it allocates nothing
//
// After pack, an operator is immutable and shared by every runner.
#pragma once

#include <memory>
#include <new>
#include <span>
#include <string>

#include "base/parallel.h"
#include "ir/constant.h"

namespace inlay {

struct Graph;
struct Kernels;

// A set of an operator's inputs, by position.
using InputSet = uint32_t;
constexpr InputSet kAllInputs = ~InputSet{0};
constexpr InputSet input_bit(size_t input) { return InputSet{1} << std::min<size_t>(input, 31); }
constexpr bool contains(InputSet set, size_t input) { return (set & input_bit(input)) != 0; }

struct Operands {
  std::span<Tensor* const> inputs;  // null where one is left out
  std::span<Tensor* const> outputs;

  const Tensor& in(size_t i) const { return *inputs[i]; }
  const Tensor* optional(size_t i) const { return i < inputs.size() ? inputs[i] : nullptr; }
  const float* optional_floats(size_t i) const { return optional(i) != nullptr ? in(i).floats() : nullptr; }
  Tensor& out(size_t i = 0) const { return *outputs[i]; }
};

struct Packing {
  const Kernels& kernels;
  Heap& heap;
  Buffer& spare;                         // for Constant::peek
  std::span<Constant* const> constants;  // null for inputs that are absent or not constant
  InputSet taken = 0;                    // inputs whose data the operator no longer needs
};

// A piece of a step's scratch memory, perhaps with one copy per thread.
struct Scratch {
  int64_t offset = 0;
  int64_t slot_stride = 0;
};

struct Planning : Operands {
  const Kernels& kernels;
  const Parallel& parallel;
  void* state_memory;

  int64_t scratch_bytes = 0;
  // Set if the only output is simply input 0's bytes from this offset on. The step may then be skipped.
  int64_t view_offset = -1;
  // Inputs that output 0 may share memory with, if they are as large and nothing else needs them.
  InputSet may_overwrite = 0;

  template <class State>
  State& state() const {
    static_assert(std::is_trivially_destructible_v<State>);
    return *new (state_memory) State;
  }
  Scratch reserve(int64_t count, int64_t element_bytes = sizeof(float)) {
    const Scratch piece{scratch_bytes, 0};
    scratch_bytes = checked_size(scratch_bytes + round_up(checked_product(count, element_bytes), kAlignment));
    return piece;
  }
  Scratch reserve_per_thread(int64_t count, int64_t element_bytes = sizeof(float)) {
    const int64_t stride = round_up(checked_product(count, element_bytes), kAlignment);
    return {reserve(parallel.slots(), stride).offset, stride};
  }
};

// A branch or loop body, ready to run. Its outputs last until it runs again.
class Body {
 public:
  virtual void set_input(size_t index, const Tensor& tensor) = 0;
  virtual void run() = 0;
  virtual const Tensor& output(size_t index) const = 0;

 protected:
  ~Body() = default;
};

// What an operator needs when its outputs' shapes depend on data.
class DynamicStep {
 public:
  // Gives the output a shape and room for it, keeping its first `kept_bytes`.
  virtual Tensor& resize_output(size_t output, const Shape& shape, int64_t kept_bytes) = 0;
  virtual Body& body(size_t index) = 0;

 protected:
  ~DynamicStep() = default;
};

struct Running : Operands {
  const Kernels& kernels;
  const Parallel& parallel;
  const void* state_memory;
  std::byte* scratch_memory;
  DynamicStep* dynamic;  // only for operators whose traits say so

  template <class State>
  const State& state() const {
    return *static_cast<const State*>(state_memory);
  }
  template <class T = float>
  T* scratch(Scratch piece, int slot = 0) const {
    return reinterpret_cast<T*>(scratch_memory + piece.offset + slot * piece.slot_stride);
  }
};

struct OpTraits {
  const char* name;
  size_t required_inputs = 1;
  size_t state_bytes = 0;
  InputSet shape_reads = 0;  // inputs whose values infer and plan read
  InputSet data_unread = 0;  // inputs of which only the shape matters
  // Inputs whose elements reach the output unchanged. Partly known shapes are traced through these.
  InputSet moves = 0;
  bool dynamic = false;   // run decides the outputs' shapes
  bool weighted = false;  // it is a WeightedOp
  // It is never computed ahead of a run, even from constants. That also suits one whose work neither flops() nor its
  // operands' sizes bound, since a load cannot be cancelled.
  bool varies = false;
};

// Each operator has a `static constexpr OpTraits kTraits`, whose address also identifies it.
class Op {
 public:
  explicit Op(const OpTraits& traits) : traits_(&traits) {}
  virtual ~Op() = default;
  Op(const Op&) = delete;
  Op& operator=(const Op&) = delete;

  const OpTraits& traits() const { return *traits_; }
  template <class Kind>
  Kind* as() {
    return traits_ == &Kind::kTraits ? static_cast<Kind*>(this) : nullptr;
  }

  // Throws if the inputs cannot work. Whatever run relies on is checked here.
  virtual void infer(const Operands& operands) const = 0;
  virtual void pack(Packing& /*packing*/) {}
  // Neither is called when every output is empty, unless the operator is dynamic.
  virtual void plan(Planning& /*planning*/) const {}
  virtual void run(const Running& running) const = 0;

  virtual std::span<Graph> bodies() { return {}; }

  // For profiles and messages.
  virtual const char* name() const { return traits_->name; }
  virtual std::string detail(const Operands& /*operands*/) const { return {}; }
  virtual double flops(const Operands& /*operands*/) const { return 0; }

 private:
  const OpTraits* traits_;
};

using OpPtr = std::shared_ptr<Op>;

inline void require_type(const Tensor& tensor, DType type) {
  if (tensor.type != type) invalid("expected ", type, " elements, but got ", tensor.type);
}

// Every input that is present.
inline void require_float32(const Operands& operands) {
  for (const Tensor* input : operands.inputs) {
    if (input != nullptr && input->type != DType::kFloat32)
      unsupported("it is supported for float32, not for ", input->type);
  }
}

// The shape, with unknown dimensions if its rank is unknown.
inline Shape with_rank(const Tensor& tensor, int rank, const char* role) {
  if (!tensor.shape.ranked()) return Shape::filled(rank);
  if (tensor.shape.rank() != rank) invalid(role, " must have rank ", rank, ", but has the shape ", tensor.shape);
  return tensor.shape;
}

}  // namespace inlay
