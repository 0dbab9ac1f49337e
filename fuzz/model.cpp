// Lists, loads, plans and runs a model of any format.
#include <algorithm>
#include <chrono>
#include <list>
#include <mutex>
#include <sstream>
#include <thread>
#include <vector>

#include "bundle.h"
#include "support.h"

namespace {

// Cancels a run that takes long, as a loop without end does.
class Watchdog {
 public:
  void run(inlay::Runner& runner) {
    watch(&runner);
    fuzz::allowing_refusal([&] { runner.run(); });
    watch(nullptr);
  }

 private:
  void watch(inlay::Runner* runner) {
    const std::lock_guard lock(mutex_);
    runner_ = runner;
    ticks_ = 0;
  }

  std::mutex mutex_;
  inlay::Runner* runner_ = nullptr;
  int ticks_ = 0;
  std::jthread thread_{[this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
      const std::lock_guard lock(mutex_);
      if (runner_ != nullptr && ++ticks_ > 3) runner_->cancel();
    }
  }};
};

void list(const inlay::Graph& graph) {
  for (const inlay::NodeInfo& node : graph.nodes()) {
    if (!node.outputs.empty()) return static_cast<void>(graph.find_value(node.outputs[0]));
  }
}

const std::string* find(const fuzz::Bundle& parts, const std::string& label) {
  const auto found = std::ranges::find(parts, label, &fuzz::Part::label);
  return found != parts.end() ? &found->content : nullptr;
}

// The bundle's shape, or else the model's with the size `free` where it has none.
std::vector<std::int64_t> shape_for(const inlay::ValueInfo& input, const fuzz::Bundle& parts, std::int64_t free) {
  std::vector<std::int64_t> shape;
  if (const std::string* given = find(parts, "shape " + input.name)) {
    std::istringstream words(*given);
    for (std::int64_t size = 0; words >> size;) shape.push_back(size);
    const bool is_fixed = input.shape && std::ranges::count(*input.shape, -1) == 0;
    if (!is_fixed) return shape;
  }
  shape = input.shape.value_or(std::vector<std::int64_t>(4, -1));
  std::ranges::replace(shape, -1, free);
  return shape;
}

// The bundle's elements again and again, or else ones and, for floats, halves.
void fill(std::vector<std::uint8_t>& data, const inlay::ValueInfo& input, const fuzz::Bundle& parts) {
  std::string pattern(inlay_dtype_size(input.dtype), '\0');
  const bool is_real = input.dtype == INLAY_DTYPE_FLOAT32 || input.dtype == INLAY_DTYPE_FLOAT64;
  (is_real ? pattern.back() : pattern.front()) = is_real ? 0x3F : 1;
  if (const std::string* given = find(parts, "input " + input.name); given != nullptr && !given->empty())
    pattern = *given;
  if (input.dtype == INLAY_DTYPE_BOOL) std::ranges::for_each(pattern, [](char& byte) { byte &= 1; });
  for (std::size_t at = 0; at < data.size(); at += pattern.size())
    pattern.copy(reinterpret_cast<char*>(&data[at]), data.size() - at);
}

void run(const inlay::Model& model, inlay::Runner& runner, const fuzz::Bundle& parts, std::int64_t free) {
  static Watchdog watchdog;
  std::list<std::vector<std::uint8_t>> arrays;
  for (const inlay::ValueInfo& input : model.inputs()) {
    const std::vector<std::int64_t> shape = shape_for(input, parts, free);
    std::uint64_t bytes = inlay_dtype_size(input.dtype);
    for (const std::int64_t size : shape) {
      if (__builtin_mul_overflow(bytes, size, &bytes) || bytes > fuzz::kMemoryLimit / 32) return;
    }
    std::vector<std::uint8_t>& data = arrays.emplace_back(bytes);
    if (bytes > 0) fill(data, input, parts);
    runner.set_input(input.name, inlay::TensorView(input.dtype, data.data(), bytes, {shape.data(), shape.size()}));
  }
  watchdog.run(runner);
}

// Plans for three threads, and computes on one.
inlay::Runtime runtime_with_tasks() {
  inlay::RuntimeOptions options = fuzz::small_options();
  options.threads = 3;
  options.max_isa = INLAY_ISA_SSE2;
  options.parallel_for = [](void* /*user*/, std::int32_t count, inlay_task_fn task, void* data) {
    while (count-- > 0) task(data, count);
  };
  return inlay::Runtime(options);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const inlay::Runtime runtimes[] = {inlay::Runtime(fuzz::small_options()), runtime_with_tasks()};
  const fuzz::Bundle parts = fuzz::split(fuzz::text_of(data, size));
  // The content chooses among the ways to load, so that a finding can be repeated.
  const std::size_t choice = std::hash<std::string_view>()(fuzz::text_of(data, size));
  inlay::ModelOptions options;
  options.flags = choice % 4 == 0 ? INLAY_MODEL_NO_OPTIMIZE : 0;
  for (const auto& [label, content] : parts) {
    if (label.starts_with("file ")) options.companions.push_back({label.substr(5), content.data(), content.size()});
  }
  fuzz::allowing_refusal([&] {
    const std::string& file = parts[0].content;
    const auto graph = inlay::Graph::load_memory(runtimes[choice % 3 / 2], file.data(), file.size(), options);
    if (choice % 5 == 0) fuzz::allowing_refusal([&] { list(graph); });
    const inlay::Model model(graph, options);
    inlay::Runner runner(model);
    fuzz::allowing_refusal([&] { run(model, runner, parts, 2); });
    if (choice % 7 < 2) run(model, runner, {}, static_cast<std::int64_t>(choice % 11));
  });
  return 0;
}
