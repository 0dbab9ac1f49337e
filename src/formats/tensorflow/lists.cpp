// TensorLists and TensorArrays. An array's handle says nothing here: its flow value, which every write passes on to the
// next, stands for the list.
#include "ops/lists.h"

#include "formats/tensorflow/operators.h"
#include "formats/tensorflow/scope.h"
#include "ops/control.h"
#include "ops/indexing.h"
#include "ops/reshape.h"

namespace inlay::tensorflow {
namespace {

constexpr size_t kAbsent = SIZE_MAX;

class ListCall {
 public:
  ListCall(Scope& scope, int32_t vertex, const Items& inputs)
      : b(scope.region()), attributes(b, *scope.structure()[vertex].node, {}), inputs_(inputs) {}

  const Item& at(size_t i) const {
    if (i >= inputs_.size()) invalid("its input ", i, " is missing");
    return inputs_[i];
  }
  ValueId tensor(size_t i) const { return i == kAbsent ? kNoValue : tensor_of(at(i)); }
  const Item& list(size_t i) const {
    if (!at(i).list) invalid("its input ", i, " must be a list of tensors");
    return at(i);
  }

  // What is known of the elements from an input that lists their dimensions, or else from an attribute.
  ListFacts declared(size_t shape_input) const {
    ListFacts facts;
    for (const char* name : {"element_dtype", "dtype"}) {
      if (attributes.has(name)) facts.type = computed_type(attributes.type(name));
    }
    if (const Attribute* shape = attributes.find("element_shape"); shape != nullptr && shape->shapes.size() == 1)
      facts.element = shape->shapes[0].shape();
    const ValueId dims = tensor(shape_input);
    if (dims == kNoValue || b.rank(dims) != 1 || b.shape(dims)[0] < 0) return facts;
    facts.element = Shape::filled(b.shape(dims)[0]);
    const IntList known(b.content(dims));
    for (int64_t axis = 0; axis < known.size(); ++axis) facts.element[axis] = std::max(known[axis], kUnknownDim);
    return facts;
  }

  Item sized(ValueId length, size_t shape_input) const {
    return list_item(b.add<ListResizeOp>({length, tensor(shape_input)}), declared(shape_input));
  }

  Item resized(const Item& list, ValueId length) const {
    return list_item(b.concat({log_of(b, list), b.add<ListResizeOp>({length})}, 0), *list.list);
  }

  ListFacts after_writing(const ListFacts& before, ValueId elements, bool several) const {
    const Shape shape = b.shape(elements);
    if (several && shape.rank() == 0) invalid("a scalar cannot be taken apart into a list");
    const Shape element = several && shape.ranked() ? shape.slice(1, shape.rank()) : shape;
    return {b.type(elements),
            before.written ? inlay::either(before.element, element) : refined(element, before.element), true};
  }

  Item written(const Item& list, ValueId elements, ValueId indices, bool several) const {
    const ListFacts facts = after_writing(*list.list, elements, several);
    return list_item(b.concat({log_of(b, list), b.add<ListWriteOp>({elements, indices}, several)}, 0), facts);
  }

  Item of_rows(ValueId rows) const {
    Item item = list_item(rows, after_writing({}, rows, true));
    item.holds_rows = true;
    return item;
  }

  // Taking a tensor apart into a new list, as every recurrent layer does with its input, needs no copy.
  Item scattered(const Item& list, ValueId rows, ValueId indices) const {
    return !list.list->written && counts_from_zero(indices) ? of_rows(rows) : written(list, rows, indices, true);
  }

  ValueId length(const Item& list) const {
    return list.holds_rows ? b.cast(b.dim_of(list.value, 0), DType::kInt32) : b.add<ListLengthOp>({list.value});
  }

  ValueIds read(const Item& list, ValueId indices, size_t shape_input, bool joined = false) const {
    if (list.holds_rows && !joined)
      return {indices == kNoValue ? list.value : b.add<GatherOp>({list.value, indices}, 0)};
    const ListFacts wanted = declared(shape_input);
    const ListReadOp::Attributes how{wanted.type != DType::kUnknown ? wanted.type : list.list->type,
                                     refined(list.list->element, wanted.element), joined};
    if (how.type == DType::kUnknown) invalid("its list has no element type");
    return b.add_node(std::make_shared<ListReadOp>(how), {log_of(b, list), indices}, ListReadOp::kOutputCount);
  }

  Builder& b;
  const Call attributes;

 private:
  bool counts_from_zero(ValueId indices) const {
    if (const Node* range = b.graph().made_by<RangeOp>(indices))
      return b.number(range->inputs[0]) == 0 && b.number(range->inputs[2]) == 1;
    if (!b.is_constant(indices)) return false;
    const IntList known(b.content(indices));
    for (int64_t i = 0; i < known.size(); ++i) {
      if (known[i] != i) return false;
    }
    return true;
  }

  const Items& inputs_;
};

template <Items kTranslate(const ListCall&)>
Items with_call(Scope& scope, int32_t vertex, const Items& inputs) {
  return kTranslate(ListCall(scope, vertex, inputs));
}

// The template arguments of these are the positions of inputs, which differ between lists and arrays.

template <size_t kList, size_t kIndex, size_t kElement>
Items write(const ListCall& c) {
  return {c.written(c.list(kList), c.tensor(kElement), c.tensor(kIndex), false)};
}

template <size_t kList, size_t kIndices, size_t kShape>
Items read(const ListCall& c) {
  return {{c.read(c.list(kList), c.tensor(kIndices), kShape)[0]}};
}

template <size_t kList>
Items join(const ListCall& c) {
  const ValueIds outputs = c.read(c.list(kList), kNoValue, kAbsent, true);
  return {{outputs[ListReadOp::kElements]}, {outputs[ListReadOp::kJoinedLengths]}};
}

template <size_t kList>
Items length(const ListCall& c) {
  return {{c.length(c.list(kList))}};
}

Items new_array(const ListCall& c) { return {{c.b.scalar(DType::kBool, 0)}, c.sized(c.tensor(0), kAbsent)}; }
Items scatter_array(const ListCall& c) { return {c.scattered(c.list(3), c.tensor(2), c.tensor(1))}; }
Items empty_list(const ListCall& c) { return {c.sized(c.b.scalar(DType::kInt32, 0), 0)}; }
Items reserve(const ListCall& c) { return {c.sized(c.tensor(1), 0)}; }
Items from_tensor(const ListCall& c) { return {c.of_rows(c.tensor(0))}; }
Items resize(const ListCall& c) { return {c.resized(c.list(0), c.tensor(1))}; }
Items scatter_into(const ListCall& c) { return {c.written(c.list(0), c.tensor(1), c.tensor(2), true)}; }

template <size_t kLength>
Items scatter(const ListCall& c) {
  const ValueId length =
      kLength == kAbsent ? c.b.scalar(DType::kInt32, 0) : c.b.with_scalar(Binary::kMax, c.tensor(kLength), 0);
  return {c.written(c.sized(length, 2), c.tensor(0), c.tensor(1), true)};
}

Items pop(const ListCall& c) {
  const ValueId last = c.b.with_scalar(Binary::kSubtract, c.length(c.list(0)), 1);
  return {c.resized(c.list(0), last), {c.read(c.list(0), last, 1)[0]}};
}

constexpr Special kListsTable[] = {
    {"EmptyTensorList", with_call<empty_list>},
    {"TensorArrayConcatV3", with_call<join<1>>},
    {"TensorArrayGatherV3", with_call<read<2, 1, kAbsent>>},
    {"TensorArrayReadV3", with_call<read<2, 1, kAbsent>>},
    {"TensorArrayScatterV3", with_call<scatter_array>},
    {"TensorArraySizeV3", with_call<length<1>>},
    {"TensorArrayV3", with_call<new_array>},
    {"TensorArrayWriteV3", with_call<write<3, 1, 2>>},
    {"TensorListConcat", with_call<join<0>>},
    {"TensorListConcatV2", with_call<join<0>>},
    {"TensorListFromTensor", with_call<from_tensor>},
    {"TensorListGather", with_call<read<0, 1, 2>>},
    {"TensorListGetItem", with_call<read<0, 1, 2>>},
    {"TensorListLength", with_call<length<0>>},
    {"TensorListPopBack", with_call<pop>},
    {"TensorListPushBack", with_call<write<0, kAbsent, 1>>},
    {"TensorListReserve", with_call<reserve>},
    {"TensorListResize", with_call<resize>},
    {"TensorListScatter", with_call<scatter<kAbsent>>},
    {"TensorListScatterIntoExistingList", with_call<scatter_into>},
    {"TensorListScatterV2", with_call<scatter<3>>},
    {"TensorListSetItem", with_call<write<0, 1, 2>>},
    {"TensorListStack", with_call<read<0, kAbsent, 1>>},
};

}  // namespace

std::span<const Special> list_operators() { return kListsTable; }

}  // namespace inlay::tensorflow
