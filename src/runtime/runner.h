// Stands between the caller's memory and an execution: inputs, bound outputs and fed-back state.
#pragma once

#include "runtime/execution.h"
#include "runtime/model.h"

namespace inlay {

// inlay.h has the contract of each function. All but the constructor and the cancel flag need a Heap::Call on heap().
class Runner {
 public:
  explicit Runner(std::shared_ptr<const Model> model);
  void allocate();

  Heap& heap() { return heap_; }
  const Model& model() const { return *model_; }
  std::atomic<bool>& cancel_flag() { return cancel_; }

  void set_input(std::string_view name, const Tensor& tensor);
  void bind_output(std::string_view name, void* data, int64_t capacity);
  void feed_back(std::string_view output, std::string_view input);
  void stop_feeding(std::string_view input);
  void prepare();
  void run();
  const Tensor& output(std::string_view name) const;

  void set_profiling(bool enabled) { profiling_ = enabled; }
  const std::vector<StepProfile>& profile() const { return profile_; }

 private:
  static constexpr size_t kNone = SIZE_MAX;

  struct Input {
    Shape declared;
    bool set = false;
    Tensor tensor;  // in the caller's memory, or in one of these buffers
    Buffer copy;
    size_t fed_by = kNone;  // an output
    Buffer state;
    Buffer next_state;  // for an output whose own buffer cannot simply be swapped in
  };
  struct Output {
    Tensor tensor;
    void* bound = nullptr;
    int64_t capacity = 0;
    size_t inputs_fed = 0;
  };

  size_t index_of(std::string_view name, bool is_input) const;
  void check_fits(size_t input, const Tensor& tensor) const;
  bool owns(const Tensor& tensor);
  void copy_in(Input& input, const Tensor& tensor);
  bool needs_staging(const Tensor& tensor) const;
  void pass_inputs(bool preparing);
  void fill_with_zeros(size_t index, bool preparing);
  void execute(bool preparing);
  void deliver_outputs();
  bool can_swap(size_t output) const { return outputs_[output].bound == nullptr && outputs_[output].inputs_fed == 1; }
  void advance_state();
  void reserve_for_later_runs();

  std::shared_ptr<const Model> model_;
  Heap heap_;
  std::atomic<bool> cancel_ = false;
  RunContext context_;
  std::unique_ptr<Execution> execution_;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
  int64_t bound_outputs_ = 0;
  std::vector<const Buffer*> visible_;  // those that the caller may have a pointer into
  bool visible_sorted_ = false;         // by address, which a run may change
  bool has_outputs_ = false;
  bool profiling_ = false;
  std::vector<StepProfile> profile_;
};

}  // namespace inlay
