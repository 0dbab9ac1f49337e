#include "tensorflow/tensor.h"

#include <cstdlib>
#include <cstring>
#include <optional>

#include "formats/tensorflow/tensors.h"

using namespace inlay;
using namespace inlay::compat;

TF_Tensor::Storage::~Storage() {
  if (deallocator != nullptr) deallocator(data, length, argument);
  std::free(allocation);
}

namespace {

using Storage = TF_Tensor::Storage;

// Clients compile TensorFlow's inline functions on strings into themselves, so the layout and the use of malloc are
// fixed. The first byte, word or 32 bits, by the string's type, hold its size times four plus that type.
constexpr size_t kLongestSmallString = sizeof(TF_TString) - 2;
constexpr int kTypeBits = 2;

void set_words(TF_TString* string, size_t size, TF_TString_Type type, size_t second, size_t third = 0) {
  *string = {{size << kTypeBits | type, second, third}};
}

uint32_t half_word(const TF_TString* string, size_t index) {
  uint32_t value = 0;
  std::memcpy(&value, reinterpret_cast<const char*>(string) + index * sizeof value, sizeof value);
  return value;
}

void copy_string(TF_TString* string, std::string_view content) {
  // The content may lie in the string itself.
  TF_TString copy{};
  char* characters = reinterpret_cast<char*>(&copy) + 1;
  if (content.size() <= kLongestSmallString) {
    set_words(&copy, content.size(), TF_TSTR_SMALL, 0);
  } else {
    const size_t capacity = content.size() | 15;
    characters = static_cast<char*>(std::malloc(capacity + 1));
    if (characters == nullptr) throw std::bad_alloc();
    set_words(&copy, content.size(), TF_TSTR_LARGE, capacity, reinterpret_cast<uintptr_t>(characters));
  }
  characters[content.copy(characters, content.size())] = '\0';
  TF_StringDealloc(string);
  *string = copy;
}

// Removes one string of the old encoding, a varint and that many bytes, from the front.
std::optional<std::string_view> take_encoded_string(std::string_view& rest) {
  uint64_t size = 0;
  for (size_t used = 0; used < rest.size() && used < 9;) {
    const auto byte = static_cast<uint8_t>(rest[used]);
    size |= uint64_t{byte & 0x7FU} << (7 * used++);
    if (byte >= 0x80) continue;
    if (size > rest.size() - used) break;
    const std::string_view string = rest.substr(used, static_cast<size_t>(size));
    rest.remove_prefix(used + string.size());
    return string;
  }
  return std::nullopt;
}

// Nothing unless the bytes are exactly a table of offsets and the strings that it points at.
std::optional<std::vector<std::string_view>> strings_in_old_layout(std::string_view bytes, uint64_t count) {
  if (count > bytes.size() / sizeof(uint64_t)) return std::nullopt;
  std::vector<std::string_view> strings;
  const std::string_view encoded = bytes.substr(static_cast<size_t>(count) * sizeof(uint64_t));
  std::string_view rest = encoded;
  for (size_t i = 0; i < count; ++i) {
    uint64_t offset = 0;
    std::memcpy(&offset, bytes.data() + i * sizeof offset, sizeof offset);
    const auto string = offset == encoded.size() - rest.size() ? take_encoded_string(rest) : std::nullopt;
    if (!string) return std::nullopt;
    strings.push_back(*string);
  }
  return rest.empty() ? std::optional(std::move(strings)) : std::nullopt;
}

int64_t count_of(std::span<const int64_t> dims) {
  int64_t count = 1;
  for (const int64_t dim : dims) count = checked_product(count, checked_size(dim));
  return count;
}

bool is_aligned(const void* data) { return reinterpret_cast<uintptr_t>(data) % kAlignment == 0; }

TensorPtr decoded_strings(const TensorRecord& record, Heap& heap) {
  const int64_t count = count_of(record.shape.dims);
  if (static_cast<uint64_t>(count) > SIZE_MAX / sizeof(TF_TString)) throw std::bad_alloc();
  const std::vector<std::string> strings = read_strings(record, heap);
  TensorPtr tensor = allocate_tensor(kString, record.shape.dims, static_cast<size_t>(count) * sizeof(TF_TString));
  tensor->storage->deallocator = [](void* data, size_t length, void*) {
    for (TF_TString& string : std::span(static_cast<TF_TString*>(data), length / sizeof(TF_TString)))
      TF_StringDealloc(&string);
  };
  // A short list repeats its last element.
  for (int64_t i = 0; i < count && !strings.empty(); ++i)
    copy_string(static_cast<TF_TString*>(tensor->storage->data) + i,
                strings[std::min<int64_t>(i, std::ssize(strings) - 1)]);
  return tensor;
}

}  // namespace

namespace inlay::compat {

// From malloc, which keeps the pages of a tensor that is made and deleted for every run.
TensorPtr allocate_tensor(DataType type, std::span<const int64_t> dims, size_t length) {
  auto storage = std::make_shared<Storage>();
  storage->allocation = length < PTRDIFF_MAX - kAlignment ? std::malloc(length + kAlignment) : nullptr;
  if (storage->allocation == nullptr) throw std::bad_alloc();
  const auto start = reinterpret_cast<uintptr_t>(storage->allocation);
  storage->data = static_cast<char*>(storage->allocation) + (kAlignment - start % kAlignment);
  storage->length = length;
  if (type == kString) std::memset(storage->data, 0, length);
  return std::make_unique<TF_Tensor>(
      TF_Tensor{static_cast<TF_DataType>(type), {dims.begin(), dims.end()}, std::move(storage)});
}

size_t bytes_in_use(const TF_Tensor& tensor) {
  const uint64_t bytes = static_cast<uint64_t>(count_of(tensor.dims)) * TF_DataTypeSize(tensor.type);
  if (bytes > tensor.storage->length)
    invalid("the tensor's shape needs ", bytes, " bytes, but it has ", tensor.storage->length);
  return static_cast<size_t>(bytes);
}

std::vector<std::string_view> strings_in(const TF_Tensor& tensor) {
  const auto count = static_cast<uint64_t>(count_of(tensor.dims));
  const Storage& storage = *tensor.storage;
  if (auto strings = strings_in_old_layout(bytes_of(storage.data, storage.length), count)) return std::move(*strings);
  if (count > storage.length / sizeof(TF_TString))
    invalid("a tensor of ", count, " strings needs ", count * sizeof(TF_TString), " bytes, but has ", storage.length);
  std::vector<std::string_view> strings;
  for (const TF_TString& string : std::span(static_cast<const TF_TString*>(storage.data), static_cast<size_t>(count)))
    strings.emplace_back(TF_StringGetDataPointer(&string), TF_StringGetSize(&string));
  return strings;
}

std::string encoded_tensor(const TF_Tensor& tensor) {
  std::string message = integer_field(1, tensor.type) + bytes_field(2, encoded_shape({true, tensor.dims}));
  if (tensor.type == TF_STRING) {
    for (const std::string_view string : strings_in(tensor)) message += bytes_field(8, string);
    return message;
  }
  if (TF_DataTypeSize(tensor.type) == 0) unsupported("a tensor of ", type_name(tensor.type), " cannot be an attribute");
  return message += bytes_field(4, bytes_of(tensor.storage->data, bytes_in_use(tensor)));
}

TensorPtr decoded_tensor(const TensorRecord& record, Heap& heap) {
  if (record.type == kString) return decoded_strings(record, heap);
  const int64_t bytes = check_tensor(record);
  if (static_cast<uint64_t>(bytes) > PTRDIFF_MAX) throw std::bad_alloc();
  TensorPtr tensor = allocate_tensor(record.type, record.shape.dims, static_cast<size_t>(bytes));
  read_elements(record, heap, tensor->storage->data);
  return tensor;
}

std::string type_name(DataType type) {
  if (type == kString) return "string";
  return to_dtype(type) != DType::kUnknown ? to_text(to_dtype(type)) : text("type ", type);
}

}  // namespace inlay::compat

// ---- Strings --------------------------------------------------------------------------------------------------------

void TF_StringInit(TF_TString* string) { *string = {}; }

void TF_StringCopy(TF_TString* string, const char* data, size_t size) {
  guarded(nullptr, [&] { copy_string(string, bytes_of(data, size)); });
}

void TF_StringAssignView(TF_TString* string, const char* data, size_t size) {
  TF_StringDealloc(string);
  set_words(string, size, TF_TSTR_VIEW, reinterpret_cast<uintptr_t>(data));
}

const char* TF_StringGetDataPointer(const TF_TString* string) {
  switch (TF_StringGetType(string)) {
    case TF_TSTR_SMALL: return reinterpret_cast<const char*>(string) + 1;
    case TF_TSTR_LARGE: return reinterpret_cast<const char*>(string->opaque[2]);
    case TF_TSTR_OFFSET: return reinterpret_cast<const char*>(string) + half_word(string, 1);
    default: return reinterpret_cast<const char*>(string->opaque[1]);
  }
}

TF_TString_Type TF_StringGetType(const TF_TString* string) {
  return static_cast<TF_TString_Type>(half_word(string, 0) % (1 << kTypeBits));
}

size_t TF_StringGetSize(const TF_TString* string) {
  switch (TF_StringGetType(string)) {
    case TF_TSTR_SMALL: return (half_word(string, 0) & 0xFF) >> kTypeBits;
    case TF_TSTR_OFFSET: return half_word(string, 0) >> kTypeBits;
    default: return string->opaque[0] >> kTypeBits;
  }
}

size_t TF_StringGetCapacity(const TF_TString* string) {
  const TF_TString_Type type = TF_StringGetType(string);
  return type == TF_TSTR_SMALL ? kLongestSmallString : type == TF_TSTR_LARGE ? string->opaque[1] : 0;
}

void TF_StringDealloc(TF_TString* string) {
  if (TF_StringGetType(string) != TF_TSTR_LARGE) return;
  std::free(const_cast<char*>(TF_StringGetDataPointer(string)));
  *string = {};
}

size_t TF_StringEncodedSize(size_t size) { return varint(size).size() + size; }

size_t TF_StringEncode(const char* data, size_t size, char* encoded, size_t capacity, TF_Status* status) {
  return guarded(status, [&] {
    const std::string bytes = text(varint(size), bytes_of(data, size));
    if (bytes.size() > capacity) invalid("the string needs ", bytes.size(), " bytes, but there is room for ", capacity);
    return bytes.copy(&required(encoded, "destination"), bytes.size());
  });
}

size_t TF_StringDecode(const char* encoded, size_t available, const char** data, size_t* size, TF_Status* status) {
  return guarded(status, [&] {
    std::string_view rest = bytes_of(encoded, available);
    const std::optional<std::string_view> string = take_encoded_string(rest);
    if (!string) invalid("these ", available, " bytes do not start with a whole encoded string");
    required(data, "place for the data") = string->data();
    required(size, "place for the size") = string->size();
    return available - rest.size();
  });
}

// ---- Tensors --------------------------------------------------------------------------------------------------------

size_t TF_DataTypeSize(TF_DataType type) {
  constexpr uint8_t kSizes[] = {0, 4, 8,  4, 1, 2, 1, 0, 8, 8, 1, 1, 1, 4, 2, 2,
                                2, 2, 16, 2, 0, 0, 4, 8, 1, 1, 1, 1, 1, 1, 1};
  return static_cast<size_t>(type) < std::size(kSizes) ? kSizes[type] : 0;
}

TF_Tensor* TF_NewTensor(TF_DataType type, const int64_t* dims, int rank, void* data, size_t length,
                        void (*deallocator)(void* data, size_t length, void* argument), void* argument) {
  TF_Tensor* tensor = guarded(nullptr, [&] {
    const std::span shape = array_of(dims, rank, "dimensions");
    const std::string_view bytes = bytes_of(data, length);
    TensorPtr made;
    // Clients rely on this copy: they pass a local array and a deallocator that does nothing.
    if (TF_DataTypeSize(type) > 0 && !is_aligned(data)) {
      made = allocate_tensor(type, shape, length);
      bytes.copy(static_cast<char*>(made->storage->data), length);
    } else {
      made = std::make_unique<TF_Tensor>(TF_Tensor{type, {shape.begin(), shape.end()}, std::make_shared<Storage>()});
      made->storage->data = data;
      made->storage->length = length;
    }
    bytes_in_use(*made);
    return made.release();
  });
  if (tensor != nullptr && tensor->storage->allocation == nullptr) {
    tensor->storage->deallocator = deallocator;
    tensor->storage->argument = argument;
  } else if (deallocator != nullptr) {
    deallocator(data, length, argument);
  }
  return tensor;
}

TF_Tensor* TF_AllocateTensor(TF_DataType type, const int64_t* dims, int rank, size_t length) {
  return guarded(nullptr, [&] {
    TensorPtr tensor = allocate_tensor(type, array_of(dims, rank, "dimensions"), length);
    bytes_in_use(*tensor);
    return tensor.release();
  });
}

void TF_DeleteTensor(TF_Tensor* tensor) { delete tensor; }

TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor) {
  return tensor != nullptr && tensor->storage->allocation != nullptr && tensor->storage.use_count() == 1 ? tensor
                                                                                                         : nullptr;
}

TF_DataType TF_TensorType(const TF_Tensor* tensor) { return tensor != nullptr ? tensor->type : TF_DataType{}; }

int TF_NumDims(const TF_Tensor* tensor) { return tensor != nullptr ? static_cast<int>(tensor->dims.size()) : 0; }

int64_t TF_Dim(const TF_Tensor* tensor, int axis) {
  return axis >= 0 && axis < TF_NumDims(tensor) ? tensor->dims[axis] : -1;
}

int64_t TF_TensorElementCount(const TF_Tensor* tensor) {
  return guarded(nullptr, [&] { return count_of(required(tensor, "tensor").dims); });
}

size_t TF_TensorByteSize(const TF_Tensor* tensor) { return tensor != nullptr ? tensor->storage->length : 0; }

void* TF_TensorData(const TF_Tensor* tensor) { return tensor != nullptr ? tensor->storage->data : nullptr; }

size_t TF_TensorDefaultAlignment() { return kAlignment; }

bool TF_TensorIsAligned(const TF_Tensor* tensor) { return is_aligned(TF_TensorData(tensor)); }

void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int rank) {
  guarded(nullptr, [&] {
    const std::span shape = array_of(dims, rank, "dimensions");
    required(tensor, "tensor").dims.assign(shape.begin(), shape.end());
  });
}

void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType type, TF_Tensor* to, const int64_t* dims, int rank,
                          TF_Status* status) {
  guarded(status, [&] {
    const std::span shape = array_of(dims, rank, "dimensions");
    TF_Tensor view{type, {shape.begin(), shape.end()}, required(from, "tensor").storage};
    if (TF_DataTypeSize(type) == 0 || TF_DataTypeSize(from->type) == 0)
      invalid("only numbers can be cast by their bits");
    if (bytes_in_use(view) != bytes_in_use(*from))
      invalid("the tensor has ", bytes_in_use(*from), " bytes, but the new type and shape take ", bytes_in_use(view));
    required(to, "tensor") = std::move(view);
  });
}

void TF_TensorFromProto(const TF_Buffer* from, TF_Tensor* to, TF_Status* status) {
  guarded(status, [&] {
    const std::string value = attribute_value(Kind::kTensor, bytes_of(required(from, "buffer").data, from->length));
    SpareHeap spare;
    Attribute attribute;
    parse_attribute_value(borrowed(value), spare.heap, attribute);
    required(to, "tensor") = std::move(*decoded_tensor(attribute.tensors[0], spare.heap));
  });
}
