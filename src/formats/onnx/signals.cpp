// ONNX's Fourier transforms, and the windows and filter banks that go with them.
#include <cmath>
#include <numbers>

#include "formats/onnx/operators.h"
#include "ops/fourier.h"

namespace inlay::onnx {
namespace {

// Along the last axis but one. The last holds a real number or a complex one.
Expr transformed(const Expr& x, const Expr& length, bool inverse, bool one_sided) {
  const Expr half = length / 2 + 1;
  const Expr complex = x.pad(-1, 0, 2 - x.dim(-1));
  if (!inverse || !one_sided) {
    const Expr spectrum = complex.pad(-2, 0, length - x.dim(-2)).through<FourierOp>(inverse);
    return one_sided ? spectrum.slice(-2, 0, half) : spectrum;
  }
  // Of the result only the real part is kept, so a bin can stand for its mirror image by counting twice.
  const Expr bins = counting_to(half).unsqueeze({1});
  const Expr weights = where((bins >= 1) & (bins * 2 < length), 2, 1, x.type());
  const Expr spectrum = (complex.pad(-2, 0, half - x.dim(-2)) * weights).pad(-2, 0, length - half);
  return spectrum.through<FourierOp>(true).slice(-1, 0, 1);
}

ValueIds discrete_fourier(const Call& call) {
  const std::optional<double> given = call.builder().number(call.optional(2));
  const bool inverse = call.flag("inverse");
  const bool one_sided = call.flag("onesided");
  const auto along_last = [&](const Expr& x) {
    const Expr own = inverse && one_sided ? (x.dim(-2) - 1) * 2 : x.dim(-2);
    return transformed(x, optional_input(call, 1) ? list_of(call.builder(), {input(call, 1)}) : own, inverse,
                       one_sided);
  };
  const Expr x = input(call, 0);
  if (call.opset() >= 20 && (!optional_input(call, 2) || given == -2)) return {along_last(x).id()};
  const Expr axis = call.opset() < 20 ? list_of(call.builder(), {call.integer("axis", 1)}) : input(call, 2);
  const Expr at = list_of(call.builder(), {axis}) % x.dims().dims();
  const Expr before = x.dims().slice(0, 0, at);
  const Expr after = x.dims().slice(0, at + 1, -1);
  const Expr y = along_last(x.reshape({before.reduce(Reduction::kProduct, 0), x.dims().gather(at),
                                       after.reduce(Reduction::kProduct, 0), x.dim(-1)})
                                .of_rank(4)
                                .move_axis(1, 2));
  return {y.move_axis(2, 1).reshape({before, y.dim(2), after, y.dim(3)}).id()};
}

ValueIds short_time_fourier(const Call& call) {
  const Expr given = input(call, 0);
  const Expr x = given.reshape({given.dim(0), given.dim(1), given.dims(2).reduce(Reduction::kProduct, 0)});
  const Expr window = optional_input(call, 2);
  const Expr step = list_of(call.builder(), {input(call, 1)});
  const Expr length = optional_input(call, 3) ? list_of(call.builder(), {input(call, 3)})
                      : window                ? window.dim(0)
                                              : x.dim(1);
  const Expr starts = counting_to((x.dim(1) - length) / step + 1) * step;
  const Expr frames = x.gather(starts.unsqueeze({1}) + counting_to(length), 1);
  return {
      transformed(window ? frames * window.unsqueeze({1}) : frames, length, false, call.flag("onesided", true)).id()};
}

ValueIds as_requested(const Call& call, const Expr& y) {
  return {stored_as(call.builder(), y.id(), type_named(call, "output_datatype", DType::kFloat32))};
}

ValueIds cosine_window(const Call& call, double constant, double first, double second) {
  const Expr size = input(call, 0).scalar();
  const Expr period = size.cast(DType::kFloat64) - (call.flag("periodic", true) ? 0 : 1);
  const Expr angles = counting_to(size).cast(DType::kFloat64) * (2 * std::numbers::pi) / period;
  const MathOp::Function cosine = [](double x) { return std::cos(x); };
  return as_requested(call, (angles * 2).apply(cosine) * second - angles.apply(cosine) * first + constant);
}

ValueIds mel_weights(const Call& call) {
  const auto number = [&](size_t i) { return input(call, i).scalar().cast(DType::kFloat64); };
  const auto mel = [&](size_t i) { return (number(i) / 700).apply([](double x) { return std::log1p(x); }); };
  const Expr points = counting_to(number(0) + 2).cast(DType::kFloat64) * ((mel(4) - mel(3)) / (number(0) + 2)) + mel(3);
  const Expr hertz = points.apply([](double x) { return std::expm1(x); }) * 700;
  const Expr edges = ((number(1) + 1) * hertz / number(2)).floor();
  const Expr low = edges.slice(0, 0, -2);
  const Expr centre = edges.slice(0, 1, -1);
  const Expr high = edges.slice(0, 2, kMaxSize);
  const Expr bins = counting_to(number(1) / 2 + 1).cast(DType::kFloat64).unsqueeze({1});
  const Expr slopes =
      where(bins < centre, (bins - low) / (centre - low).max(1), (high - bins) / (high - centre).max(1));
  return as_requested(call, where(equals(bins, centre), 1, slopes.max(0)));
}

constexpr Operator kSignalsTable[] = {
    {"BlackmanWindow", [](const Call& call) { return cosine_window(call, 0.42, 0.5, 0.08); }},
    {"DFT", discrete_fourier},
    {"HammingWindow",
     [](const Call& call) {
       return call.opset() < 29 ? cosine_window(call, 25.0 / 46, 21.0 / 46, 0)
                                : cosine_window(call, call.real("alpha", 0.54F), call.real("beta", 0.46F), 0);
     }},
    {"HannWindow", [](const Call& call) { return cosine_window(call, 0.5, 0.5, 0); }},
    {"MelWeightMatrix", mel_weights},
    {"STFT", short_time_fourier},
};

}  // namespace

std::span<const Operator> signal_operators() { return kSignalsTable; }

}  // namespace inlay::onnx
