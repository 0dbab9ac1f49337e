// Inlay for C++17: owning handles and exceptions over the C API. The ownership, lifetime and thread rules are those of
// the function of the same name in inlay.h.
//
//   inlay::Runtime runtime;
//   inlay::Model model = inlay::Model::load_file(runtime, "digits.onnx");
//   inlay::Runner runner(model);
//   std::vector<float> pixels(64);
//   runner.set_input("image", pixels, {1, 1, 8, 8});
//   runner.run();
//   for (float probability : runner.output("probabilities").values<float>()) { ... }
//
// Handles can be moved but not copied, and may be destroyed in any order. A failed call throws inlay::Error. Setting
// inputs, running and reading outputs allocate nothing beyond what the C functions do.
#ifndef INLAY_INLAY_HPP
#define INLAY_INLAY_HPP

#include <inlay/inlay.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace inlay {
// Keeps these names apart from the library's inner ones, which a program that links it statically also holds.
inline namespace v1 {

// ---- Errors ---------------------------------------------------------------------------------------------------------

class Error : public std::runtime_error {
 public:
  Error(inlay_status status, const std::string& message) : std::runtime_error(message), status_(status) {}

  // One of INLAY_ERROR_*.
  [[nodiscard]] inlay_status status() const noexcept { return status_; }

 private:
  inlay_status status_;
};

namespace detail {

template <typename T, void(INLAY_CALL* Release)(T*)>
struct Releaser {
  void operator()(T* handle) const noexcept { Release(handle); }
};

template <typename T, void(INLAY_CALL* Release)(T*)>
using Handle = std::unique_ptr<T, Releaser<T, Release>>;

// Calls a C function whose last parameter is the error.
template <typename Function, typename... Arguments>
void call(Function function, Arguments... arguments) {
  inlay_error* error = nullptr;
  const inlay_status status = function(arguments..., &error);
  const Handle<inlay_error, inlay_error_release> owner(error);
  if (status != INLAY_OK) throw Error(status, inlay_error_message(error));
}

// Calls a C function that returns a new handle.
template <typename T, typename Function, typename... Arguments>
T* create(Function function, Arguments... arguments) {
  T* handle = nullptr;
  call(function, arguments..., &handle);
  return handle;
}

// A C struct that starts with its size, with every other field at its default.
template <typename Struct>
struct Sized : Struct {
  Sized() noexcept : Struct() { this->struct_size = sizeof(Struct); }
};

// A parameter that takes a C string or a std::string without a copy.
class Text {
 public:
  Text(const char* text) noexcept : text_(text) {}
  Text(const std::string& text) noexcept : text_(text.c_str()) {}
  [[nodiscard]] const char* c_str() const noexcept { return text_; }

 private:
  const char* text_;
};

}  // namespace detail

// ---- Tensors --------------------------------------------------------------------------------------------------------

// The INLAY_DTYPE_* of a C++ type. The 16-bit floats have none: reach them through TensorView::data.
template <typename T>
constexpr std::int32_t dtype_of() noexcept {
  using Plain = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<Plain, float>) {
    return INLAY_DTYPE_FLOAT32;
  } else if constexpr (std::is_same_v<Plain, double>) {
    return INLAY_DTYPE_FLOAT64;
  } else if constexpr (std::is_same_v<Plain, bool>) {
    return INLAY_DTYPE_BOOL;
  } else {
    static_assert(std::is_integral_v<Plain> && sizeof(Plain) <= 8 && !std::is_same_v<Plain, char>,
                  "a tensor holds float, double, bool, or integers such as std::uint8_t and std::int64_t");
    constexpr bool kSigned = std::is_signed_v<Plain>;
    switch (sizeof(Plain)) {
      case 1: return kSigned ? INLAY_DTYPE_INT8 : INLAY_DTYPE_UINT8;
      case 2: return kSigned ? INLAY_DTYPE_INT16 : INLAY_DTYPE_UINT16;
      case 4: return kSigned ? INLAY_DTYPE_INT32 : INLAY_DTYPE_UINT32;
      default: return kSigned ? INLAY_DTYPE_INT64 : INLAY_DTYPE_UINT64;
    }
  }
}

// Elements that lie in a row and belong to someone else. In C++20 it converts to std::span.
template <typename T>
class Span {
 public:
  constexpr Span() noexcept = default;
  constexpr Span(T* data, std::size_t size) noexcept : data_(data), size_(size) {}

  [[nodiscard]] constexpr T* data() const noexcept { return data_; }
  [[nodiscard]] constexpr std::size_t size() const noexcept { return size_; }
  [[nodiscard]] constexpr bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] constexpr T* begin() const noexcept { return data_; }
  [[nodiscard]] constexpr T* end() const noexcept { return data_ + size_; }
  constexpr T& operator[](std::size_t index) const noexcept { return data_[index]; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

// A read-only view of a dense row-major array. It owns neither its data nor its shape.
class TensorView {
 public:
  explicit TensorView(const inlay_tensor& tensor) noexcept : tensor_(tensor) {}
  TensorView(std::int32_t dtype, const void* data, std::uint64_t byte_size, Span<const std::int64_t> shape) noexcept
      // The C struct serves both directions, so its pointer is not const; nothing writes through a view.
      : tensor_{byte_size, const_cast<void*>(data), shape.data(), static_cast<std::int32_t>(shape.size()), dtype} {}

  [[nodiscard]] std::int32_t dtype() const noexcept { return tensor_.dtype; }
  [[nodiscard]] Span<const std::int64_t> shape() const noexcept {
    return {tensor_.shape, static_cast<std::size_t>(tensor_.rank)};
  }
  [[nodiscard]] const void* data() const noexcept { return tensor_.data; }
  [[nodiscard]] std::size_t byte_size() const noexcept { return static_cast<std::size_t>(tensor_.byte_size); }
  [[nodiscard]] std::size_t element_count() const noexcept {
    const std::size_t element_size = inlay_dtype_size(dtype());
    return element_size == 0 ? 0 : byte_size() / element_size;
  }

  // The elements. Throws unless T is the tensor's type.
  template <typename T>
  [[nodiscard]] Span<const T> values() const {
    if (dtype() != dtype_of<T>()) {
      throw Error(INLAY_ERROR_INVALID_ARGUMENT, std::string("the tensor holds ") + inlay_dtype_name(dtype()) +
                                                    ", but was read as " + inlay_dtype_name(dtype_of<T>()));
    }
    return {static_cast<const T*>(data()), byte_size() / sizeof(T)};
  }

  [[nodiscard]] const inlay_tensor& get() const noexcept { return tensor_; }

 private:
  inlay_tensor tensor_;
};

// ---- Descriptions: copies of the C structs, which outlive their handle ----------------------------------------------

struct ValueInfo {
  std::string name;
  std::int32_t dtype = INLAY_DTYPE_UNKNOWN;
  std::optional<std::vector<std::int64_t>> shape;  // absent if the rank is unknown; -1 for a free dimension
  std::vector<std::string> dim_names;
  std::uint32_t flags = 0;  // INLAY_VALUE_*
};

struct NodeInfo {
  std::string name;
  std::string op_type;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::int32_t parent = -1;
  std::uint32_t flags = 0;  // INLAY_NODE_*
};

struct StepInfo {
  std::string name;
  std::string op_type;
  std::string detail;
  std::uint32_t calls = 0;
  std::uint64_t nanoseconds = 0;
  std::uint64_t flops = 0;
  std::uint64_t bytes = 0;
};

// ---- Options --------------------------------------------------------------------------------------------------------

// The C options with every field at its default.
struct RuntimeOptions : inlay_runtime_options {
  RuntimeOptions() noexcept : inlay_runtime_options() { struct_size = sizeof(inlay_runtime_options); }
};

struct InputSpec {
  std::string name;
  std::optional<std::vector<std::int64_t>> shape = std::nullopt;  // absent keeps the file's
  std::int32_t dtype = INLAY_DTYPE_UNKNOWN;
};

struct Companion {
  std::string name;
  const void* data = nullptr;
  std::uint64_t byte_size = 0;
};

struct Peaks {
  std::uint64_t flops_per_second = 0;
  std::uint64_t bytes_per_second = 0;
};

struct ModelOptions {
  std::vector<InputSpec> inputs;
  std::vector<std::string> outputs;
  std::vector<Companion> companions;
  std::string name;
  std::uint32_t flags = 0;  // INLAY_MODEL_*
  std::string weights = {};
  std::string signature = {};
  std::string tags = {};
};

namespace detail {

// ModelOptions as the C API takes them, for the length of one call.
class CModelOptions {
 public:
  explicit CModelOptions(const ModelOptions& options) {
    for (const InputSpec& input : options.inputs) {
      inlay_input_spec& spec = inputs_.emplace_back(inlay_input_spec{input.name.c_str(), nullptr, 0, input.dtype});
      if (!input.shape) continue;
      spec.shape = input.shape->empty() ? &scalar_shape_ : input.shape->data();
      spec.rank = static_cast<std::int32_t>(input.shape->size());
    }
    for (const std::string& output : options.outputs) outputs_.push_back(output.c_str());
    for (const Companion& file : options.companions)
      companions_.push_back({file.byte_size, file.data, file.name.c_str()});
    options_.struct_size = sizeof(options_);
    options_.flags = options.flags;
    options_.input_count = static_cast<std::uint32_t>(inputs_.size());
    options_.output_count = static_cast<std::uint32_t>(outputs_.size());
    options_.companion_count = static_cast<std::uint32_t>(companions_.size());
    options_.inputs = inputs_.data();
    options_.outputs = outputs_.data();
    options_.companions = companions_.data();
    options_.name = options.name.empty() ? nullptr : options.name.c_str();
    options_.weights = options.weights.empty() ? nullptr : options.weights.c_str();
    options_.signature = options.signature.empty() ? nullptr : options.signature.c_str();
    options_.tags = options.tags.empty() ? nullptr : options.tags.c_str();
  }
  CModelOptions(const CModelOptions&) = delete;
  CModelOptions& operator=(const CModelOptions&) = delete;

  [[nodiscard]] const inlay_model_options* get() const noexcept { return &options_; }

 private:
  std::int64_t scalar_shape_ = 0;  // a scalar's shape must not be NULL, which would keep the file's
  std::vector<inlay_input_spec> inputs_;
  std::vector<const char*> outputs_;
  std::vector<inlay_companion> companions_;
  inlay_model_options options_{};
};

inline ValueInfo copy_of(const inlay_value_info& info) {
  ValueInfo value{info.name, info.dtype, std::nullopt, {}, info.flags};
  if (info.rank >= 0) {
    value.shape.emplace(info.shape, info.shape + info.rank);
    value.dim_names.assign(info.dim_names, info.dim_names + info.rank);
  }
  return value;
}

inline NodeInfo copy_of(const inlay_node_info& info) {
  return {info.name,
          info.op_type,
          std::vector<std::string>(info.inputs, info.inputs + info.input_count),
          std::vector<std::string>(info.outputs, info.outputs + info.output_count),
          info.parent,
          info.flags};
}

inline StepInfo copy_of(const inlay_step_info& info) {
  return {info.name, info.op_type, info.detail, info.calls, info.nanoseconds, info.flops, info.bytes};
}

// Copies every item of one of the C API's count-and-get pairs.
template <typename CInfo, typename Owner, typename Count, typename Get>
auto list(const Owner* owner, Count count, Get get) {
  std::vector<decltype(copy_of(CInfo{}))> items(count(owner));
  for (std::uint32_t index = 0; index < items.size(); ++index) {
    CInfo info{};
    info.struct_size = sizeof(info);
    call(get, owner, index, &info);
    items[index] = copy_of(info);
  }
  return items;
}

}  // namespace detail

// ---- Handles. Each get() lends the C handle, which stays this object's. ---------------------------------------------

class Runtime {
 public:
  Runtime() : Runtime(RuntimeOptions()) {}
  explicit Runtime(const inlay_runtime_options& options)
      : handle_(detail::create<inlay_runtime>(inlay_runtime_create, &options)) {}

  void add_extension(const inlay_extension& extension) const {
    detail::call(inlay_runtime_add_extension, get(), &extension);
  }
  void load_extension(const std::string& path) const {
    detail::call(inlay_runtime_load_extension, get(), path.c_str());
  }

  [[nodiscard]] std::int32_t threads() const noexcept { return inlay_runtime_threads(get()); }
  [[nodiscard]] std::int32_t isa() const noexcept { return inlay_runtime_isa(get()); }
  [[nodiscard]] std::uint64_t memory_used() const noexcept { return inlay_runtime_memory_used(get()); }
  [[nodiscard]] std::uint64_t memory_peak() const noexcept { return inlay_runtime_memory_peak(get()); }
  [[nodiscard]] Peaks measure_peaks() const {
    Peaks peaks;
    detail::call(inlay_runtime_measure_peaks, get(), &peaks.flops_per_second, &peaks.bytes_per_second);
    return peaks;
  }

  [[nodiscard]] inlay_runtime* get() const noexcept { return handle_.get(); }

 private:
  detail::Handle<inlay_runtime, inlay_runtime_release> handle_;
};

class Graph {
 public:
  [[nodiscard]] static Graph load_file(const Runtime& runtime, detail::Text path, const ModelOptions& options = {}) {
    return Graph(detail::create<inlay_graph>(inlay_graph_load_file, runtime.get(), path.c_str(),
                                             detail::CModelOptions(options).get()));
  }
  [[nodiscard]] static Graph load_memory(const Runtime& runtime, const void* data, std::uint64_t byte_size,
                                         const ModelOptions& options = {}) {
    return Graph(detail::create<inlay_graph>(inlay_graph_load_memory, runtime.get(), data, byte_size,
                                             detail::CModelOptions(options).get()));
  }

  [[nodiscard]] std::string format() const { return inlay_graph_format(get()); }
  [[nodiscard]] std::int32_t format_version() const noexcept { return inlay_graph_format_version(get()); }
  [[nodiscard]] std::string producer() const { return inlay_graph_producer(get()); }

  [[nodiscard]] std::vector<ValueInfo> inputs() const {
    return detail::list<inlay_value_info>(get(), inlay_graph_input_count, inlay_graph_get_input);
  }
  [[nodiscard]] std::vector<ValueInfo> outputs() const {
    return detail::list<inlay_value_info>(get(), inlay_graph_output_count, inlay_graph_get_output);
  }
  [[nodiscard]] std::vector<ValueInfo> weights() const {
    return detail::list<inlay_value_info>(get(), inlay_graph_weight_count, inlay_graph_get_weight);
  }
  [[nodiscard]] std::vector<NodeInfo> nodes() const {
    return detail::list<inlay_node_info>(get(), inlay_graph_node_count, inlay_graph_get_node);
  }
  // With its inferred type and shape.
  [[nodiscard]] ValueInfo find_value(detail::Text name) const {
    inlay_value_info info{};
    info.struct_size = sizeof(info);
    detail::call(inlay_graph_find_value, get(), name.c_str(), &info);
    return detail::copy_of(info);
  }

  [[nodiscard]] std::vector<std::string> signatures() const {
    std::vector<std::string> names(inlay_graph_signature_count(get()));
    for (std::uint32_t index = 0; index < names.size(); ++index)
      names[index] = inlay_graph_signature_name(get(), index);
    return names;
  }
  [[nodiscard]] std::string signature() const { return inlay_graph_signature(get()); }

  [[nodiscard]] inlay_graph* get() const noexcept { return handle_.get(); }

 private:
  explicit Graph(inlay_graph* handle) noexcept : handle_(handle) {}

  detail::Handle<inlay_graph, inlay_graph_release> handle_;
};

class Model {
 public:
  explicit Model(const Graph& graph, const ModelOptions& options = {})
      : handle_(detail::create<inlay_model>(inlay_model_create, graph.get(), detail::CModelOptions(options).get())) {}

  [[nodiscard]] static Model load_file(const Runtime& runtime, detail::Text path, const ModelOptions& options = {}) {
    return Model(detail::create<inlay_model>(inlay_model_load_file, runtime.get(), path.c_str(),
                                             detail::CModelOptions(options).get()));
  }
  [[nodiscard]] static Model load_memory(const Runtime& runtime, const void* data, std::uint64_t byte_size,
                                         const ModelOptions& options = {}) {
    return Model(detail::create<inlay_model>(inlay_model_load_memory, runtime.get(), data, byte_size,
                                             detail::CModelOptions(options).get()));
  }

  [[nodiscard]] std::vector<ValueInfo> inputs() const {
    return detail::list<inlay_value_info>(get(), inlay_model_input_count, inlay_model_get_input);
  }
  [[nodiscard]] std::vector<ValueInfo> outputs() const {
    return detail::list<inlay_value_info>(get(), inlay_model_output_count, inlay_model_get_output);
  }

  [[nodiscard]] inlay_model* get() const noexcept { return handle_.get(); }

 private:
  explicit Model(inlay_model* handle) noexcept : handle_(handle) {}

  detail::Handle<inlay_model, inlay_model_release> handle_;
};

class Runner {
 public:
  explicit Runner(const Model& model) : handle_(detail::create<inlay_runner>(inlay_runner_create, model.get())) {}

  // The data is borrowed until the input is set again; the shape is copied.
  void set_input(detail::Text name, const TensorView& tensor) {
    detail::call(inlay_runner_set_input, get(), name.c_str(), &tensor.get());
  }
  // `values` is a vector, an array or a span. A temporary does not compile, because it would be gone before the run.
  template <typename Values, typename Shape = std::initializer_list<std::int64_t>>
  void set_input(detail::Text name, const Values& values, const Shape& shape) {
    using Element = std::remove_pointer_t<decltype(std::data(values))>;
    set_input(name, TensorView(dtype_of<Element>(), std::data(values), std::size(values) * sizeof(Element),
                               {std::data(shape), std::size(shape)}));
  }
  template <typename Values, typename Shape = std::initializer_list<std::int64_t>>
  void set_input(detail::Text name, const Values&& values, const Shape& shape) = delete;

  void prepare() { detail::call(inlay_runner_prepare, get()); }
  void run() { detail::call(inlay_runner_run, get()); }

  // Valid until the next run or prepare.
  [[nodiscard]] TensorView output(detail::Text name) const {
    inlay_tensor tensor{};
    detail::call(inlay_runner_get_output, get(), name.c_str(), &tensor);
    return TensorView(tensor);
  }

  // A null `data` ends the binding.
  void bind_output(detail::Text name, void* data, std::uint64_t byte_capacity) {
    detail::call(inlay_runner_bind_output, get(), name.c_str(), data, byte_capacity);
  }
  // A null `output` ends the link.
  void feed_back(detail::Text output, detail::Text input) {
    detail::call(inlay_runner_feed_back, get(), output.c_str(), input.c_str());
  }

  // These two may be called from any thread.
  void cancel() noexcept { inlay_runner_cancel(get()); }
  void clear_cancel() noexcept { inlay_runner_clear_cancel(get()); }

  void set_profiling(bool enabled) { detail::call(inlay_runner_set_profiling, get(), enabled ? 1 : 0); }
  [[nodiscard]] std::vector<StepInfo> steps() const {
    return detail::list<inlay_step_info>(get(), inlay_runner_step_count, inlay_runner_get_step);
  }

  [[nodiscard]] inlay_runner* get() const noexcept { return handle_.get(); }

 private:
  detail::Handle<inlay_runner, inlay_runner_release> handle_;
};

}  // namespace v1
}  // namespace inlay

#endif
