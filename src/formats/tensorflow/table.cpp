// The layout is LevelDB's: blocks of entries, an index block that lists those, and a footer that points to the index.
#include "formats/tensorflow/table.h"

#include <array>
#include <cstring>

#include "base/error.h"
#include "base/fuzzing.h"
#include "formats/foreign.h"

namespace inlay::tensorflow {
namespace {

constexpr int64_t kFooterBytes = 48;
constexpr int64_t kTrailerBytes = 5;  // after each block: how it is compressed, and its checksum
constexpr int64_t kLongestKey = 16 << 10;

// Row n gives the CRC of a byte that n zeros follow, so that 16 bytes are looked up independently of each other.
constexpr auto kCrcRows = [] {
  std::array<std::array<uint32_t, 256>, 16> rows{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& row : rows) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ ((crc & 1U) != 0 ? 0x82F63B78U : 0U);
      row[byte] = crc;
    }
  }
  return rows;
}();

template <class... Parts>
[[noreturn]] void damaged(const Parts&... parts) {
  invalid("the file is damaged: ", parts..., ". Download or copy it again");
}

// Reads from the front of some bytes, and never past their end.
class Cursor {
 public:
  Cursor(const void* data, int64_t size) : next_(static_cast<const char*>(data)), left_(size) {}

  int64_t left() const { return left_; }

  const char* take(int64_t bytes) {
    if (bytes > left_) damaged("a record runs past the end of its block");
    left_ -= bytes;
    return std::exchange(next_, next_ + bytes);
  }

  int64_t fixed(int64_t bytes) {
    int64_t number = 0;
    copy_bytes(&number, take(bytes), bytes);
    return number;
  }

  int64_t varint() {
    int64_t number = 0;
    for (int shift = 0; shift < 56; shift += 7) {
      const int64_t byte = fixed(1);
      number |= (byte & 0x7F) << shift;
      if (byte < 0x80) return number;
    }
    damaged("a size is absurd");
  }

  // A block's offset and size.
  protobuf::Range handle() {
    const int64_t offset = varint();
    return {offset, offset + varint()};
  }

 private:
  const char* next_;
  int64_t left_;
};

struct Block {
  Buffer bytes;
  int64_t size = 0;
};

// Snappy: the length, then literals and copies of earlier output. A tag's two low bits say which.
Block decompress(Cursor in, Heap& heap) {
  constexpr int64_t kBestRatio = 22;  // three bytes copy 64
  const int64_t size = in.varint();
  if (size > in.left() * kBestRatio) damaged("a compressed block claims ", size, " bytes");
  Block block{Buffer(heap, size), size};
  char* out = block.bytes.as<char>();
  int64_t done = 0;
  while (in.left() > 0) {
    const int64_t tag = in.fixed(1);
    const int64_t kind = tag & 3;
    int64_t length = (tag >> 2) + 1;
    int64_t distance = 0;
    if (kind == 0 && length > 60) length = in.fixed(length - 60) + 1;
    if (kind == 1) length = (tag >> 2 & 7) + 4;
    if (kind != 0) distance = kind == 1 ? (tag >> 5) << 8 | in.fixed(1) : in.fixed(kind == 2 ? 2 : 4);
    if (length > size - done || distance > done || (kind != 0 && distance == 0))
      damaged("a compressed block reaches outside itself");
    if (kind == 0) copy_bytes(out + done, in.take(length), length);
    // A copy may read what it has just written.
    for (int64_t i = done; kind != 0 && i < done + length; ++i) out[i] = out[i - distance];
    done += length;
  }
  if (done != size) damaged("a compressed block ends early");
  return block;
}

Block read_block(const ByteSource& file, protobuf::Range place, Heap& heap) {
  if (place.end + kTrailerBytes > file.size()) damaged("the block at byte ", place.begin, " runs past its end");
  Block block{Buffer(heap, place.size() + kTrailerBytes), place.size()};
  file.read(place.begin, block.bytes.data(), block.size + kTrailerBytes);
  Cursor trailer(block.bytes.data() + block.size, kTrailerBytes);
  const int64_t compression = trailer.fixed(1);
  if (trailer.fixed(4) != masked(extend_crc(0, block.bytes.data(), block.size + 1)) && kChecksumsCount)
    damaged("the block at byte ", place.begin, " does not match its checksum");
  if (compression == 1) return decompress({block.bytes.data(), block.size}, heap);
  if (compression != 0) unsupported("its compression, of type ", compression, ", is not supported");
  return block;
}

// A key is stored as how much it shares with the one before, and the rest. A block ends with a list of offsets for
// binary search, and their count.
template <class Visit>
void for_each_entry(const Block& block, const Visit& visit) {
  if (block.size < 4) damaged("a block is too short");
  const int64_t size = block.size - 4 * (Cursor(block.bytes.data() + block.size - 4, 4).fixed(4) + 1);
  if (size < 0) damaged("a block is too short");
  std::string key;
  for (Cursor in(block.bytes.data(), size); in.left() > 0;) {
    const int64_t shared = in.varint();
    const int64_t own = in.varint();
    const int64_t value_size = in.varint();
    if (shared > std::ssize(key)) damaged("a name shares more than the one before it has");
    if (shared + own > kLongestKey) unsupported("a name is longer than the limit of ", kLongestKey, " bytes");
    key.resize(static_cast<size_t>(shared));
    key.append(in.take(own), static_cast<size_t>(own));
    in.take(value_size);
    visit(key, protobuf::Range{size - in.left() - value_size, size - in.left()});
  }
}

}  // namespace

uint32_t extend_crc(uint32_t crc, const void* data, int64_t size) {
  const auto* next = static_cast<const uint8_t*>(data);
  const auto of_word = [](uint32_t word, size_t row) {
    return (kCrcRows[row + 3][word & 0xFF] ^ kCrcRows[row + 2][word >> 8 & 0xFF]) ^
           (kCrcRows[row + 1][word >> 16 & 0xFF] ^ kCrcRows[row][word >> 24]);
  };
  crc = ~crc;
  for (uint32_t words[4]; size >= 16; size -= 16, next += 16) {
    std::memcpy(words, next, sizeof words);
    crc = of_word(words[3], 0) ^ of_word(words[2], 4) ^ of_word(words[1], 8) ^ of_word(words[0] ^ crc, 12);
  }
  for (; size > 0; --size) crc = crc >> 8 ^ kCrcRows[0][(crc ^ *next++) & 0xFF];
  return ~crc;
}

void read_table(const ByteSource& file, Heap& heap,
                const std::function<void(const std::string& key, protobuf::Fields value)>& visit) {
  if (file.size() < kFooterBytes || !is_checkpoint_table(file))
    invalid("it is truncated, or is not a checkpoint's index. Download or copy it again");
  char footer[kFooterBytes];
  file.read(file.size() - kFooterBytes, footer, kFooterBytes);
  Cursor handles(footer, kFooterBytes);
  handles.handle();  // of a block that TensorFlow leaves empty
  const Block index = read_block(file, handles.handle(), heap);
  int64_t reached = 0;
  for_each_entry(index, [&](const std::string&, protobuf::Range handle) {
    const protobuf::Range place = Cursor(index.bytes.data() + handle.begin, handle.size()).handle();
    if (place.begin < std::exchange(reached, place.end)) damaged("its blocks overlap");
    const Block block = read_block(file, place, heap);
    const SharedBytes bytes = borrow_bytes(block.bytes.data(), block.size);
    protobuf::Stream stream(*bytes, heap);
    for_each_entry(block, [&](const std::string& key, protobuf::Range value) { visit(key, {stream, value}); });
  });
}

}  // namespace inlay::tensorflow
