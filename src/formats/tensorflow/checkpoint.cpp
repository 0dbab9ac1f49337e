// The field numbers are those of tensor_bundle.proto and tensor_slice.proto.
#include "formats/tensorflow/checkpoint.h"

#include <charconv>

#include "base/fuzzing.h"
#include "formats/foreign.h"
#include "formats/tensorflow/table.h"
#include "formats/tensorflow/tensors.h"

namespace inlay::tensorflow {

// A box within a variable, and the entry that holds exactly that box.
struct Checkpoint::Part {
  Shape start;
  Shape size;
  const Entry* entry = nullptr;

  Part(const Slice& slice, const Shape& whole) {
    if (std::ssize(slice) != whole.rank()) invalid("a slice with ", slice.size(), " axes does not fit ", whole);
    for (const Extent& extent : slice) {
      const int64_t dim = whole[start.rank()];
      const int64_t length = extent.length == -1 ? dim : extent.length;
      if (extent.start < 0 || length < 0 || length > dim || extent.start > dim - length)
        invalid("a slice reaches outside ", whole);
      start.push_back(extent.start);
      size.push_back(length);
    }
  }

  Part shared_with(const Part& other) const {
    Part shared = *this;
    for (int axis = 0; axis < size.rank(); ++axis) {
      shared.start[axis] = std::max(start[axis], other.start[axis]);
      const int64_t end = std::min(start[axis] + size[axis], other.start[axis] + other.size[axis]);
      shared.size[axis] = std::max<int64_t>(end - shared.start[axis], 0);
    }
    return shared;
  }

  // Where, among this box's elements, a row of an inner box starts.
  int64_t offset_of(const Part& inner, int64_t row) const {
    const int last = size.rank() - 1;
    int64_t offset = inner.start[last] - start[last];
    for (int axis = last - 1; axis >= 0; row /= inner.size[axis--])
      offset += (inner.start[axis] + row % inner.size[axis] - start[axis]) * size.count(axis + 1, last + 1);
    return offset;
  }
};

namespace {

using protobuf::Fields;
using Slice = Checkpoint::Slice;

constexpr int64_t kMostShards = 99999;
constexpr int64_t kMostOpenShards = 16;

void parse_slice(Fields field, Slice& slice) {
  while (field.next()) {
    if (field.number() != 1) continue;
    Checkpoint::Extent& extent = field.append(slice);
    for (Fields bound = field.message(); bound.next();) {
      if (bound.number() == 1) extent.start = bound.integer();
      if (bound.number() == 2) extent.length = bound.integer();
    }
  }
}

void parse_entry(Fields field, Checkpoint::Entry& entry) {
  while (field.next()) {
    switch (field.number()) {
      case 1: entry.type = static_cast<DataType>(field.integer()); break;
      case 2: parse_shape(field.message(), entry.shape); break;
      case 3: entry.shard = field.integer(); break;
      case 4: entry.offset = checked_size(field.integer()); break;
      case 5: entry.size = checked_size(field.integer()); break;
      case 6:
        field.for_each_number(Fields::Wire::kFixed32,
                              [&](uint64_t bits) { entry.checksum = static_cast<uint32_t>(bits); });
        break;
      case 7: parse_slice(field.message(), field.append(entry.slices)); break;
      default: break;
    }
  }
}

// Gives the number of shards.
int64_t parse_header(Fields field) {
  int64_t shards = 0;
  while (field.next()) {
    if (field.number() == 1 && field.is_delimited()) {
      unsupported(
          "this is a checkpoint in TensorFlow's first format, which is not supported. Restore it in TensorFlow and "
          "save it again");
    }
    if (field.number() == 1) shards = field.integer();
    if (field.number() == 2 && field.integer() != 0) unsupported("big-endian checkpoints are not supported");
  }
  return shards;
}

// In TensorFlow's "ordered code": as many leading one bits as there are bytes, all inverted for a negative number.
void append_signed(std::string& key, int64_t number) {
  int bytes = 1;
  while ((number < 0 ? ~number : number) >> (7 * bytes - 1) != 0) ++bytes;
  const uint64_t bits = static_cast<uint64_t>(number) ^ ((uint64_t{1} << bytes) - 1) << (7 * bytes);
  for (int i = bytes - 1; i >= 0; --i) key += static_cast<char>(bits >> (8 * i));
}

// The slice has been checked, so its numbers are sizes.
std::string key_of_slice(std::string_view variable, const Slice& slice) {
  std::string key(1, '\0');
  for (const char c : variable) {
    key += c;
    if (c == '\0' || c == '\xFF') key += static_cast<char>(~c);
  }
  key += {'\0', '\1'};
  if (!slice.empty()) key += '\1';
  key += static_cast<char>(slice.size());
  for (const Checkpoint::Extent& extent : slice) {
    append_signed(key, extent.start);
    append_signed(key, extent.length);
  }
  return key;
}

// "4 6 0,2:-" is the first two rows of a tensor of 4 x 6.
Slice parse_wanted_slice(std::string_view spec, const Shape& whole) {
  if (spec.empty()) return Slice(static_cast<size_t>(whole.rank()));
  std::string_view rest = spec;
  const auto skip = [&](char c) {
    const bool found = rest.starts_with(c);
    rest.remove_prefix(found ? 1 : 0);
    return found;
  };
  const auto require = [&](bool holds) {
    if (!holds) invalid("the graph asks for the slice ", Quoted{spec}, ", but the checkpoint's tensor is ", whole);
  };
  const auto number = [&] {
    int64_t value = 0;
    const auto [stop, problem] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    require(problem == std::errc());
    rest.remove_prefix(static_cast<size_t>(stop - rest.data()));
    return value;
  };
  for (const int64_t dim : whole) require(number() == dim && skip(' '));
  Slice slice;
  do {
    require(std::ssize(slice) < whole.rank());
    Checkpoint::Extent& extent = slice.emplace_back();
    if (skip('-')) continue;
    extent.start = number();
    require(skip(','));
    extent.length = number();
  } while (skip(':'));
  require(rest.empty());
  return slice;
}

std::string five_digits(int64_t number) { return text(100000 + number).substr(1); }

}  // namespace

Checkpoint::Checkpoint(Companions files, std::string prefix, Heap& heap)
    : files_(std::move(files)), prefix_(std::move(prefix)) {
  const std::string name = prefix_ + ".index";
  const SharedBytes index = files_.open(name);
  try {
    read_index(*index, heap);
  } catch (Error& error) {
    error.add_place(to_text(Quoted{name}));
    throw;
  }
  // Like the model's own file, these stay readable if they are moved. A missing one matters only if it is needed.
  open_shards_.resize(static_cast<size_t>(std::min(shard_count_, kMostOpenShards)));
  for (size_t shard = 0; shard < open_shards_.size(); ++shard) {
    try {
      open_shards_[shard] = files_.open(shard_name(static_cast<int64_t>(shard)));
    } catch (const Error& error) {
      if (error.status() == Status::kOutOfMemory) throw;
    }
  }
}

void Checkpoint::read_index(const ByteSource& index, Heap& heap) {
  if (const char* explanation = is_checkpoint_table(index) ? nullptr : explain_foreign_file(index))
    invalid(explanation);
  read_table(index, heap, [&](const std::string& key, Fields value) {
    if (key.empty()) {
      shard_count_ = parse_header(value);
      return;
    }
    heap.charge_bookkeeping(2 * sizeof(Entry) + key.size());
    parse_entry(value, entries_[key]);
  });
  if (shard_count_ < 1 || shard_count_ > kMostShards) invalid("the file is damaged: it has ", shard_count_, " shards");
}

bool Checkpoint::contains(std::string_view key) const { return entries_.contains(key); }

ConstantPtr Checkpoint::read(std::string_view key, std::string_view slice, Heap& heap) const {
  const auto found = entries_.find(key);
  if (found == entries_.end()) {
    invalid("the checkpoint ", Quoted{prefix_}, " holds no variable ", Quoted{key},
            ". Use the checkpoint that was saved with this graph");
  }
  const Entry& entry = found->second;
  const auto name_variable_in = [this, &name = found->first](Error& error) {
    error.add_place(text("variable ", Quoted{name}, " of the checkpoint ", Quoted{prefix_}));
  };
  try {
    check_tensor({.type = entry.type, .shape = entry.shape});
    const DType type = to_dtype(entry.type);
    const Part wanted(parse_wanted_slice(slice, entry.shape.shape()), entry.shape.shape());
    std::vector<Part> parts = parts_within(key, entry, wanted);
    heap.charge_bookkeeping(parts.size() * sizeof(Part));
    const int64_t width = element_size(type);
    const auto assemble = [this, &heap, wanted, width, parts = std::move(parts)](std::byte* to) {
      if (parts.size() == 1 && parts[0].size == wanted.size) return read_data(*parts[0].entry, to);
      zero_bytes(to, wanted.size.count() * width);  // slices that overlap would leave a gap
      for (const Part& part : parts) {
        const Buffer data(heap, part.entry->size);
        read_data(*part.entry, data.data());
        const Part shared = part.shared_with(wanted);
        const int64_t length = shared.size.from_end(1);
        for (int64_t row = 0, rows = shared.size.count() / length; row < rows; ++row) {
          copy_bytes(to + wanted.offset_of(shared, row) * width, data.data() + part.offset_of(shared, row) * width,
                     length * width);
        }
      }
    };
    return stored_constant(heap, type, wanted.size, [assemble, name_variable_in](void* to) {
      try {
        assemble(static_cast<std::byte*>(to));
      } catch (Error& error) {
        name_variable_in(error);
        throw;
      }
    });
  } catch (Error& error) {
    name_variable_in(error);
    throw;
  }
}

std::vector<Checkpoint::Part> Checkpoint::parts_within(std::string_view key, const Entry& entry,
                                                       const Part& wanted) const {
  const Shape whole = entry.shape.shape();
  std::vector<Part> parts;
  int64_t missing = wanted.size.count();
  const auto add = [&](const Slice& slice) {
    Part part(slice, whole);
    const int64_t shared = part.shared_with(wanted).size.count();
    if (shared == 0) return;
    missing -= shared;
    if (missing < 0) invalid("the index is damaged: slices overlap");
    const auto stored = entries_.find(entry.slices.empty() ? std::string(key) : key_of_slice(key, slice));
    if (stored == entries_.end()) invalid("the index is damaged: a slice is missing");
    part.entry = &stored->second;
    if (part.entry->size != part.size.count() * element_size(to_dtype(entry.type)))
      invalid("the index is damaged: it gives ", part.entry->size, " bytes to a tensor of ", part.size);
    if (part.entry->shard < 0 || part.entry->shard >= shard_count_)
      invalid("the index is damaged: it names shard ", part.entry->shard, " of ", shard_count_);
    parts.push_back(part);
  };
  if (entry.slices.empty()) add(Slice(static_cast<size_t>(whole.rank())));
  for (const Slice& slice : entry.slices) add(slice);
  if (missing != 0) invalid("only some of its slices were saved. Save the whole variable");
  return parts;
}

std::string Checkpoint::shard_name(int64_t shard) const {
  return text(prefix_, ".data-", five_digits(shard), "-of-", five_digits(shard_count_));
}

void Checkpoint::read_data(const Entry& entry, std::byte* to) const {
  constexpr int64_t kPieceBytes = 256 << 10;  // checked while it is still in the cache
  SharedBytes shard = entry.shard < std::ssize(open_shards_) ? open_shards_[entry.shard] : nullptr;
  if (!shard) shard = files_.open(shard_name(entry.shard));
  const auto refuse = [&](const std::string& fault) {
    if (is_lfs_pointer(*shard)) invalid(Quoted{shard_name(entry.shard)}, ": ", kLfsPointer);
    invalid(Quoted{shard_name(entry.shard)}, fault, ". Download or copy it again, together with its index");
  };
  if (entry.offset + entry.size > shard->size())
    refuse(text(" is truncated: it has ", shard->size(), " bytes, and needs at least ", entry.offset + entry.size));
  uint32_t crc = 0;
  for (int64_t done = 0; done < entry.size; done += kPieceBytes) {
    const int64_t bytes = std::min(kPieceBytes, entry.size - done);
    shard->read(entry.offset + done, to + done, bytes);
    crc = extend_crc(crc, to + done, bytes);
  }
  if (masked(crc) != entry.checksum && kChecksumsCount)
    refuse(text(" is damaged: the ", entry.size, " bytes at offset ", entry.offset, " do not match their checksum"));
}

}  // namespace inlay::tensorflow
