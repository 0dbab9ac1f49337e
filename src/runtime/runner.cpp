#include "runtime/runner.h"

namespace inlay {
namespace {

bool is_aligned(const void* data, DType type) {
  return (reinterpret_cast<uintptr_t>(data) & (element_size(type) - 1)) == 0;
}

uint64_t end_of(const Buffer* buffer) { return reinterpret_cast<uintptr_t>(buffer->data()) + buffer->capacity(); }

// With the file's names for its free dimensions: "[batch, 3, ?, ?]".
std::string declared_shape(const ValueDescription& value) {
  std::string out = "[";
  for (size_t axis = 0; axis < value.dims.size(); ++axis) {
    out += axis > 0 ? ", " : "";
    out += value.dims[axis] >= 0           ? text(value.dims[axis])
           : value.dim_names[axis].empty() ? "?"
                                           : value.dim_names[axis].substr(0, 64);
  }
  return out + "]";
}

void reserve_touched(Buffer& buffer, Heap& heap, int64_t bytes) {
  if (buffer.data() != nullptr && buffer.capacity() >= bytes) return;
  buffer.reserve(heap, bytes);
  zero_bytes(buffer.data(), bytes);
}

}  // namespace

Runner::Runner(std::shared_ptr<const Model> model)
    : model_(std::move(model)),
      heap_(model_->runtime->memory()),
      context_{heap_, model_->runtime->kernels(), Parallel(model_->runtime->pool(), heap_, &cancel_)},
      inputs_(model_->inputs.size()),
      outputs_(model_->outputs.size()) {
  for (size_t i = 0; i < inputs_.size(); ++i) inputs_[i].declared = model_->inputs[i].shape();
}

void Runner::allocate() {
  execution_ = std::make_unique<Execution>(model_->program, context_);
  for (size_t i = 0; i < outputs_.size(); ++i) visible_.push_back(&execution_->own_buffer(i));
  for (const Input& input : inputs_) visible_.push_back(&input.state);
}

size_t Runner::index_of(std::string_view name, bool is_input) const {
  if (const size_t* index = (is_input ? model_->input_positions : model_->output_positions).find(name)) return *index;
  const std::vector<ValueDescription>& values = is_input ? model_->inputs : model_->outputs;
  std::vector<std::string_view> names;
  names.reserve(values.size());
  for (const ValueDescription& value : values) names.emplace_back(value.name);
  const char* role = is_input ? "input" : "output";
  fail(Status::kInvalidArgument, "there is no ", role, " named ", Quoted{name}, ". The ", role, "s are ",
       quoted_list(names));
}

void Runner::check_fits(size_t input, const Tensor& tensor) const {
  const ValueDescription& declared = model_->inputs[input];
  if (tensor.type != declared.type) {
    fail(Status::kInvalidInput, "input ", Quoted{declared.name}, " must be ", declared.type, ", but is ", tensor.type,
         ". Convert it first");
  }
  if (!may_equal(tensor.shape, inputs_[input].declared)) {
    fail(Status::kInvalidInput, "input ", Quoted{declared.name}, " must have the shape ", declared_shape(declared),
         ", but has ", tensor.shape);
  }
}

void Runner::set_input(std::string_view name, const Tensor& tensor) {
  const size_t index = index_of(name, true);
  check_fits(index, tensor);
  Input& input = inputs_[index];
  if (owns(tensor)) {
    copy_in(input, tensor);
  } else {
    input.tensor = tensor;
  }
  input.set = true;
}

bool Runner::owns(const Tensor& tensor) {
  if (!std::exchange(visible_sorted_, true)) std::ranges::sort(visible_, {}, end_of);
  const auto next = std::ranges::upper_bound(visible_, uint64_t{reinterpret_cast<uintptr_t>(tensor.data)}, {}, end_of);
  return next != visible_.end() && overlaps(tensor.data, tensor.byte_size(), (*next)->data(), (*next)->capacity());
}

void Runner::copy_in(Input& input, const Tensor& tensor) {
  // The old copy may be the input's present value, which must survive a failure.
  if (tensor.byte_size() > input.copy.capacity())
    input.copy = Buffer(heap_, std::max(tensor.byte_size(), input.copy.capacity() + input.copy.capacity() / 4));
  copy_bytes(input.copy.data(), tensor.data, tensor.byte_size());
  input.tensor = tensor;
  input.tensor.data = input.copy.data();
}

void Runner::bind_output(std::string_view name, void* data, int64_t capacity) {
  const size_t index = index_of(name, false);
  const DType type = model_->outputs[index].type;
  // 32-bit compilers align 8-byte elements to 4.
  if (reinterpret_cast<uintptr_t>(data) % std::min<size_t>(element_size(type), sizeof(void*)) != 0) {
    fail(Status::kInvalidArgument, "the buffer for output ", Quoted{name}, " is not aligned for ", type);
  }
  if (data != nullptr && owns({.data = data, .type = DType::kUint8, .shape = {capacity}})) {
    fail(Status::kInvalidArgument, "the buffer for output ", Quoted{name},
         " is the runner's own memory. Bind a buffer of yours");
  }
  for (size_t other = 0; other < outputs_.size() && data != nullptr; ++other) {
    if (other != index && overlaps(data, capacity, outputs_[other].bound, outputs_[other].capacity)) {
      fail(Status::kInvalidArgument, "the buffer for output ", Quoted{name}, " overlaps that of ",
           Quoted{model_->outputs[other].name});
    }
  }
  bound_outputs_ += (data != nullptr ? 1 : 0) - (outputs_[index].bound != nullptr ? 1 : 0);
  outputs_[index].bound = data;
  outputs_[index].capacity = data != nullptr ? capacity : 0;
}

void Runner::feed_back(std::string_view output, std::string_view input) {
  const size_t from = index_of(output, false);
  const size_t to = index_of(input, true);
  const ValueDescription& source = model_->outputs[from];
  if (source.type != model_->inputs[to].type || !may_equal(source.shape(), inputs_[to].declared)) {
    fail(Status::kInvalidArgument, "output ", Quoted{output}, " is ", source.type, source.shape(),
         ", so it cannot feed input ", Quoted{input}, ", which is ", model_->inputs[to].type, inputs_[to].declared);
  }
  stop_feeding(input);
  inputs_[to].fed_by = from;
  ++outputs_[from].inputs_fed;
}

void Runner::stop_feeding(std::string_view input) {
  const size_t from = std::exchange(inputs_[index_of(input, true)].fed_by, kNone);
  if (from != kNone) --outputs_[from].inputs_fed;
}

void Runner::prepare() {
  execute(true);
  for (size_t i = 0; i < outputs_.size(); ++i) outputs_[i].tensor = execution_->output(i);
  reserve_for_later_runs();
  has_outputs_ = true;
}

void Runner::run() {
  execute(false);
  deliver_outputs();
  if (context_.profiling) execution_->report_profile(profile_);
  advance_state();
  has_outputs_ = true;
}

void Runner::execute(bool preparing) {
  has_outputs_ = visible_sorted_ = false;
  profile_.clear();
  context_.profiling = profiling_ && !preparing;
  try {
    context_.parallel.throw_if_cancelled();
    pass_inputs(preparing);
    for (size_t i = 0; i < outputs_.size(); ++i)
      execution_->offer_memory(i, preparing ? nullptr : outputs_[i].bound, outputs_[i].capacity);
    if (context_.profiling) execution_->forget_profile();
    preparing && model_->program.sized_by_shapes() ? execution_->prepare() : execution_->run();
  } catch (const Error& error) {
    if (error.status() == Status::kCancelled) cancel_ = false;
    throw;
  }
}

// Kernels cannot read misaligned elements, nor an input that an output is being written over.
bool Runner::needs_staging(const Tensor& tensor) const {
  const auto is_written = [&](const Output& output) {
    return output.bound != nullptr && overlaps(tensor.data, tensor.byte_size(), output.bound, output.capacity);
  };
  return tensor.data == nullptr || !is_aligned(tensor.data, tensor.type) ||
         (bound_outputs_ > 0 && std::any_of(outputs_.begin(), outputs_.end(), is_written));
}

void Runner::pass_inputs(bool preparing) {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (!model_->program.input_used[i]) continue;
    Input& input = inputs_[i];
    if (!input.set) fill_with_zeros(i, preparing);
    Tensor tensor = input.tensor;
    if (needs_staging(tensor)) {
      input.copy.reserve(heap_, tensor.byte_size());
      copy_bytes(input.copy.data(), tensor.data, tensor.byte_size());
      tensor.data = input.copy.data();
    }
    execution_->set_input(i, tensor);
  }
}

// State starts as zeros. For other inputs zeros only stand in while preparing.
void Runner::fill_with_zeros(size_t index, bool preparing) {
  Input& input = inputs_[index];
  const ValueDescription& declared = model_->inputs[index];
  if (!input.declared.known() || (input.fed_by == kNone && !preparing)) {
    fail(Status::kInvalidInput, "input ", Quoted{declared.name}, " has not been set. It needs ", declared.type,
         declared.ranked ? declared_shape(declared) : "");
  }
  input.tensor.describe(declared.type, input.declared);
  input.copy.reserve(heap_, input.tensor.byte_size());
  zero_bytes(input.copy.data(), input.tensor.byte_size());
  input.tensor.data = input.copy.data();
}

void Runner::deliver_outputs() {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    Output& output = outputs_[i];
    Tensor& tensor = output.tensor = execution_->output(i);
    if (output.bound == nullptr || tensor.data == output.bound) continue;
    if (tensor.byte_size() > output.capacity) {
      fail(Status::kInvalidArgument, "output ", Quoted{model_->outputs[i].name}, " is ", tensor.type, tensor.shape,
           " and needs ", tensor.byte_size(), " bytes, but its bound buffer has ", output.capacity);
    }
    copy_bytes(output.bound, tensor.data, tensor.byte_size());
    tensor.data = output.bound;
  }
}

// First everything that can fail, then the swaps, so that the state advances whole or not at all.
void Runner::advance_state() {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    Input& input = inputs_[i];
    if (input.fed_by == kNone) continue;
    const Tensor& next = outputs_[input.fed_by].tensor;
    check_fits(i, next);
    if (can_swap(input.fed_by)) continue;
    input.next_state.reserve(heap_, next.byte_size());
    copy_bytes(input.next_state.data(), next.data, next.byte_size());
  }
  for (Input& input : inputs_) {
    if (input.fed_by == kNone) continue;
    input.state.swap(can_swap(input.fed_by) ? execution_->own_buffer(input.fed_by) : input.next_state);
    input.tensor = outputs_[input.fed_by].tensor;
    input.tensor.data = input.state.data();
    input.set = true;
  }
}

// The second buffer of each state, and room for an output that the caller may pass back as an input.
void Runner::reserve_for_later_runs() {
  for (Input& input : inputs_) {
    const bool in_state = input.set && input.tensor.data == input.state.data();
    const bool in_copy = input.tensor.data == input.copy.data();
    if (input.fed_by != kNone) {
      const int64_t bytes = outputs_[input.fed_by].tensor.byte_size();
      if (!in_state) reserve_touched(input.state, heap_, bytes);
      if (!can_swap(input.fed_by)) reserve_touched(input.next_state, heap_, bytes);
    }
    const auto could_feed = [&](const Output& output) {
      return output.tensor.type == input.tensor.type && output.tensor.count() == input.tensor.count();
    };
    if (!in_copy && std::any_of(outputs_.begin(), outputs_.end(), could_feed))
      reserve_touched(input.copy, heap_, input.tensor.byte_size());
  }
}

const Tensor& Runner::output(std::string_view name) const {
  const size_t index = index_of(name, false);
  if (!has_outputs_)
    fail(Status::kInvalidArgument, "there is no output yet: the model has not run, or its last run failed");
  return outputs_[index].tensor;
}

}  // namespace inlay
