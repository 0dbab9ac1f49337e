// `inlay bench`: how long a model takes to load and to run, and where the time goes.

#include <algorithm>
#include <map>
#include <utility>

#include "commands/commands.h"
#include "commands/job.h"
#include "commands/measurement.h"
#include "commands/seeded_inputs.h"
#include "support/failure.h"
#include "support/files.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace inlay::cli {
namespace {

constexpr std::size_t kWarmUpRuns = 10;
constexpr double kWarmUpMs = 200;
constexpr std::size_t kFewestRuns = 3;
constexpr std::size_t kMostProfiledRuns = 50;

void add_shaped_inputs(const Values& values, const BenchOptions& options, Feeds& feeds) {
  for (const ShapeOption& option : options.shapes) {
    within("--shape", [&] {
      const ValueInfo value = with_default_type(option.name.empty() ? values.only_input("--shape NAME=1x3x224x224")
                                                                    : values.at(option.name));
      if (const Feed* given = feeds.find(value.name)) {
        throw UsageError("--shape names " + in_quotes(value.name) + ", which " + given->source + " already gives");
      }
      Array array = seeded_array(value.dtype, option.shape, options.job.runtime.memory_limit);
      feeds.add({value.name, std::move(array), "--shape", !values.is_input(value.name)});
    });
  }
}

void add_missing_inputs(const Model& model, const JobOptions& options, Feeds& feeds) {
  for (const ValueInfo& input : missing_inputs(model, feeds)) {
    Array array = within(options.model.path,
                         [&] { return seeded_array(input.dtype, default_shape(input), options.runtime.memory_limit); });
    feeds.add({input.name, std::move(array), options.model.path, false});
  }
}

std::vector<double> time_runs(Runner& runner, const BenchOptions& options) {
  const Stopwatch warm_up;
  for (std::size_t count = 0; count < kWarmUpRuns && warm_up.ms() < kWarmUpMs; ++count) runner.run();

  std::vector<double> run_ms;
  const Stopwatch total;
  const auto wants_more = [&] {
    if (options.runs) return run_ms.size() < *options.runs;
    return run_ms.size() < kFewestRuns || (total.ms() < 1000 * options.seconds && run_ms.size() < kMostRuns);
  };
  while (wants_more()) {
    const Stopwatch one;
    runner.run();
    run_ms.push_back(one.ms());
  }
  return run_ms;
}

std::vector<Cost> totals_by_operator(const std::vector<Cost>& steps) {
  std::map<std::string, Cost> by_type;
  for (const Cost& step : steps) {
    Cost& total = by_type[step.op_type];
    total.op_type = step.op_type;
    total.calls += step.calls;
    total.flops += step.flops;
    total.bytes += step.bytes;
    total.median_ms += step.median_ms;
  }
  std::vector<Cost> totals;
  totals.reserve(by_type.size());
  for (const auto& entry : by_type) totals.push_back(entry.second);
  std::stable_sort(totals.begin(), totals.end(),
                   [](const Cost& a, const Cost& b) { return a.median_ms > b.median_ms; });
  return totals;
}

// Runs of their own, so that reading the clock at each step does not slow the timed ones.
Profile profile_runs(Runner& runner, std::size_t runs) {
  runner.set_profiling(true);
  runner.run();
  const std::vector<StepInfo> steps = runner.steps();
  std::vector<std::vector<double>> step_ms(steps.size());
  for (std::size_t count = 0; count < runs; ++count) {
    runner.run();
    const std::vector<StepInfo> timed = runner.steps();
    if (timed.size() != steps.size()) throw Failure("cannot profile a model that takes other branches on each run");
    for (std::size_t index = 0; index < steps.size(); ++index) {
      step_ms[index].push_back(static_cast<double>(timed[index].nanoseconds) / 1e6);
    }
  }

  Profile profile;
  profile.runs = runs;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const StepInfo& step = steps[index];
    const double median_ms = quantile(step_ms[index], 0.5);
    profile.steps.push_back({step.name, step.op_type, step.detail, step.calls, step.flops, step.bytes, median_ms});
    profile.total_ms += median_ms;
  }
  profile.operators = totals_by_operator(profile.steps);
  return profile;
}

// The time that goes on reading and making inputs is not the model's.
Model load_timed(const Runtime& runtime, const BenchOptions& options, Feeds& feeds, double& load_ms) {
  const Stopwatch parsing;
  const Graph graph = load_graph(runtime, options.job.model);
  load_ms = parsing.ms();

  const Values values(graph, options.job.model.path);
  feeds = read_feeds(values, options.job);
  add_shaped_inputs(values, options, feeds);

  const Stopwatch creating;
  Model model = create_model(graph, feeds, options.job);
  load_ms += creating.ms();
  return model;
}

}  // namespace

void bench(const BenchOptions& options) {
  const Runtime runtime = create_runtime(options.job.runtime);
  Measurement measurement;
  measurement.model = options.job.model.path;
  measurement.threads = runtime.threads();
  measurement.isa = isa_names().at(static_cast<std::size_t>(runtime.isa()));

  Feeds feeds;
  const Model model = load_timed(runtime, options, feeds, measurement.load_ms);
  add_missing_inputs(model, options.job, feeds);
  for (const Feed& feed : feeds) measurement.inputs.push_back({feed.name, feed.array.dtype, feed.array.shape});

  const Stopwatch first_run;
  Runner runner = create_runner(model, feeds);
  runner.run();
  measurement.first_run_ms = first_run.ms();
  measurement.run_ms = time_runs(runner, options);
  measurement.peak_memory = runtime.memory_peak();
  if (options.profile) {
    measurement.profile = profile_runs(runner, std::min(measurement.run_ms.size(), kMostProfiledRuns));
    // On a runtime of its own, since the memory limit is meant for the model.
    measurement.profile->peaks = create_runtime({.threads = runtime.threads(), .isa = runtime.isa()}).measure_peaks();
  }
  print(options.json ? json_text(measurement) : plain_text(measurement));
}

}  // namespace inlay::cli
