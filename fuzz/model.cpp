// Lists, loads, plans and runs a model of any format. Its other files follow it, each after a mark and its name.
#include <algorithm>
#include <chrono>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "support.h"

namespace {

constexpr std::string_view kMark = "\n--companion ";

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

// Returns the model's own file.
std::string_view split(std::string_view all, inlay::ModelOptions& options) {
  for (std::size_t mark = all.rfind(kMark); mark != std::string_view::npos; mark = all.rfind(kMark)) {
    const std::string_view part = all.substr(mark + kMark.size());
    const std::string name(part.substr(0, part.find('\n')));
    const std::string_view content = part.substr(std::min(name.size() + 1, part.size()));
    options.companions.push_back({name, content.data(), content.size()});
    all = all.substr(0, mark);
  }
  return all;
}

void list(const inlay::Graph& graph) {
  for (const inlay::NodeInfo& node : graph.nodes()) {
    if (!node.outputs.empty()) return static_cast<void>(graph.find_value(node.outputs[0]));
  }
}

// Free dimensions get the size `free`. Every element is 0, or the smallest number above it that is of interest.
void run(const inlay::Model& model, inlay::Runner& runner, std::int64_t free) {
  static Watchdog watchdog;
  std::list<std::vector<std::uint64_t>> arrays;
  for (const inlay::ValueInfo& input : model.inputs()) {
    std::vector<std::int64_t> shape = input.shape.value_or(std::vector<std::int64_t>(4, -1));
    std::ranges::replace(shape, -1, free);
    const std::uint64_t element = inlay_dtype_size(input.dtype);
    std::uint64_t bytes = element;
    for (const std::int64_t size : shape) {
      if (__builtin_mul_overflow(bytes, size, &bytes) || bytes > fuzz::kMemoryLimit / 32) return;
    }
    auto* data = reinterpret_cast<std::uint8_t*>(arrays.emplace_back(bytes / 8 + 1).data());
    const bool is_real = input.dtype == INLAY_DTYPE_FLOAT32 || input.dtype == INLAY_DTYPE_FLOAT64;
    for (std::uint64_t at = 0; at < bytes; at += element * (1 + free % 2))
      data[is_real ? at + element - 1 : at] = is_real ? 0x3F : 1;
    runner.set_input(input.name, inlay::TensorView(input.dtype, data, bytes, {shape.data(), shape.size()}));
  }
  watchdog.run(runner);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const inlay::Runtime runtime = fuzz::small_runtime();
  inlay::ModelOptions options;
  const std::string_view file = split(fuzz::text_of(data, size), options);
  options.flags = size % 4 == 0 ? INLAY_MODEL_NO_OPTIMIZE : 0;
  fuzz::allowing_refusal([&] {
    const auto graph = inlay::Graph::load_memory(runtime, file.data(), file.size(), options);
    if (size % 3 == 0) fuzz::allowing_refusal([&] { list(graph); });
    const inlay::Model model(graph, options);
    inlay::Runner runner(model);
    for (const std::int64_t free : {2, 5}) run(model, runner, free);
  });
  return 0;
}
