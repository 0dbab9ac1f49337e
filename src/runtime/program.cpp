#include "runtime/program.h"

#include <array>
#include <bit>
#include <map>

#include "base/noinline.h"
#include "ops/matmul.h"
#include "ops/reshape.h"

namespace inlay {
namespace {

using Home = Program::Home;

// Values up to this size are cheap to compare, or to keep between runs.
constexpr int64_t kSmallValue = 64;
constexpr int32_t kNever = INT32_MAX;

struct Packed {
  OpPtr op;
  InputSet taken = 0;
};

class Compiler {
 public:
  Compiler(Graph& graph, LoadContext& context, Buffer& spare) : graph_(graph), context_(context), spare_(spare) {}

  Program run() {
    prune(graph_);
    copy_shared_outputs();
    take_nodes();
    find_shape_arithmetic();
    cut_into_segments();
    find_lifetimes_and_watches();
    pack_weights();
    compile_bodies();
    return std::move(program_);
  }

 private:
  // An output needs a buffer of its own, so one that is also an input, a constant or another output is copied.
  void copy_shared_outputs() {
    std::vector<bool> claimed(graph_.values.size());
    for (ValueId& output : graph_.outputs) {
      if (graph_.values[output].producer >= 0 && !claimed[output]) {
        claimed[output] = true;
        continue;
      }
      graph_.values.push_back({.type = graph_.values[output].type, .shape = graph_.values[output].shape});
      const auto copy = static_cast<ValueId>(graph_.values.size() - 1);
      graph_.nodes.push_back({std::make_shared<IdentityOp>(), {output}, {copy}, "output"});
      output = copy;
    }
  }

  // Values are numbered afresh, since most of the graph's were fused or folded away.
  ValueId slot_of(ValueId value) {
    if (value == kNoValue) return kNoValue;
    if (slot_ids_[value] != kNoValue) return slot_ids_[value];
    Value& described = graph_.values[value];
    Program::Slot& slot = program_.slots.emplace_back();
    slot.known.describe(described.type, described.shape);
    if (described.constant) slot.home = Home::kConstant;
    constants_.push_back(std::move(described.constant));
    described.partial = nullptr;
    return slot_ids_[value] = static_cast<ValueId>(program_.slots.size() - 1);
  }

  ValueIds slots_of(ValueIds values) {
    for (ValueId& value : values) value = slot_of(value);
    return values;
  }

  void take_nodes() {
    slot_ids_.assign(graph_.values.size(), kNoValue);
    program_.steps.reserve(graph_.nodes.size());
    program_.slots.reserve(graph_.inputs.size() + graph_.nodes.size());
    program_.inputs = slots_of(graph_.inputs);
    program_.outputs = slots_of(graph_.outputs);
    for (const ValueId input : program_.inputs) program_.slots[input].home = Home::kInput;
    for (const ValueId output : program_.outputs) program_.slots[output].home = Home::kOwn;
    for (Node& node : std::exchange(graph_.nodes, {})) {
      Program::Step& step = program_.steps.emplace_back();
      step.op = std::move(node.op);
      step.name = std::move(node.name);
      step.inputs = slots_of(std::move(node.inputs));
      step.outputs = slots_of(std::move(node.outputs));
      step.state_offset = program_.state_bytes;
      program_.state_bytes += round_up(static_cast<int64_t>(step.op->traits().state_bytes), alignof(std::max_align_t));
    }
  }

  // Calls visit(position, value) for the inputs whose elements the step reads.
  template <class Visit>
  static void for_each_read(const Program::Step& step, const Visit& visit) {
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      if (step.inputs[i] != kNoValue && !contains(step.op->traits().data_unread, i)) visit(i, step.inputs[i]);
    }
  }

  void find_shape_arithmetic() {
    feeds_shape_.assign(program_.slots.size(), false);
    for (auto step = program_.steps.rbegin(); step != program_.steps.rend(); ++step) {
      const bool feeds =
          std::any_of(step->outputs.begin(), step->outputs.end(), [&](ValueId output) { return feeds_shape_[output]; });
      for_each_read(*step, [&](size_t i, ValueId input) {
        if (feeds || contains(step->op->traits().shape_reads, i)) feeds_shape_[input] = true;
      });
    }
  }

  bool is_small(ValueId value) const {
    const Shape& shape = program_.slots[value].known.shape;
    return shape.known() && shape.count() <= kSmallValue;
  }

  bool is_outside(ValueId value, int32_t segment) const {
    return program_.slots[value].home != Home::kConstant && program_.slots[value].segment != segment;
  }

  bool can_run_early(const Program::Step& step, int32_t segment) const {
    const auto all_outputs = [&](const auto& test) {
      return std::all_of(step.outputs.begin(), step.outputs.end(), test);
    };
    if (step.op->traits().dynamic || step.op->traits().varies ||
        !all_outputs([&](ValueId output) { return program_.slots[output].home == Home::kArena; }))
      return false;
    const bool needed = !all_outputs([&](ValueId output) { return !feeds_shape_[output]; });
    // What is made from sizes alone, like a detector's priors, is worth keeping however large it is.
    const bool from_sizes = step.op->traits().shape_reads == kAllInputs;
    bool ready = needed || from_sizes || all_outputs([&](ValueId output) { return is_small(output); });
    for_each_read(step, [&](size_t, ValueId input) {
      ready = ready && (program_.slots[input].home == Home::kConstant || early_[input] ||
                        (needed && is_outside(input, segment) && is_small(input)));
    });
    return ready;
  }

  void cut_into_segments() {
    early_.assign(program_.slots.size(), false);
    bool must_cut = true;
    for (int32_t index = 0; index < std::ssize(program_.steps); ++index) {
      Program::Step& step = program_.steps[index];
      auto segment = static_cast<int32_t>(program_.segments.size()) - 1;
      for_each_read(step, [&](size_t i, ValueId input) {
        must_cut = must_cut || (contains(step.op->traits().shape_reads, i) &&
                                program_.slots[input].segment == segment && !early_[input]);
      });
      if (must_cut) {
        program_.segments.emplace_back().begin = index;
        ++segment;
      }
      program_.segments.back().end = index + 1;
      must_cut = step.op->traits().dynamic;
      step.early = can_run_early(step, segment);
      for (const ValueId output : step.outputs) {
        Program::Slot& slot = program_.slots[output];
        if (slot.home == Home::kOwn && !must_cut) program_.segments.back().outputs.push_back(output);
        if (step.early || must_cut) slot.home = Home::kOwn;
        slot.segment = segment;
        slot.last_use = index;
        early_[output] = step.early;
      }
    }
  }

  void find_lifetimes_and_watches() {
    std::vector<std::pair<int32_t, size_t>> watched(program_.slots.size(), {-1, 0});  // by which segment, and where
    for (int32_t number = 0; number < std::ssize(program_.segments); ++number) {
      Program::Segment& segment = program_.segments[number];
      for (int32_t index = segment.begin; index < segment.end; ++index) {
        const Program::Step& step = program_.steps[index];
        for (const ValueId input : step.inputs) {
          if (input == kNoValue || !is_outside(input, number) || watched[input].first == number) continue;
          watched[input] = {number, segment.watches.size()};
          segment.watches.push_back({input, false});
        }
        for_each_read(step, [&](size_t i, ValueId input) {
          program_.slots[input].last_use = is_outside(input, number) ? kNever : index;
          if (is_outside(input, number) && (step.early || contains(step.op->traits().shape_reads, i)))
            segment.watches[watched[input].second].content = true;
        });
      }
    }
    for (const ValueId input : program_.inputs) program_.input_used.push_back(watched[input].first >= 0);
  }

  // A constant is dropped as soon as its last reader has packed it, so weights are never all in memory twice.
  INLAY_NOINLINE void pack_weights() {
    std::vector<int32_t> readers(program_.slots.size());
    for (const Program::Step& step : program_.steps)
      for_each_read(step, [&](size_t, ValueId input) { ++readers[input]; });
    std::vector<Constant*> constants;
    for (Program::Step& step : program_.steps) {
      constants.clear();
      for (const ValueId input : step.inputs)
        constants.push_back(input != kNoValue ? constants_[input].get() : nullptr);
      const InputSet taken = pack(step, constants);
      for_each_read(step, [&](size_t i, ValueId input) {
        Tensor& known = program_.slots[input].known;
        if (constants[i] != nullptr && !contains(taken, i) && known.data == nullptr) {
          known.data = constants[i]->load().data;
          program_.constants.push_back(constants_[input]);
        }
        if (--readers[input] == 0) constants_[input] = nullptr;
      });
    }
  }

  // Products that differ only in their data, like an unrolled loop's, share one operator and so its packed weights.
  InputSet pack(Program::Step& step, std::span<Constant* const> constants) {
    Packed* shared = nullptr;
    if (const auto* product = step.op->as<MatMulOp>()) {
      const Activation then = product->activation;
      shared = &products_[{step.inputs[MatMulOp::kWeights],
                           step.inputs.size() > MatMulOp::kScale ? step.inputs[MatMulOp::kScale] : kNoValue,
                           product->transposed ? 1 : 0, static_cast<int32_t>(then.curve),
                           std::bit_cast<int32_t>(then.a), std::bit_cast<int32_t>(then.b)}];
      if (shared->op) {
        step.op = shared->op;
        return shared->taken;
      }
    }
    Packing packing{context_.kernels, context_.heap, spare_, constants};
    step.op->pack(packing);
    if (shared != nullptr) *shared = {step.op, packing.taken};
    return packing.taken;
  }

  void compile_bodies() {
    for (Program::Step& step : program_.steps) {
      for (Graph& body : step.op->bodies())
        step.bodies.push_back(std::make_unique<Compiler>(body, context_, spare_)->run());
    }
  }

  Graph& graph_;
  LoadContext& context_;
  Buffer& spare_;
  Program program_;
  ValueIds slot_ids_;
  std::map<std::array<int32_t, 6>, Packed> products_;
  // By slot:
  std::vector<ConstantPtr> constants_;
  std::vector<bool> feeds_shape_;
  std::vector<bool> early_;
};

}  // namespace

bool Program::sized_by_shapes() const {
  const auto watches_content = [](const Watch& watch) { return watch.content; };
  return segments.size() == 1 && !steps.back().op->traits().dynamic &&
         std::none_of(segments[0].watches.begin(), segments[0].watches.end(), watches_content);
}

Program compile(Graph& graph, LoadContext& context) {
  Buffer spare;
  return std::make_unique<Compiler>(graph, context, spare)->run();
}

std::string place_of(const Program::Step& step) { return text("node ", Quoted{step.name}, " (", step.op->name(), ")"); }

}  // namespace inlay
