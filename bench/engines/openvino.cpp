// OpenVINO's CPU device, through its C API.
#include <openvino/c/openvino.h>

#include <algorithm>
#include <array>
#include <deque>
#include <stdexcept>

#include "engines/engine.h"

namespace bench {
namespace {

// Indexed by ONNX's element type.
constexpr std::array kElementTypes = {DYNAMIC, F32, U8, I8, U16, I16, I32, I64, STRING, BOOLEAN, F16, F64, U32, U64};

void check(ov_status_e status) {
  if (status == OK) return;
  const char* message = ov_get_last_err_msg();
  throw std::runtime_error(message != nullptr ? message : ov_get_error_info(status));
}

template <class Handle, class Function, class... Arguments>
Owned<Handle> create(void (*release)(Handle*), Function function, Arguments... arguments) {
  Handle* handle = nullptr;
  check(function(arguments..., &handle));
  return {handle, release};
}

// In a TensorFlow graph it knows a node's output only as "name:0".
std::string tensor_name(const Job& job, const std::string& name) {
  return job.model_path.ends_with(".pb") && name.find(':') == std::string::npos ? name + ":0" : name;
}

// OpenVINO is much faster on fixed shapes than on free ones.
void fix_input_shapes(const ov_model_t* model, const Job& job) {
  std::deque<std::string> texts;
  std::vector<const char*> names;
  std::vector<ov_partial_shape_t> shapes;
  for (const Input& input : job.inputs) {
    if (input.shape.empty()) continue;  // the C API cannot describe a scalar here
    names.push_back(texts.emplace_back(tensor_name(job, input.name)).c_str());
    std::vector<ov_dimension_t> ranges;
    ranges.reserve(input.shape.size());
    for (const int64_t size : input.shape) ranges.push_back({size, size});  // -1 leaves it free
    check(ov_partial_shape_create(static_cast<int64_t>(ranges.size()), ranges.data(), &shapes.emplace_back()));
  }
  const ov_status_e status = names.empty() ? OK : ov_model_reshape(model, names.data(), shapes.data(), names.size());
  for (ov_partial_shape_t& shape : shapes) ov_partial_shape_free(&shape);
  check(status);
}

Owned<ov_compiled_model_t> compile(const ov_core_t* core, const Job& job) {
  const auto model = create(ov_model_free, ov_core_read_model, core, job.model_path.c_str(), nullptr);
  fix_input_shapes(model.get(), job);
  ov_compiled_model_t* compiled = nullptr;
  // Without the last pair it picks bfloat16 on some CPUs.
  const size_t keys_and_values = job.bfloat16 ? 6 : 8;
  check(ov_core_compile_model(core, model.get(), "CPU", keys_and_values, &compiled,
                              ov_property_key_hint_performance_mode, "LATENCY",  //
                              ov_property_key_inference_num_threads, std::to_string(job.threads).c_str(),
                              "CPU_DENORMALS_OPTIMIZATION", "YES", ov_property_key_hint_inference_precision, "f32"));
  return {compiled, ov_compiled_model_free};
}

Tensor view(const std::string& name, const ov_tensor_t* value) {
  ov_element_type_e type{};
  size_t byte_size = 0;
  void* data = nullptr;
  ov_shape_t shape{};
  check(ov_tensor_get_element_type(value, &type));
  check(ov_tensor_get_byte_size(value, &byte_size));
  check(ov_tensor_data(value, &data));
  check(ov_tensor_get_shape(value, &shape));
  const std::vector<int64_t> dimensions(shape.dims, shape.dims + shape.rank);
  ov_shape_free(&shape);
  const auto* found = std::find(kElementTypes.begin(), kElementTypes.end(), type);
  if (found == kElementTypes.end()) throw std::runtime_error("output '" + name + "' has an unusual element type");
  const auto dtype = static_cast<int32_t>(found - kElementTypes.begin());
  return {name, dtype, dimensions, std::span(static_cast<std::byte*>(data), byte_size)};
}

class OpenVino final : public Engine {
 public:
  explicit OpenVino(const Job& job)
      : job_(job),
        core_(create(ov_core_free, ov_core_create)),
        model_(compile(core_.get(), job)),
        request_(create(ov_infer_request_free, ov_compiled_model_create_infer_request, model_.get())) {}

  void bind(std::span<const Tensor> inputs) override {
    for (const Tensor& input : inputs) {
      std::vector<int64_t> dimensions = input.shape;
      const ov_shape_t shape{static_cast<int64_t>(dimensions.size()), dimensions.data()};
      const ov_element_type_e type = kElementTypes.at(static_cast<size_t>(input.dtype));
      const auto tensor = create(ov_tensor_free, ov_tensor_create_from_host_ptr, type, shape, input.data.data());
      check(ov_infer_request_set_tensor(request_.get(), tensor_name(job_, input.name).c_str(), tensor.get()));
    }
  }

  std::string version() const override {
    ov_version_t version{};
    check(ov_get_openvino_version(&version));
    const std::string build = version.buildNumber;
    ov_version_free(&version);
    return build.substr(0, build.find('-'));
  }

  void run() override { check(ov_infer_request_infer(request_.get())); }

  Tensor output(const std::string& name) override {
    const auto value =
        create(ov_tensor_free, ov_infer_request_get_tensor, request_.get(), tensor_name(job_, name).c_str());
    return view(name, value.get());  // the request shares its data
  }

 private:
  const Job& job_;
  Owned<ov_core_t> core_;
  Owned<ov_compiled_model_t> model_;
  Owned<ov_infer_request_t> request_;
};

}  // namespace
}  // namespace bench

bench::Engine* create_engine(const bench::Job& job) { return new bench::OpenVino(job); }
