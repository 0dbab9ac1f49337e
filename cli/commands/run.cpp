// `inlay run`: files in, one run, and outputs saved or summarised.

#include <algorithm>
#include <list>

#include "arrays/npy.h"
#include "arrays/npz.h"
#include "commands/commands.h"
#include "commands/job.h"
#include "commands/labels.h"
#include "commands/summary.h"
#include "support/failure.h"
#include "support/files.h"
#include "support/text.h"

namespace inlay::cli {
namespace {

void check_all_inputs_given(const Model& model, const Feeds& feeds, const std::string& model_path) {
  std::vector<std::string> missing;
  for (const ValueInfo& input : missing_inputs(model, feeds)) {
    missing.push_back(in_quotes(input.name) + " (" + type_text(input) + ')');
  }
  if (missing.empty()) return;
  throw Failure(model_path + ": nothing was given for " + (missing.size() == 1 ? "the input " : "the inputs ") +
                joined(missing, ", ") + "; use --input NAME=FILE or --inputs FILE.npz");
}

void check_fits_npy(const std::vector<ValueInfo>& outputs) {
  if (outputs.size() == 1) return;
  std::vector<std::string> names;
  names.reserve(outputs.size());
  for (const ValueInfo& output : outputs) names.push_back(output.name);
  throw Failure("a .npy holds one array, but the outputs are " + quoted_list(names) +
                "; choose one with --output, or save a .npz");
}

void check_labels_fit(const std::vector<std::string>& labels, const std::vector<NamedTensor>& outputs) {
  std::vector<std::string> counts;
  for (const auto& [name, tensor] : outputs) {
    if (class_count(tensor) == labels.size()) return;
    counts.push_back(in_quotes(name) + " has " + std::to_string(class_count(tensor)));
  }
  throw Failure("the file has " + counted(labels.size(), "label") + ", but no output has that many classes (" +
                joined(counts, ", ") + "); give one label on each line, one for each class");
}

Array as_float32(const TensorView& tensor) {
  Array array = zeros(INLAY_DTYPE_FLOAT32, Shape(tensor.shape().begin(), tensor.shape().end()));
  for (std::size_t index = 0; index < tensor.element_count(); ++index)
    set_element(array, index, element(tensor, index));
  return array;
}

void save(const std::string& path, std::vector<NamedTensor> outputs) {
  std::list<Array> widened;  // NumPy has no bfloat16, and float32 holds each of its values
  for (NamedTensor& output : outputs) {
    if (output.tensor.dtype() != INLAY_DTYPE_BFLOAT16) continue;
    output.tensor = widened.emplace_back(as_float32(output.tensor)).view();
  }

  OutputFile file(path);
  if (has_extension(path, ".npy")) {
    file.write(npy_header(outputs.front().tensor));
    file.write(bytes_of(outputs.front().tensor));
  } else {
    write_npz(file, outputs);
  }
  file.commit();
}

}  // namespace

void run(const RunOptions& options) {
  const JobOptions& job = options.job;
  std::vector<std::string> labels;
  if (!options.labels.empty()) labels = within(options.labels, [&] { return parse_labels(read_file(options.labels)); });

  const Runtime runtime = create_runtime(job.runtime);
  Feeds feeds;
  const Model model = [&] {
    const Graph graph = load_graph(runtime, job.model);
    feeds = read_feeds(Values(graph, job.model.path), job);
    return create_model(graph, feeds, job);
  }();
  check_all_inputs_given(model, feeds, job.model.path);
  if (has_extension(options.save, ".npy")) within(options.save, [&] { check_fits_npy(model.outputs()); });

  Runner runner = create_runner(model, feeds);
  runner.run();
  std::vector<NamedTensor> outputs;
  for (const ValueInfo& output : model.outputs()) {
    const auto is_same = [&](const NamedTensor& other) { return other.name == output.name; };
    // A file may list an output twice.
    if (std::none_of(outputs.begin(), outputs.end(), is_same))
      outputs.push_back({output.name, runner.output(output.name)});
  }

  if (!labels.empty()) within(options.labels, [&] { check_labels_fit(labels, outputs); });
  if (!options.save.empty()) within(options.save, [&] { save(options.save, outputs); });
  if (options.save.empty() || !labels.empty() || options.top) {
    for (const NamedTensor& output : outputs) print(summary(output, labels, options.top));
  }
}

}  // namespace inlay::cli
