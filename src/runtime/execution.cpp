#include "runtime/execution.h"

#include <cstring>

#include "runtime/arena_watch.h"

namespace inlay {

Execution::Execution(const Program& program, RunContext& context)
    : program_(program),
      context_(context),
      tensors_(program.slots.size()),
      places_(program.slots.size()),
      steps_(program.steps.size()),
      segments_(program.segments.size()),
      states_(context.heap, program.state_bytes),
      layout_(program.slots.size() + program.steps.size()) {
  context.heap.charge_bookkeeping(tensors_.size() * (sizeof(Tensor) + sizeof(Place)) + steps_.size() * sizeof(Step));
  zero_bytes(states_.data(), program.state_bytes);
  for (size_t i = 0; i < tensors_.size(); ++i) tensors_[i] = program.slots[i].known;

  size_t operand_count = 0;
  for (const Program::Step& step : program.steps) operand_count += step.inputs.size() + step.outputs.size();
  operands_.reserve(operand_count);
  const auto point_at = [&](const ValueIds& values) {
    for (const ValueId value : values) operands_.push_back(value != kNoValue ? &tensors_[value] : nullptr);
    return std::span(operands_).last(values.size());
  };
  for (size_t i = 0; i < steps_.size(); ++i) {
    Step& step = steps_[i];
    step.execution = this;
    step.source = &program.steps[i];
    step.operands = {point_at(step.source->inputs), point_at(step.source->outputs)};
    step.state = states_.data() + step.source->state_offset;
    for (const Program& body : step.source->bodies) step.bodies.push_back(std::make_unique<Execution>(body, context));
  }
  for (size_t i = 0; i < segments_.size(); ++i) {
    const Program::Segment& source = program.segments[i];
    segments_[i].source = &source;
    segments_[i].seen.resize(source.watches.size());
    segments_[i].active.reserve(source.end - source.begin);
  }
}

void Execution::run() {
  for (Segment& segment : segments_) {
    context_.parallel.throw_if_cancelled();
    make_ready(segment);
    const ArenaWatch watch(segment.arena);
    for (Step* step : segment.active) {
      if (step->view_offset >= 0) {
        step->operands.out().data = step->operands.in(0).bytes() + step->view_offset;
        continue;
      }
      context_.parallel.throw_if_cancelled();
      std::byte* scratch = segment.arena.data() + step->scratch_offset;
      watch.set_open(step->operands, scratch, step->scratch_bytes, true);
      context_.profiling ? run_timed(*step, scratch) : run_step(*step, scratch);
      watch.set_open(step->operands, scratch, step->scratch_bytes, false);
    }
  }
}

void Execution::prepare() {
  for (Segment& segment : segments_) {
    make_ready(segment);
    zero_bytes(segment.arena.data(), segment.arena.capacity());
    for (const ValueId output : segment.source->outputs)
      zero_bytes(tensors_[output].data, tensors_[output].byte_size());
  }
}

void Execution::make_ready(Segment& segment) {
  if (!plan_holds(segment)) plan(segment);
  for (const ValueId output : segment.source->outputs) {
    Tensor& tensor = tensors_[output];
    Place& place = places_[output];
    const bool fits = place.offered.data != nullptr && tensor.byte_size() <= place.offered.capacity;
    if (!fits) place.buffer.reserve(context_.heap, tensor.byte_size());
    tensor.data = fits ? place.offered.data : place.buffer.data();
  }
}

bool Execution::plan_holds(const Segment& segment) const {
  if (!segment.planned) return false;
  for (size_t i = 0; i < segment.seen.size(); ++i) {
    const Program::Watch& watch = segment.source->watches[i];
    const Tensor& tensor = tensors_[watch.value];
    const Seen& seen = segment.seen[i];
    if (tensor.shape != seen.shape) return false;
    if (watch.content && tensor.count() > 0 &&
        std::memcmp(tensor.data, seen.content.data(), static_cast<size_t>(tensor.byte_size())) != 0)
      return false;
  }
  return true;
}

void Execution::run_step(Step& step, std::byte* scratch) {
  try {
    step.source->op->run({step.operands, context_.kernels, context_.parallel, step.state, scratch, &step});
  } catch (Error& error) {
    rethrow_from(step, error);
  }
}

void Execution::rethrow_from(const Step& step, Error& error) {
  if (error.status() != Status::kCancelled) error.add_place(place_of(*step.source));
  error.blame_inputs();
  throw std::move(error);  // NOLINT(misc-throw-by-value-catch-by-reference)
}

void Execution::run_timed(Step& step, std::byte* scratch) {
  const int64_t start = os::monotonic_nanoseconds();
  run_step(step, scratch);
  step.nanoseconds += os::monotonic_nanoseconds() - start;
  ++step.calls;
  step.flops += step.source->op->flops(step.operands);
  for (const auto& tensors : {step.operands.inputs, step.operands.outputs}) {
    for (const Tensor* tensor : tensors) step.bytes += tensor != nullptr ? static_cast<double>(tensor->byte_size()) : 0;
  }
}

void Execution::forget_profile() {
  for (Step& step : steps_) {
    for (const auto& body : step.bodies) body->forget_profile();
    step.calls = 0;
    step.nanoseconds = 0;
    step.flops = step.bytes = 0;
  }
}

void Execution::report_profile(std::vector<StepProfile>& profile) const {
  for (const Step& step : steps_) {
    for (const auto& body : step.bodies) body->report_profile(profile);
    if (step.calls == 0 || !step.bodies.empty()) continue;
    std::string detail = text(step.source->op->detail(step.operands), " -> ", step.operands.out().shape);
    detail.erase(0, detail.find_first_not_of(' '));
    profile.push_back({step.source, step.calls, step.nanoseconds, static_cast<uint64_t>(step.flops),
                       static_cast<uint64_t>(step.bytes), std::move(detail)});
  }
}

Tensor& Execution::Step::resize_output(size_t output, const Shape& shape, int64_t kept_bytes) {
  Tensor& tensor = operands.out(output);
  Buffer& buffer = execution->places_[source->outputs[output]].buffer;
  const int64_t needed = shape.checked_count() * element_size(tensor.type);
  if (kept_bytes > 0 && needed > buffer.capacity()) {
    Buffer larger(execution->context_.heap, std::max(needed, buffer.capacity() + buffer.capacity() / 2));
    copy_bytes(larger.data(), buffer.data(), kept_bytes);
    buffer.swap(larger);
  }
  buffer.reserve(execution->context_.heap, needed);
  tensor.shape = shape;
  tensor.data = buffer.data();
  return tensor;
}

}  // namespace inlay
