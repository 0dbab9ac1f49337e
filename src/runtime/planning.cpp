// Sizes a segment for new shapes: infers, does the shape arithmetic, and lays out the arena, in one pass over its
// steps.
#include "runtime/execution.h"

namespace inlay {

using Home = Program::Home;

void Execution::plan(Segment& segment) {
  const Program::Segment& source = *segment.source;
  segment.planned = false;
  segment.active.clear();
  layout_.clear();
  for (int32_t index = source.begin; index < source.end; ++index) {
    try {
      plan_step(segment, steps_[index], index);
    } catch (Error& error) {
      rethrow_from(steps_[index], error);
    }
  }

  segment.arena.reserve(context_.heap, layout_.total_bytes());
  for (int32_t index = source.begin; index < source.end; ++index) {
    for (const ValueId output : steps_[index].source->outputs) {
      if (places_[output].block != kNoBlock) tensors_[output].data = segment.arena.data() + places_[output].offset;
    }
  }
  for (size_t i = 0; i < source.watches.size(); ++i) {
    const Tensor& tensor = tensors_[source.watches[i].value];
    segment.seen[i].shape = tensor.shape;
    if (!source.watches[i].content) continue;
    segment.seen[i].content.reserve(context_.heap, tensor.byte_size());
    copy_bytes(segment.seen[i].content.data(), tensor.data, tensor.byte_size());
  }
  segment.planned = true;
}

void Execution::plan_step(Segment& segment, Step& step, int32_t index) {
  const Program::Step& source = *step.source;
  const bool dynamic = source.op->traits().dynamic;
  source.op->infer(step.operands);
  bool has_work = dynamic;
  for (const ValueId output : source.outputs) {
    has_work = tensors_[output].shape.checked_count() != 0 || has_work;
    places_[output].block = kNoBlock;
    places_[output].held = false;
  }
  Planning planning{step.operands, context_.kernels, context_.parallel, step.state};
  if (has_work) source.op->plan(planning);
  step.view_offset = -1;

  if (source.early) {
    run_early(step, has_work ? planning.scratch_bytes : -1);
  } else if (!place_as_view(segment, step, planning.view_offset)) {
    for (size_t output = 0; output < source.outputs.size(); ++output)
      place_output(step, output, output == 0 ? planning.may_overwrite : 0, index);
    if (has_work) segment.active.push_back(&step);
    step.scratch_offset = 0;
    step.scratch_bytes = planning.scratch_bytes;
    if (planning.scratch_bytes > 0) {
      const ArenaLayout::Block scratch = layout_.add(planning.scratch_bytes);
      step.scratch_offset = layout_.offset(scratch);
      layout_.release(scratch);
    }
  }
  release_finished(source.inputs, index);
  release_finished(source.outputs, index);
}

// Negative scratch bytes mean that there is nothing to compute.
void Execution::run_early(Step& step, int64_t scratch_bytes) {
  for (const ValueId output : step.source->outputs) {
    places_[output].buffer.reserve(context_.heap, tensors_[output].byte_size());
    tensors_[output].data = places_[output].buffer.data();
  }
  if (scratch_bytes < 0) return;
  early_scratch_.reserve(context_.heap, scratch_bytes);
  step.source->op->run(
      {step.operands, context_.kernels, context_.parallel, step.state, early_scratch_.data(), nullptr});
}

bool Execution::place_as_view(Segment& segment, Step& step, int64_t view_offset) {
  if (view_offset < 0) return false;
  const ValueId input = step.source->inputs[0];
  const ValueId output = step.source->outputs[0];
  if (program_.slots[output].home != Home::kArena) return false;
  if (program_.slots[input].segment == program_.slots[output].segment && places_[input].block != kNoBlock) {
    share_block(output, input, view_offset);
  } else {
    step.view_offset = view_offset;
    segment.active.push_back(&step);
  }
  return true;
}

// Writing over an input that dies here saves memory, and the lines are already in the cache.
void Execution::place_output(const Step& step, size_t output, InputSet may_overwrite, int32_t index) {
  const ValueIds& inputs = step.source->inputs;
  const ValueId value = step.source->outputs[output];
  if (program_.slots[value].home != Home::kArena) return;
  const int64_t bytes = tensors_[value].byte_size();
  for (size_t i = 0; i < inputs.size() && may_overwrite != 0; ++i) {
    const ValueId input = inputs[i];
    if (input == kNoValue || program_.slots[input].last_use != index || !places_[input].held) continue;
    bool allowed = layout_.has_one_holder(places_[input].block) && tensors_[input].byte_size() == bytes;
    for (size_t position = 0; position < inputs.size(); ++position)
      allowed = allowed && (inputs[position] != input || contains(may_overwrite, position));
    if (allowed) return share_block(value, input, 0);
  }
  Place& place = places_[value];
  place.block = layout_.add(bytes);
  place.offset = layout_.offset(place.block);
  place.held = true;
}

void Execution::share_block(ValueId value, ValueId with, int64_t offset) {
  Place& place = places_[value];
  place.block = places_[with].block;
  place.offset = places_[with].offset + offset;
  place.held = true;
  layout_.hold(place.block);
}

void Execution::release_finished(const ValueIds& values, int32_t index) {
  for (const ValueId value : values) {
    if (value != kNoValue && program_.slots[value].last_use == index && std::exchange(places_[value].held, false))
      layout_.release(places_[value].block);
  }
}

}  // namespace inlay
