#include "ops/builder.h"

#include "ops/indexing.h"
#include "ops/rearrange.h"
#include "ops/reshape.h"

namespace inlay {
namespace {

// Folding may make a constant this large, or as large as its inputs; it never spells out a large broadcast.
constexpr int64_t kSmallConstant = 16384;
// Lists up to this length are traced while some of their elements are unknown.
constexpr int64_t kLongestTraced = int64_t{4} * kMaxRank;
// What a value and its node cost, with their share of a compiled program and of one runner.
constexpr uint64_t kBytesPerValue = 1024;

bool is_short_index_list(DType type, const Shape& shape) {
  return is_index(type) && shape.known() && shape.count() <= kLongestTraced;
}

}  // namespace

// A node's operands while it is being considered.
struct Builder::Trial : Operands {
  Trial(size_t input_count, size_t output_count) : tensors(input_count + output_count), pointers(tensors.size()) {
    for (size_t i = 0; i < tensors.size(); ++i) pointers[i] = &tensors[i];
    inputs = std::span(pointers).first(input_count);
    outputs = std::span(pointers).subspan(input_count);
  }

  std::vector<Tensor> tensors;
  std::vector<Tensor*> pointers;
};

ValueIds Builder::add_node(const OpPtr& op, ValueIds inputs, size_t outputs) {
  const OpTraits& traits = op->traits();
  for (size_t i = 0; i < traits.required_inputs; ++i) {
    if (i >= inputs.size() || inputs[i] == kNoValue) invalid("its input ", i, " is missing");
  }
  Trial trial(inputs.size(), outputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == kNoValue) {
      trial.pointers[i] = nullptr;
      continue;
    }
    const Value& value = graph_.values[inputs[i]];
    Tensor& tensor = trial.tensors[i];
    tensor.describe(value.type, value.shape);
    if (contains(traits.shape_reads, i) && (value.constant || value.partial)) {
      tensor.partial = !value.constant;
      tensor.data = (value.constant ? value.constant : value.partial)->load().data;
    }
  }
  op->infer(trial);
  for (const Tensor* output : trial.outputs) output->shape.checked_count();

  ValueIds results;
  if (worth_folding(*op, inputs, trial)) {
    std::vector<ConstantPtr> constants;
    for (const Tensor* output : trial.outputs)
      constants.push_back(std::make_shared<Constant>(context_.heap, output->type, output->shape));
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] != kNoValue && !contains(traits.data_unread, i)) trial.tensors[i].data = content(inputs[i])->data;
    }
    compute(*op, trial, constants);
    for (ConstantPtr& result : constants) results.push_back(constant(std::move(result)));
    return results;
  }

  const DType first_type = outputs > 0 ? trial.out().type : DType::kUnknown;
  const ConstantPtr partial = outputs == 1 ? trace(*op, inputs, trial) : nullptr;
  if (partial) {
    const auto* elements = partial->load().as<int64_t>();
    if (std::count(elements, elements + partial->shape().count(), kUnknownElement) == 0)
      return {cast(constant(partial), first_type)};
    trial.out().type = first_type;
  }
  for (const Tensor* output : trial.outputs) {
    results.push_back(new_value(output->type, output->shape));
    graph_.values.back().producer = static_cast<int32_t>(graph_.nodes.size());
    graph_.values.back().partial = partial;
  }
  graph_.nodes.push_back({op, std::move(inputs), results, node_name_});
  return results;
}

bool Builder::worth_folding(const Op& op, const ValueIds& inputs, const Trial& trial) {
  if (op.traits().dynamic || op.traits().varies) return false;
  int64_t read = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == kNoValue) continue;
    if (contains(op.traits().data_unread, i) ? !trial.in(i).shape.known() : !is_constant(inputs[i])) return false;
    // Counting a repeated input twice would let a chain of small nodes double a constant again and again.
    const bool repeated =
        trial.in(i).count() > kSmallConstant && std::count(inputs.begin(), inputs.end(), inputs[i]) > 1;
    read = repeated ? std::max(read, trial.in(i).count()) : std::min(read + trial.in(i).count(), kMaxSize);
  }
  int64_t written = 0;
  for (const Tensor* output : trial.outputs) {
    if (!output->shape.known()) return false;
    written = std::min(written + output->count(), kMaxSize);
  }
  if (context_.shapes_only && read > kSmallConstant) return false;
  const double flops = op.flops(trial);
  if (written > std::max(read, kSmallConstant) || flops > context_.folding_flops_left) return false;
  context_.folding_flops_left -= flops;
  return true;
}

void Builder::compute(const Op& op, Trial& trial, std::span<const ConstantPtr> results) const {
  bool empty = true;
  for (size_t i = 0; i < results.size(); ++i) {
    trial.out(i).data = results[i]->load().data;
    empty = empty && trial.out(i).count() == 0;
  }
  if (empty) return;
  const Parallel parallel(context_.pool, context_.heap);
  std::vector<int64_t> state(ceil_div(static_cast<int64_t>(op.traits().state_bytes), sizeof(int64_t)));
  Planning planning{{trial.inputs, trial.outputs}, context_.kernels, parallel, state.data()};
  op.plan(planning);
  const Buffer scratch(context_.heap, planning.scratch_bytes);
  op.run({{trial.inputs, trial.outputs}, context_.kernels, parallel, state.data(), scratch.data(), nullptr});
}

// What is known of a short list of integers, by running the operator itself on int64 with a mark for the unknown.
ConstantPtr Builder::trace(Op& op, const ValueIds& inputs, Trial& trial) {
  if (!is_short_index_list(trial.out().type, trial.out().shape)) return nullptr;
  if (op.as<CastOp>() != nullptr) return graph_.values[inputs[0]].partial;
  auto result = std::make_shared<Constant>(context_.heap, DType::kInt64, trial.out().shape);
  if (op.as<ShapeOp>() != nullptr) {
    const Shape& dims = trial.in(0).shape;
    std::replace_copy(dims.begin(), dims.end(), result->load().as<int64_t>(), kUnknownDim, kUnknownElement);
    return result;
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == kNoValue) continue;
    if (contains(op.traits().moves, i) ? !is_short_index_list(trial.in(i).type, trial.in(i).shape)
                                       : !is_constant(inputs[i]))
      return nullptr;
  }
  if (op.traits().moves == 0) return nullptr;
  std::vector<ConstantPtr> widened;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == kNoValue) continue;
    const Value& value = graph_.values[inputs[i]];
    trial.tensors[i] = widened.emplace_back(contains(op.traits().moves, i) ? as_int64(value) : value.constant)->load();
  }
  trial.out().type = DType::kInt64;
  compute(op, trial, {&result, 1});
  return result;
}

ConstantPtr Builder::as_int64(const Value& value) const {
  if (value.partial) return value.partial;
  auto result = std::make_shared<Constant>(context_.heap, DType::kInt64, value.shape);
  auto* elements = result->load().as<int64_t>();
  if (value.constant) {
    convert_elements(value.constant->load().data, value.type, elements, DType::kInt64, value.shape.count());
  } else {
    std::fill_n(elements, value.shape.count(), kUnknownElement);
  }
  return result;
}

ValueId Builder::new_value(DType type, const Shape& shape) {
  context_.heap.charge_bookkeeping(kBytesPerValue);
  Value value;  // the shape may live in the vector that is about to grow
  value.type = type;
  value.shape = shape;
  graph_.values.push_back(std::move(value));
  return static_cast<ValueId>(graph_.values.size() - 1);
}

ValueId Builder::input(DType type, const Shape& shape) {
  shape.checked_count();
  return graph_.inputs.emplace_back(new_value(type, shape));
}

ValueId Builder::constant(ConstantPtr constant) {
  const ValueId id = new_value(constant->type(), constant->shape());
  graph_.values[id].constant = std::move(constant);
  return id;
}

ValueId Builder::constant(DType type, const Shape& shape, const void* elements) {
  auto made = std::make_shared<Constant>(context_.heap, type, shape);
  copy_bytes(made->load().data, elements, made->load().byte_size());
  return constant(std::move(made));
}

ValueId Builder::scalar(DType type, double value) {
  uint64_t element = 0;
  convert_elements(&value, DType::kFloat64, &element, type, 1);
  return constant(type, {}, &element);
}

ValueId Builder::ints(std::span<const int64_t> values) {
  return constant(DType::kInt64, {static_cast<int64_t>(values.size())}, values.data());
}

std::optional<double> Builder::number(ValueId value) const {
  if (!is_constant(value) || shape(value).count() != 1) return std::nullopt;
  double result = 0;
  convert_elements(content(value)->data, type(value), &result, DType::kFloat64, 1);
  return result;
}

ValueId Builder::transpose(ValueId x, const Permutation& order) {
  return order.ranked() && rank(x) == order.rank() && order == identity_permutation(order.rank())
             ? x
             : add<TransposeOp>({x}, order);
}

ValueId Builder::reshape(ValueId x, ValueId sizes) { return add<ReshapeOp>({x, sizes}); }

ValueId Builder::unsqueeze(ValueId x, std::initializer_list<int64_t> axes) { return add<UnsqueezeOp>({x, ints(axes)}); }

ValueId Builder::concat(ValueIds parts, int64_t axis) { return add<ConcatOp>(std::move(parts), axis); }

ValueId Builder::slice(ValueId x, int64_t axis, int64_t start, int64_t end) {
  return add<SliceOp>({x, ints({start}), ints({end}), ints({axis})});
}

ValueId Builder::shape_of(ValueId x) { return add<ShapeOp>({x}); }

ValueId Builder::rank_of(ValueId x) { return dim_of(shape_of(x), 0); }

ValueId Builder::dim_of(ValueId x, int64_t axis) {
  return add<GatherOp>({shape_of(x), constant(DType::kInt64, {}, &axis)}, 0);
}

ValueId Builder::range(ValueId start, ValueId limit) { return add<RangeOp>({start, limit, scalar(type(start), 1)}); }

}  // namespace inlay
