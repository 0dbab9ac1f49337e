// Inlay, through its C API.
#include <inlay/inlay.h>

#include <stdexcept>

#include "engines/engine.h"

namespace bench {
namespace {

// Calls a function whose last parameter receives an error, and throws that error.
template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  inlay_error* error = nullptr;
  if (function(arguments..., &error) == INLAY_OK) return;
  const Owned<inlay_error> owner(error, inlay_error_release);
  throw std::runtime_error(inlay_error_message(error));
}

template <class Handle, class Function, class... Arguments>
Owned<Handle> create(void (*release)(Handle*), Function function, Arguments... arguments) {
  Handle* handle = nullptr;
  call(function, arguments..., &handle);
  return {handle, release};
}

const std::map<std::string, int32_t>& instruction_sets() {
  static const std::map<std::string, int32_t> by_name = {
      {"sse2", INLAY_ISA_SSE2}, {"avx2", INLAY_ISA_AVX2}, {"avx512", INLAY_ISA_AVX512}, {"neon", INLAY_ISA_NEON}};
  return by_name;
}

Owned<inlay_runtime> create_runtime(const Job& job) {
  inlay_runtime_options options{};
  options.struct_size = sizeof options;
  options.threads = job.threads;
  options.max_isa = job.isa.empty() ? INLAY_ISA_AUTO : instruction_sets().at(job.isa);
  return create(inlay_runtime_release, inlay_runtime_create, &options);
}

Owned<inlay_model> load_model(inlay_runtime* runtime, const Job& job) {
  std::vector<inlay_input_spec> specs;
  specs.reserve(job.inputs.size());
  for (const Input& input : job.inputs) {
    specs.push_back({input.name.c_str(), input.shape.data(), static_cast<int32_t>(input.shape.size()), input.dtype});
  }
  std::vector<const char*> outputs;
  outputs.reserve(job.output_names.size());
  for (const std::string& name : job.output_names) outputs.push_back(name.c_str());
  inlay_model_options options{};
  options.struct_size = sizeof options;
  options.flags = job.bfloat16 ? INLAY_MODEL_BFLOAT16 : 0;
  options.input_count = static_cast<uint32_t>(specs.size());
  options.inputs = specs.data();
  options.output_count = static_cast<uint32_t>(outputs.size());
  options.outputs = outputs.data();
  return create(inlay_model_release, inlay_model_load_file, runtime, job.model_path.c_str(), &options);
}

class Inlay final : public Engine {
 public:
  explicit Inlay(const Job& job)
      : runtime_(create_runtime(job)),
        model_(load_model(runtime_.get(), job)),
        runner_(create(inlay_runner_release, inlay_runner_create, model_.get())) {}

  void bind(std::span<const Tensor> inputs) override {
    for (const Tensor& input : inputs) {
      const inlay_tensor tensor{input.data.size(), input.data.data(), input.shape.data(),
                                static_cast<int32_t>(input.shape.size()), input.dtype};
      call(inlay_runner_set_input, runner_.get(), input.name.c_str(), &tensor);
    }
  }

  std::string version() const override {
    std::string text = inlay_version();
    for (const auto& [name, isa] : instruction_sets()) {
      if (isa == inlay_runtime_isa(runtime_.get())) text += " (" + name + ")";
    }
    return text;
  }

  void run() override { call(inlay_runner_run, runner_.get()); }

  Tensor output(const std::string& name) override {
    inlay_tensor tensor{};
    call(inlay_runner_get_output, runner_.get(), name.c_str(), &tensor);
    return {name, tensor.dtype, std::vector<int64_t>(tensor.shape, tensor.shape + tensor.rank),
            std::span(static_cast<std::byte*>(tensor.data), tensor.byte_size)};
  }

 private:
  Owned<inlay_runtime> runtime_;
  Owned<inlay_model> model_;
  Owned<inlay_runner> runner_;
};

}  // namespace
}  // namespace bench

bench::Engine* create_engine(const bench::Job& job) { return new bench::Inlay(job); }
