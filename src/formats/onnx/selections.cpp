// ONNX's operators that pick elements by a rule or a label, all made of gathers and scatters.
#include "formats/onnx/operators.h"
#include "ops/index_recipes.h"
#include "ops/indexing.h"
#include "ops/pad.h"
#include "ops/search.h"
#include "ops/unique.h"

namespace inlay::onnx {
namespace {

Expr flat_unless_axis(const Call& call) { return call.has("axis") ? input(call, 0) : input(call, 0).reshape({-1}); }

ValueIds compress(const Call& call) {
  const Expr kept = input(call, 1).cast(DType::kBool).through<NonZeroOp>().reshape({-1});
  return {flat_unless_axis(call).gather(kept, call.integer("axis", 0)).id()};
}

ValueIds unique(const Call& call) {
  const Expr x = flat_unless_axis(call);
  const int64_t axis = call.integer("axis", 0);
  const Expr slices = x.move_axis(axis, 0);
  const Expr rows = slices.reshape({slices.dim(0), slices.dims(1).reduce(Reduction::kProduct, 0)});
  ValueIds found = call.builder().add_node(std::make_shared<UniqueRowsOp>(call.flag("sorted", true)), {rows.id()},
                                           UniqueRowsOp::kOutputCount);
  found.insert(found.begin(), x.gather(x.with(found[UniqueRowsOp::kFirstRows]), axis).id());
  return found;
}

ValueIds center_crop_pad(const Call& call) {
  const Expr x = input(call, 0);
  const Expr axes = x.with(call.has("axes") ? call.builder().ints(call.ints("axes")) : kNoValue);
  const Expr growth = input(call, 1).as_index() - (axes ? x.dims().gather(axes) : x.dims());
  const Expr pads = concatenated({growth / 2, growth - growth / 2}, 0);
  return {operation<PadOp>({x, pads, x.with(kNoValue), axes}, PadMode::kConstant).id()};
}

ValueIds eye_like(const Call& call) {
  const Expr x = input(call, 0).of_rank(2);
  const Expr ones = equals(counting_to(x.dim(0)).unsqueeze({1}) + call.integer("k", 0), counting_to(x.dim(1)));
  return {ones.cast(computed_type(type_named(call, "dtype", x.type()))).id()};
}

ValueIds tensor_scatter(const Call& call) {
  Builder& b = call.builder();
  const Expr cache = input(call, 0);
  const Expr update = input(call, 1);
  const int64_t axis = call.integer("axis", -2);
  const auto along = [&](const Expr& vector, int64_t which) {
    return cache.with(along_axis(b, vector.id(), cache.id(), which));
  };
  Expr places = along(counting_to(update.dim(axis)), axis);
  if (optional_input(call, 2)) places = places + along(input(call, 2), 0);
  if (call.choice("mode", {"linear", "circular"}) == 1) places = places % cache.dim(axis);
  return {operation<ScatterOp>({cache, places.expand({update.dims()}), update}, axis, ScatterMode::kReplace).id()};
}

Expr likelihood_loss(const Call& call, const Expr& logarithms) {
  const Expr labels = input(call, 1).as_index();
  const Expr ignored = call.has("ignore_index") ? equals(labels, call.integer("ignore_index")) : labels < labels;
  const Expr places = where(ignored, 0, labels);
  const Expr picked = operation<GatherElementsOp>({logarithms, places.unsqueeze({1})}, 1).pick(1, 0);
  const Expr weights = optional_input(call, 2) ? where(ignored, 0, input(call, 2).gather(places))
                                               : where(ignored, 0, 1, logarithms.type());
  const Expr losses = where(ignored, 0, -picked * weights);
  const size_t reduction = call.choice("reduction", {"mean", "sum", "none"});
  if (reduction == 2) return losses;
  const Expr sum = losses.reduce_all(Reduction::kSum);
  return reduction == 1 ? sum : sum / weights.reduce_all(Reduction::kSum);
}

ValueIds cross_entropy_loss(const Call& call) {
  const Expr logarithms(call.builder(), softmax_along(call.builder(), call.in(0), 1, true));
  return ids_of({likelihood_loss(call, logarithms), logarithms});
}

constexpr Operator kSelectionsTable[] = {
    {"CenterCropPad", center_crop_pad},
    {"Compress", compress},
    {"EyeLike", eye_like},
    {"NegativeLogLikelihoodLoss", [](const Call& call) { return ids_of({likelihood_loss(call, input(call, 0))}); }},
    {"ReverseSequence",
     [](const Call& call) {
       return ValueIds{reversed_sequences(call.builder(), call.in(0), call.in(1), call.integer("time_axis", 0),
                                          call.integer("batch_axis", 1))};
     }},
    {"SoftmaxCrossEntropyLoss", cross_entropy_loss},
    {"TensorScatter", tensor_scatter},
    {"Unique", unique},
};

}  // namespace

std::span<const Operator> selection_operators() { return kSelectionsTable; }

}  // namespace inlay::onnx
