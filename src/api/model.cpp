// Loading and describing models.
#include "api/handles.h"
#include "runtime/model_files.h"

namespace inlay::api {
namespace {

SharedBytes bytes_in_memory(const void* data, uint64_t size, Heap* heap) {
  if (size > 0) required(static_cast<const char*>(data), "data");
  if (size > static_cast<uint64_t>(std::min<int64_t>(kMaxSize, PTRDIFF_MAX)))
    fail(Status::kInvalidArgument, "a byte_size of ", size, " is absurd");
  return heap != nullptr ? copy_of_bytes(*heap, data, static_cast<int64_t>(size))
                         : borrow_bytes(data, static_cast<int64_t>(size));
}

template <class T>
std::span<const T> listed(const T* elements, uint32_t count, const char* option) {
  return count > 0 ? std::span(&required(elements, option), count) : std::span<const T>();
}

Companions companions_of(const inlay_model_options& options, Heap* heap) {
  Companions companions;
  for (const inlay_companion& companion : listed(options.companions, options.companion_count, "companions")) {
    companions.add(std::string(required_text(companion.name, "a companion's name")),
                   bytes_in_memory(companion.data, companion.byte_size, heap));
  }
  return companions;
}

Selection selection_of(const inlay_model_options& options) {
  Selection selection;
  for (const inlay_input_spec& spec : listed(options.inputs, options.input_count, "inputs")) {
    ValueDescription& input = selection.inputs.emplace_back();
    input.name = required_text(spec.name, "an input's name");
    input.type = static_cast<DType>(spec.dtype);
    if (spec.shape == nullptr) continue;
    if (spec.rank < 0 || std::any_of(spec.shape, spec.shape + std::min(spec.rank, kMaxRank),
                                     [](int64_t dim) { return dim < kUnknownDim; })) {
      fail(Status::kInvalidArgument, "input ", Quoted{input.name}, " is given a negative rank or dimension");
    }
    input.set_shape(Shape(std::span(spec.shape, spec.rank)));
  }
  for (const char* name : listed(options.outputs, options.output_count, "outputs"))
    selection.outputs.emplace_back(required_text(name, "an output's name"));
  return selection;
}

inlay_status load(inlay_runtime* runtime, const Origin& origin, const inlay_model_options* given, inlay_model** model,
                  inlay_error** error) {
  return guarded(error, [&](std::string_view& place) {
    inlay_model*& made = result(model, "model");
    const std::shared_ptr<Runtime>& owner = required(runtime, "runtime").runtime;
    const inlay_model_options options = model_options_from(given);
    place = origin.name(options);
    // The file's structure is needed only until the model is made.
    Heap heap(owner->memory());
    std::unique_ptr<Source> source;
    {
      const Heap::Call call(heap);
      source = origin.read(options, heap, Origin::Bytes::kBorrowed);
    }
    made = make_model(owner, place, options, *source);
  });
}

const char* or_empty(const char* text) { return text != nullptr ? text : ""; }

}  // namespace

const char* Origin::name(const inlay_model_options& options) const {
  return options.name != nullptr ? options.name : is_file ? or_empty(path) : "the model in memory";
}

std::unique_ptr<Source> Origin::read(const inlay_model_options& options, Heap& heap, Bytes bytes) const {
  Heap* const copies = bytes == Bytes::kCopied ? &heap : nullptr;
  const ModelChoices choices{companions_of(options, copies), or_empty(options.weights), or_empty(options.signature),
                             or_empty(options.tags)};
  return read_source(is_file ? files_at(std::string(required_text(path, "path")), choices)
                             : files_in(bytes_in_memory(data, byte_size, copies), choices),
                     heap);
}

inlay_model_options model_options_from(const inlay_model_options* given) {
  const auto options = options_from(given, "inlay_model_options");
  if ((options.flags & ~uint32_t{INLAY_MODEL_NO_OPTIMIZE | INLAY_MODEL_BFLOAT16}) != 0 || options.reserved != 0) {
    fail(Status::kInvalidArgument,
         "inlay_model_options sets a flag or reserved field that this version of Inlay does not have");
  }
  return options;
}

inlay_model* make_model(const std::shared_ptr<Runtime>& runtime, std::string_view name,
                        const inlay_model_options& options, const Source& source) {
  const auto model = std::make_shared<Model>(runtime, std::string(name));
  const Heap::Call call(model->heap);
  model->load(source, selection_of(options), (options.flags & INLAY_MODEL_NO_OPTIMIZE) == 0,
              (options.flags & INLAY_MODEL_BFLOAT16) != 0);
  auto handle = std::make_unique<inlay_model>();
  handle->model = model;
  handle->inputs.assign(model->inputs);
  handle->outputs.assign(model->outputs);
  for (size_t i = 0; i < model->inputs.size(); ++i)
    handle->inputs[i].flags = model->program.input_used[i] ? 0 : INLAY_VALUE_UNUSED;
  return handle.release();
}

void ValueList::assign(const std::vector<ValueDescription>& values, uint32_t flags) {
  for (const ValueDescription& value : values) {
    for (const std::string& name : value.dim_names) dim_names_.push_back(name.c_str());
  }
  const char* const* names = dim_names_.data();
  for (const ValueDescription& value : values) {
    const int32_t rank = value.ranked ? static_cast<int32_t>(value.dims.size()) : -1;
    infos_.push_back({0, static_cast<int32_t>(value.type), rank, flags, value.name.c_str(), value.dims.data(), names});
    names += value.dim_names.size();
  }
}

void ValueList::get(uint32_t index, const char* what, inlay_value_info* info) const {
  check_index(index, infos_.size(), what);
  fill_info(info, infos_[index]);
}

}  // namespace inlay::api

using namespace inlay::api;

inlay_status INLAY_CALL inlay_model_load_file(inlay_runtime* runtime, const char* path,
                                              const inlay_model_options* options, inlay_model** model,
                                              inlay_error** error) {
  return load(runtime, {.is_file = true, .path = path}, options, model, error);
}

inlay_status INLAY_CALL inlay_model_load_memory(inlay_runtime* runtime, const void* data, uint64_t byte_size,
                                                const inlay_model_options* options, inlay_model** model,
                                                inlay_error** error) {
  return load(runtime, {.data = data, .byte_size = byte_size}, options, model, error);
}

void INLAY_CALL inlay_model_release(inlay_model* model) { delete model; }

uint32_t INLAY_CALL inlay_model_input_count(const inlay_model* model) {
  return model != nullptr ? model->inputs.size() : 0;
}

uint32_t INLAY_CALL inlay_model_output_count(const inlay_model* model) {
  return model != nullptr ? model->outputs.size() : 0;
}

inlay_status INLAY_CALL inlay_model_get_input(const inlay_model* model, uint32_t index, inlay_value_info* info,
                                              inlay_error** error) {
  return guarded(error, [&](std::string_view&) { required(model, "model").inputs.get(index, "input", info); });
}

inlay_status INLAY_CALL inlay_model_get_output(const inlay_model* model, uint32_t index, inlay_value_info* info,
                                               inlay_error** error) {
  return guarded(error, [&](std::string_view&) { required(model, "model").outputs.get(index, "output", info); });
}
