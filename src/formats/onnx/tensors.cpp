#include "formats/onnx/tensors.h"

#include <charconv>
#include <cstring>

namespace inlay::onnx {
namespace {

using protobuf::Fields;

int64_t decimal(const std::string& digits, const char* what) {
  int64_t number = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, problem] = std::from_chars(digits.data(), end, number);
  if (problem != std::errc() || stop != end || number < 0)
    invalid("its external ", what, " ", Quoted{digits}, " is not a count of bytes");
  return number;
}

void check_length(const TensorRecord& record, int64_t bytes, int64_t length) {
  if (length != bytes)
    invalid(record.description.type, record.description.shape(), " needs ", bytes, " bytes, but it has ", length);
}

// Integers that share a byte are stored, and listed, as those bytes.
int64_t stored_count(const ValueDescription& tensor) {
  const int64_t count = tensor.shape().count();
  return packed_bits(tensor.type) > 0 ? ceil_div(count * packed_bits(tensor.type), 8) : count;
}

int64_t stored_size(DType type) { return packed_bits(type) > 0 ? 1 : element_size(type); }

struct Stretch {
  SharedBytes source;
  int64_t offset;
};

// Opened anew each time, because a model may have a file per tensor, more than a process can keep open.
Stretch locate_bytes(const TensorRecord& record, const ModelFiles& files, int64_t bytes) {
  if (!record.external) {
    check_length(record, bytes, record.raw_data.size());
    return {files.model, record.raw_data.begin};
  }
  if (!record.length.empty()) check_length(record, bytes, decimal(record.length, "length"));
  Stretch stretch{nullptr, record.offset.empty() ? 0 : decimal(record.offset, "offset")};
  stretch.source = files.companions.open(record.location);
  if (stretch.offset > stretch.source->size() - bytes) {
    invalid("it needs ", bytes, " bytes at offset ", stretch.offset, ", but ", Quoted{record.location}, " has ",
            stretch.source->size(), ". Is it the right file, and whole?");
  }
  return stretch;
}

// Without raw data the elements are in one of five repeated fields; the small types all share int32_data.
void read_listed_elements(const TensorRecord& record, const ModelFiles& files, Heap& heap, int64_t count,
                          std::byte* to) {
  using enum DType;
  using enum Fields::Wire;
  const DType type = record.description.type;
  const uint32_t number = type == kFloat32                     ? 4
                          : type == kInt64                     ? 7
                          : type == kFloat64                   ? 10
                          : type == kUint32 || type == kUint64 ? 11
                                                               : 5;
  const auto size = static_cast<size_t>(stored_size(type));
  protobuf::Stream stream(*files.model, heap);
  int64_t found = 0;
  for (Fields field(stream, record.message); field.next();) {
    if (field.number() != number) continue;
    if (type == kFloat32 && field.is_delimited() && field.range().size() == (count - found) * 4) {
      stream.read(field.range(), to + found * size);
      found = count;
      continue;
    }
    field.for_each_number(type == kFloat32   ? kFixed32
                          : type == kFloat64 ? kFixed64
                                             : kVarint,
                          [&](uint64_t bits) {
                            if (found < count) std::memcpy(to + found * size, &bits, size);
                            ++found;
                          });
  }
  if (found != count) invalid(type, record.description.shape(), " needs ", count, " elements, but it has ", found);
}

void read_elements(const TensorRecord& record, const ModelFiles& files, Heap& heap, void* to) {
  const DType type = record.description.type;
  const int64_t count = stored_count(record.description);
  const int64_t bytes = count * stored_size(type);
  if (!record.external && record.raw_data.begin < 0)
    return read_listed_elements(record, files, heap, count, static_cast<std::byte*>(to));
  const Stretch stretch = locate_bytes(record, files, bytes);
  stretch.source->read(stretch.offset, to, bytes);
}

template <class Body>
void naming_tensor(const TensorRecord& record, const Body& body) {
  try {
    body();
  } catch (Error& error) {
    error.add_place(text("tensor ", Quoted{record.description.name}));
    throw;
  }
}

}  // namespace

ConstantPtr TensorRecord::read(Heap& heap) const {
  const DType type = description.type;
  naming_tensor(*this, [&] {
    if (sparse) unsupported("sparse tensors are not supported");
    if (type == DType::kUnknown) invalid("it has no element type");
    if (stored_size(type) == 0) unsupported("the element type ", type, " is not supported");
    const int64_t count = description.shape().checked_count();
    if (count < 0) invalid("it has a dimension of -1");
    if (external || raw_data.begin >= 0) {
      locate_bytes(*this, *files, stored_count(description) * stored_size(type));
    } else if (stored_count(description) > message.size()) {
      invalid(type, description.shape(), " needs ", count, " elements, but its record has only ", message.size(),
              " bytes");
    }
  });
  return stored_constant(heap, type, description.shape(), [this, &heap](void* to) {
    naming_tensor(*this, [&] { read_elements(*this, *files, heap, to); });
  });
}

}  // namespace inlay::onnx
