#include "commands/measurement.h"

#include <algorithm>
#include <cmath>

#include "arrays/array.h"
#include "support/json.h"
#include "support/table.h"
#include "support/text.h"

namespace inlay::cli {
namespace {

double share(const Cost& cost, const Profile& profile) {
  return profile.total_ms > 0 ? cost.median_ms / profile.total_ms : 0;
}

std::optional<double> gflops(const Cost& cost) {
  if (cost.flops == 0 || cost.median_ms <= 0) return std::nullopt;
  return static_cast<double>(cost.flops) / cost.median_ms / 1e6;
}

// The share of the step's time that so much work takes at a peak rate.
std::optional<double> of_peak(std::uint64_t work, std::uint64_t per_second, const Cost& cost) {
  if (work == 0 || per_second == 0 || cost.median_ms <= 0) return std::nullopt;
  return 1000 * static_cast<double>(work) / static_cast<double>(per_second) / cost.median_ms;
}

std::string percent_text(std::optional<double> fraction) {
  return fraction ? with_decimals(100 * *fraction, 0) + '%' : "";
}

std::string billions_text(std::uint64_t number) { return with_decimals(static_cast<double>(number) / 1e9, 1); }

// Three significant digits or more, never with an exponent.
std::string time_text(double ms) {
  const int decimals = ms > 0 ? 2 - static_cast<int>(std::floor(std::log10(ms))) : 0;
  return with_decimals(ms, std::max(decimals, 0)) + " ms";
}

std::vector<std::string> cost_row(const Cost& cost, const Profile& profile) {
  const std::optional<double> speed = gflops(cost);
  return {with_decimals(cost.median_ms, 4),
          with_decimals(100 * share(cost, profile), 1) + '%',
          speed ? with_decimals(*speed, 1) : "",
          percent_text(of_peak(cost.flops, profile.peaks.flops_per_second, cost)),
          percent_text(of_peak(cost.bytes, profile.peaks.bytes_per_second, cost)),
          std::to_string(cost.calls),
          cost.op_type,
          cost.name,
          cost.detail};
}

std::string profile_text(const Profile& profile) {
  Rows steps = {{"ms", "share", "GFLOP/s", "of FMA", "of memory", "calls", "operator", "name", "detail"}};
  for (const Cost& step : profile.steps) steps.push_back(cost_row(step, profile));
  Rows operators = {{"ms", "share", "GFLOP/s", "of FMA", "of memory", "calls", "operator"}};
  for (const Cost& total : profile.operators) operators.push_back(cost_row(total, profile));
  return "Steps (medians of " + counted(profile.runs, "profiled run") + ")\n" + table(steps, ">>>>>><<<") +
         "\nOperators\n" + table(operators, ">>>>>><<<") +
         "\nPeaks, as measured: " + billions_text(profile.peaks.flops_per_second) + " GFLOP/s of multiply-adds, " +
         billions_text(profile.peaks.bytes_per_second) + " GB/s from memory\n\n";
}

Json cost_json(Json::Members members, const Cost& cost, const Profile& profile) {
  members.insert(members.end(), {{"calls", cost.calls},
                                 {"median_ms", cost.median_ms},
                                 {"share", share(cost, profile)},
                                 {"flops", cost.flops},
                                 {"bytes", cost.bytes},
                                 {"gflops_per_second", gflops(cost)},
                                 {"of_peak_flops", of_peak(cost.flops, profile.peaks.flops_per_second, cost)},
                                 {"of_peak_bytes", of_peak(cost.bytes, profile.peaks.bytes_per_second, cost)}});
  return Json::object(members);
}

Json profile_json(const Profile& profile) {
  const auto step_json = [&](const Cost& step) {
    return cost_json({{"name", step.name}, {"op_type", step.op_type}, {"detail", step.detail}}, step, profile);
  };
  const auto operator_json = [&](const Cost& total) { return cost_json({{"op_type", total.op_type}}, total, profile); };
  return Json::object({{"runs", profile.runs},
                       {"peak_flops_per_second", profile.peaks.flops_per_second},
                       {"peak_bytes_per_second", profile.peaks.bytes_per_second},
                       {"steps", Json::array(profile.steps, step_json)},
                       {"operators", Json::array(profile.operators, operator_json)}});
}

Json input_json(const MeasuredInput& input) {
  return Json::object({{"name", input.name},
                       {"dtype", inlay_dtype_name(input.dtype)},
                       {"shape", Json::array({input.shape.begin(), input.shape.end()})}});
}

}  // namespace

double quantile(std::vector<double> values, double fraction) {
  std::sort(values.begin(), values.end());
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], position - std::floor(position));
}

std::string plain_text(const Measurement& measurement) {
  const auto at = [&](double fraction) { return time_text(quantile(measurement.run_ms, fraction)); };
  Rows rows = {{"model", measurement.model}};
  for (const MeasuredInput& input : measurement.inputs) {
    rows.push_back({"input", input.name + ": " + type_text(input.dtype, input.shape)});
  }
  rows.push_back(
      {"runtime", counted(static_cast<std::uint64_t>(measurement.threads), "thread") + ", " + measurement.isa});
  rows.push_back({"peak memory", byte_count_text(measurement.peak_memory)});
  rows.push_back({"load", time_text(measurement.load_ms)});
  rows.push_back({"first run", time_text(measurement.first_run_ms)});
  rows.push_back({"median", at(0.5) + " over " + counted(measurement.run_ms.size(), "run")});
  rows.push_back(
      {"spread", "min " + at(0) + ", p10 " + at(0.1) + ", p90 " + at(0.9) + ", p99.9 " + at(0.999) + ", max " + at(1)});
  return (measurement.profile ? profile_text(*measurement.profile) : "") + "Benchmark\n" + table(rows, "<<");
}

std::string json_text(const Measurement& measurement) {
  const auto at = [&](double fraction) { return quantile(measurement.run_ms, fraction); };
  Json::Members members = {{"model", measurement.model},
                           {"inlay_version", inlay_version()},
                           {"threads", measurement.threads},
                           {"isa", measurement.isa},
                           {"inputs", Json::array(measurement.inputs, input_json)},
                           {"peak_memory_bytes", measurement.peak_memory},
                           {"load_ms", measurement.load_ms},
                           {"first_run_ms", measurement.first_run_ms},
                           {"runs", measurement.run_ms.size()},
                           {"median_ms", at(0.5)},
                           {"min_ms", at(0)},
                           {"p10_ms", at(0.1)},
                           {"p90_ms", at(0.9)},
                           {"p999_ms", at(0.999)},
                           {"max_ms", at(1)}};
  if (measurement.profile) members.emplace_back("profile", profile_json(*measurement.profile));
  return Json::object(members).text() + '\n';
}

}  // namespace inlay::cli
