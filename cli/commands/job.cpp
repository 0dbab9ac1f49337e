#include "commands/job.h"

#include <algorithm>
#include <map>

#include "support/failure.h"

namespace inlay::cli {
namespace {

bool differs_in_size(const Shape& stated, const Shape& given) {
  const auto fits = [](std::int64_t dim, std::int64_t size) { return dim < 0 || dim == size; };
  return stated.size() == given.size() && !std::equal(stated.begin(), stated.end(), given.begin(), fits);
}

// The array tells what the file leaves open. A rank that is known at loading makes a faster model.
InputSpec spec_for(const Feed& feed, const ValueInfo& declared, bool is_resizable) {
  InputSpec spec{feed.name};
  if (!declared.shape) spec.shape = Shape(feed.array.shape.size(), -1);
  if (declared.shape && is_resizable && differs_in_size(*declared.shape, feed.array.shape))
    spec.shape = feed.array.shape;
  if (declared.dtype == INLAY_DTYPE_UNKNOWN) spec.dtype = feed.array.dtype;
  return spec;
}

}  // namespace

const std::vector<std::string>& isa_names() {
  static const std::vector<std::string> names = {"auto", "sse2", "avx2", "avx512", "neon"};
  return names;
}

Runtime create_runtime(const RuntimeChoice& options) {
  RuntimeOptions runtime_options;
  runtime_options.threads = 1;
  if (options.isa != INLAY_ISA_AUTO) {
    // The library takes a cap, but a person who names an instruction set wants that one or to be told.
    const std::int32_t best = Runtime(runtime_options).isa();
    if (options.isa > best || (best == INLAY_ISA_NEON && options.isa != best)) {
      throw Failure("this CPU lacks " + isa_names().at(static_cast<std::size_t>(options.isa)) + "; its best is " +
                    isa_names().at(static_cast<std::size_t>(best)) + ", which is used if you leave out --isa");
    }
  }
  runtime_options.threads = options.threads;
  runtime_options.max_isa = options.isa;
  runtime_options.memory_limit = options.memory_limit;
  runtime_options.blas = options.blas.empty() ? nullptr : options.blas.c_str();
  return Runtime(runtime_options);
}

Graph load_graph(const Runtime& runtime, const ModelSource& source) {
  for (const std::string& extension : source.extensions) runtime.load_extension(extension);
  ModelOptions options;
  options.weights = source.weights;
  options.signature = source.signature;
  options.tags = source.tags;
  return Graph::load_file(runtime, source.path, options);
}

Model create_model(const Graph& graph, const Feeds& feeds, const JobOptions& job) {
  ModelOptions options;
  options.flags = job.bfloat16 ? INLAY_MODEL_BFLOAT16 : 0;
  // An OpenVINO file states the shape that it was converted with, whether or not its layers depend on that.
  const bool is_resizable = graph.format() == "openvino";
  std::map<std::string, ValueInfo> inputs;
  for (const ValueInfo& input : graph.inputs()) inputs.emplace(input.name, input);
  for (const Feed& feed : feeds) {
    options.inputs.push_back(feed.cuts_graph ? InputSpec{feed.name, feed.array.shape, feed.array.dtype}
                                             : spec_for(feed, inputs.at(feed.name), is_resizable));
  }
  for (const std::string& output : job.outputs) {
    if (std::find(options.outputs.begin(), options.outputs.end(), output) == options.outputs.end()) {
      options.outputs.push_back(output);
    }
  }
  return Model(graph, options);
}

std::vector<ValueInfo> missing_inputs(const Model& model, const Feeds& feeds) {
  std::vector<ValueInfo> inputs = model.inputs();
  std::erase_if(inputs, [&](const ValueInfo& input) {
    return (input.flags & INLAY_VALUE_UNUSED) != 0 || feeds.find(input.name) != nullptr;
  });
  return inputs;
}

Runner create_runner(const Model& model, const Feeds& feeds) {
  Runner runner(model);
  for (const Feed& feed : feeds) {
    try {
      runner.set_input(feed.name, feed.array.view());
    } catch (const Error& error) {
      throw Error(error.status(), feed.source + ": " + error.what());
    }
  }
  return runner;
}

}  // namespace inlay::cli
