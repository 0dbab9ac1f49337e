// Puts a symbol and its arrays together.
#include "formats/dag/schedule.h"
#include "formats/ends.h"
#include "formats/mxnet/deduction.h"
#include "formats/mxnet/document.h"
#include "formats/mxnet/operators.h"
#include "formats/mxnet/reader.h"

namespace inlay::mxnet {
namespace {

// A variable's array. One that is missing or does not fit stops only a model that needs it.
class Weight final : public dag::StoredTensor {
 public:
  ConstantPtr read(Heap& heap) const override {
    if (array == nullptr) throw Error(*complaint);
    return array->read(heap);
  }

  dag::TensorPtr array;
  std::shared_ptr<const Error> complaint;
};

NameMap<dag::TensorPtr> by_variable(const Arrays& arrays) {
  NameMap<dag::TensorPtr> named;
  for (const dag::TensorPtr& array : arrays) {
    const std::string_view name = array->description.name;
    named[name.substr(name.starts_with("arg:") || name.starts_with("aux:") ? 4 : 0)] = array;
  }
  return named;
}

bool fits(const ValueDescription& array, const Shape& expected) {
  if (!array.ranked || array.dims.size() > kMaxRank) return true;  // reading it says what is wrong
  const Shape shape = array.shape();
  // MXNet takes a bias as a column too.
  return may_equal(shape, expected) || (expected.rank() == 1 && may_equal(shape, {expected[0], 1}));
}

Shape most_specific(Shape shape, const Shape& other) {
  if (!shape.ranked()) return other;
  for (int axis = 0; axis < shape.rank() && shape.rank() == other.rank(); ++axis) {
    if (shape[axis] < 0) shape[axis] = other[axis];
  }
  return shape;
}

class Binder {
 public:
  Binder(Symbol& symbol, const Arrays& arrays, std::string_view origin)
      : symbol_(symbol),
        graph_(symbol.document.graph),
        arrays_(arrays),
        origin_(origin),
        stored_(by_variable(arrays)) {}

  std::vector<Argument> run() {
    const NameMap<Shape> shapes = weight_shapes(graph_);
    NameMap<Demand> wanted = demands(graph_, stored_);
    std::vector<Argument> arguments;
    for (const Variable& variable : symbol_.variables) {
      const std::string& name = variable.description.name;
      const Demand& demand = wanted[name];
      Argument& argument = arguments.emplace_back(Argument{variable.description, role_of(variable, demand)});
      argument.stored = stored_.value_or(name, nullptr);
      if (argument.role == Argument::Role::kWeight) {
        add_weight(argument, shapes.value_or(name, Shape::unranked()));
      } else {
        add_input(argument, demand);
      }
    }
    if (!missing_.empty() || misfit_count_ > 0) *complaint_ = complaint();
    leave_out_labels();
    return arguments;
  }

 private:
  static constexpr size_t kMostMisfits = 6;

  Argument::Role role_of(const Variable& variable, const Demand& demand) const {
    using enum Argument::Role;
    if (demand.as_label && !demand.as_data && !demand.as_weight) return kLabel;
    if (variable.is_parameter || demand.as_weight) return kWeight;
    // Programs that save all of an executor's arguments save its last batch too.
    const std::string& name = variable.description.name;
    return stored_.contains(name) && name != "data" ? kWeight : kData;
  }

  void add_weight(Argument& argument, const Shape& dictated) {
    const std::string& name = argument.description.name;
    const Shape expected = most_specific(dictated, argument.description.shape());
    auto weight = std::make_shared<Weight>();
    weight->complaint = complaint_;
    if (argument.stored == nullptr) {
      missing_.push_back(name);
      argument.description.set_shape(expected);
      if (argument.description.type == DType::kUnknown) argument.description.type = DType::kFloat32;
    } else {
      ValueDescription found = argument.stored->description;
      if (fits(found, expected)) {
        weight->array = argument.stored;
      } else if (++misfit_count_ <= kMostMisfits) {
        misfits_ += text(misfits_.empty() ? "" : "; ", Quoted{name}, " is ", found.shape(), ", not ", expected);
      }
      found.name = name;
      argument.description = std::move(found);
    }
    weight->description = argument.description;
    graph_.initializers.push_back(std::move(weight));
  }

  // MXNet lets the caller overrule what the symbol says of an input, and people do.
  void add_input(Argument& argument, const Demand& demand) {
    ValueDescription& description = argument.description;
    description.set_shape(most_specific(description.shape(), demand.shape));
    dag::ValueRecord input{description};
    input.is_hint = true;
    input.is_on_demand = argument.role == Argument::Role::kLabel;
    // Half-precision weights serve float32 data as well, since that is how Inlay computes.
    input.is_type_open = description.type == DType::kUnknown && !is_real(demand.type);
    if (description.type == DType::kUnknown)
      description.type = demand.type != DType::kUnknown ? demand.type : DType::kFloat32;
    input.type = description.type;
    graph_.inputs.push_back(std::move(input));
  }

  Error complaint() const {
    constexpr const char* kOtherWays = "If they are meant to be fed, name them as inputs";
    const std::string missing = quoted_list(dag::Names(missing_.begin(), missing_.end()));
    if (arrays_.empty())
      return {Status::kFile, text("there are no arrays for ", missing, ": ", origin_, ". ", kOtherWays)};
    std::string message = text(origin_, " does not fit this symbol: ");
    if (!missing_.empty()) message += text("it lacks ", missing, misfits_.empty() ? "" : "; ");
    message += misfits_;
    if (misfit_count_ > kMostMisfits)
      message += text("; and ", misfit_count_ - kMostMisfits, " more have other shapes");
    const std::string& first = arrays_[0]->description.name;
    if (first.empty()) {
      message += ". Its arrays have no names: save them as a dictionary";
    } else if (first.find(':') == std::string::npos && (first.ends_with(".weight") || first.ends_with(".gamma"))) {
      message +=
          text(". Names like ", Quoted{first}, " come from Gluon's save_parameters: write both files with export");
    } else {
      message += ". Is it the right .params file?";
    }
    return {Status::kInvalidModel, message};
  }

  void leave_out_labels() {
    for (dag::NodeRecord& node : graph_.nodes) {
      const Signature signature = signature_of(node);
      for (size_t i = 0; i < std::min(signature.inputs.size(), node.inputs.size()); ++i) {
        if (signature.inputs[i].role == Role::kLabel) node.inputs[i].clear();
      }
    }
  }

  Symbol& symbol_;
  dag::GraphRecord& graph_;
  const Arrays& arrays_;
  std::string_view origin_;
  NameMap<dag::TensorPtr> stored_;
  std::vector<std::string> missing_;
  std::string misfits_;
  size_t misfit_count_ = 0;
  std::shared_ptr<Error> complaint_ = std::make_shared<Error>(Status::kInternal, "");
};

// The values that MXNet would hold as 16-bit floats, given the inputs' types.
template <class Inputs>
NameMap<DType> half_types(const dag::GraphRecord& graph, const Inputs& inputs) {
  NameMap<DType> types;
  for (const ValueDescription& input : inputs) {
    types[input.name] = input.type;
    for (const std::string& alias : input.aliases) types[alias] = input.type;
  }
  for (const dag::TensorPtr& weight : graph.initializers) types.add(weight->description.name, weight->description.type);
  follow_half_types(graph, types);
  return types;
}

DType float_type_of(const ValueDescription& value, const NameMap<DType>& types) {
  const DType* found = types.find(value.name);
  for (size_t i = 0; i < value.aliases.size() && found == nullptr; ++i) found = types.find(value.aliases[i]);
  return found != nullptr && is_half(*found) ? *found : DType::kFloat32;
}

}  // namespace

std::vector<ValueDescription> SymbolSource::describe(LoadContext& context) const {
  std::vector<ValueDescription> values = DocumentSource::describe(context);
  const NameMap<DType> types = half_types(document().graph, document().graph.inputs);
  for (ValueDescription& value : values) {
    if (computed_type(value.type) == DType::kFloat32) value.type = float_type_of(value, types);
  }
  return values;
}

Translation SymbolSource::translate(const Selection& selection, LoadContext& context) const {
  Translation translation = DocumentSource::translate(selection, context);
  const NameMap<DType> types = half_types(document().graph, translation.inputs);
  Builder b(translation.graph, context);
  for (size_t i = 0; i < translation.outputs.size(); ++i) {
    ValueDescription& output = translation.outputs[i];
    if (output.type != DType::kFloat32) continue;
    output.type = float_type_of(output, types);
    translation.graph.outputs[i] = as_model_output(b, output, translation.graph.outputs[i]);
  }
  return translation;
}

std::unique_ptr<SymbolSource> read_symbol(const ByteSource& symbol, const Arrays& arrays,
                                          std::string_view arrays_origin, Heap& heap) {
  Symbol parsed = parse_symbol(symbol, heap);
  heap.charge_bookkeeping(parsed.variables.size() * 2 * (sizeof(Argument) + sizeof(Weight)));
  std::vector<Argument> arguments = Binder(parsed, arrays, arrays_origin).run();
  return std::make_unique<SymbolSource>(std::move(parsed.document), std::move(arguments));
}

}  // namespace inlay::mxnet
