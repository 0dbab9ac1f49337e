#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>

#include "arrays/zip.h"
#include "support/bytes.h"
#include "support/crc.h"
#include "support/failure.h"
#include "support/text.h"

namespace inlay::cli {
namespace {

constexpr std::size_t kEndSize = 22;
constexpr std::size_t kLocatorSize = 20;
constexpr std::uint64_t kBestDeflateRatio = 1032;

[[noreturn]] void fail_damaged(const std::string& cause) { throw Failure(cause + "; copy or save the file again"); }

// A cursor just after the signature of the record at `offset`.
ByteCursor open_record(std::string_view file, std::uint64_t offset, std::string_view signature) {
  ByteCursor cursor(file, ByteOrder::kLittle, offset);
  if (cursor.take(signature.size()) != signature) {
    fail_damaged("the zip record at byte " + std::to_string(offset) + " is damaged");
  }
  return cursor;
}

struct Directory {
  std::uint64_t member_count;
  std::uint64_t offset;
};

Directory find_directory(std::string_view file) {
  const std::size_t end =
      file.size() < kEndSize ? std::string_view::npos : file.rfind(zip::kEnd, file.size() - kEndSize);
  if (end == std::string_view::npos) fail_damaged("the zip directory is missing, so the file was cut short");

  if (end >= kLocatorSize && file.substr(end - kLocatorSize).starts_with(zip::kEnd64Locator)) {
    ByteCursor locator = open_record(file, end - kLocatorSize, zip::kEnd64Locator);
    locator.skip(4);  // disk
    ByteCursor record = open_record(file, locator.u64(), zip::kEnd64);
    record.skip(28);  // record size, versions, disks, members on this disk
    const std::uint64_t member_count = record.u64();
    record.skip(8);  // directory size
    return {member_count, record.u64()};
  }
  ByteCursor record = open_record(file, end, zip::kEnd);
  record.skip(6);  // disks, members on this disk
  const std::uint64_t member_count = record.u16();
  record.skip(4);  // directory size
  return {member_count, record.u32()};
}

void read_zip64_sizes(std::string_view extra_fields, ZipMember& member) {
  for (ByteCursor fields(extra_fields, ByteOrder::kLittle); fields.rest().size() >= 4;) {
    const std::uint16_t kind = fields.u16();
    ByteCursor field(fields.take(fields.u16()), ByteOrder::kLittle);
    if (kind != zip::kZip64Extra) continue;
    for (std::uint64_t* number : {&member.size, &member.packed_size, &member.offset}) {
      if (*number == zip::kSeeZip64) *number = field.u64();
    }
  }
}

// Reads the entry at `offset`, and moves that to the next one.
ZipMember read_entry(std::string_view file, std::uint64_t& offset) {
  ByteCursor entry = open_record(file, offset, zip::kDirectoryEntry);
  ZipMember member;
  entry.skip(4);  // versions
  member.flags = entry.u16();
  member.method = entry.u16();
  entry.skip(4);  // time
  member.crc = entry.u32();
  member.packed_size = entry.u32();
  member.size = entry.u32();
  const std::uint16_t name_size = entry.u16();
  const std::uint16_t extra_size = entry.u16();
  const std::uint16_t comment_size = entry.u16();
  entry.skip(8);  // disk, attributes
  member.offset = entry.u32();
  member.name = entry.take(name_size);
  read_zip64_sizes(entry.take(extra_size), member);
  entry.skip(comment_size);
  offset = file.size() - entry.rest().size();
  return member;
}

// The local header's own sizes are of no use: NumPy leaves 0xFFFFFFFF there, and a streaming writer zeros.
std::string_view packed_bytes(std::string_view file, const ZipMember& member) {
  ByteCursor header = open_record(file, member.offset, zip::kLocalHeader);
  header.skip(22);
  const std::uint64_t name_size = header.u16();
  header.skip(name_size + header.u16());
  return header.take(member.packed_size);
}

void inflate_into(std::string_view packed, std::uint64_t size, std::string& buffer) {
  if (size / kBestDeflateRatio > packed.size()) {
    fail_damaged(counted(packed.size(), "compressed byte") + " cannot hold the " + std::to_string(size) + " claimed");
  }
  if (size > buffer.max_size()) throw std::bad_alloc();
  buffer.resize(static_cast<std::size_t>(size));

  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
  const Bytef* const in_end = stream.next_in + packed.size();
  const Bytef* const out_end = stream.next_out + buffer.size();

  constexpr std::ptrdiff_t kLargestPiece = 1 << 30;  // zlib counts in 32 bits
  int status = Z_OK;
  while (status == Z_OK) {
    stream.avail_in = static_cast<uInt>(std::min(in_end - stream.next_in, kLargestPiece));
    stream.avail_out = static_cast<uInt>(std::min(out_end - stream.next_out, kLargestPiece));
    status = inflate(&stream, Z_NO_FLUSH);
  }
  if (status != Z_STREAM_END || stream.next_out != out_end) fail_damaged("the compressed data is damaged");
}

}  // namespace

bool is_zip(std::string_view file) { return file.starts_with(zip::kLocalHeader) || file.starts_with(zip::kEnd); }

std::vector<ZipMember> list_zip(std::string_view file) {
  const Directory directory = find_directory(file);
  std::vector<ZipMember> members;
  for (std::uint64_t offset = directory.offset; members.size() < directory.member_count;) {
    members.push_back(read_entry(file, offset));
  }
  return members;
}

std::string_view extract_zip_member(std::string_view file, const ZipMember& member, std::string& buffer) {
  if ((member.flags & zip::kEncryptedFlag) != 0) throw Failure("it is encrypted; save it with numpy.savez");
  std::string_view bytes = packed_bytes(file, member);
  if (member.method == zip::kDeflated) {
    inflate_into(bytes, member.size, buffer);
    bytes = buffer;
  } else if (member.method != zip::kStored) {
    throw Failure("zip compression method " + std::to_string(member.method) +
                  " is not supported; save it with numpy.savez or numpy.savez_compressed");
  }
  if (bytes.size() != member.size || (crc_of(bytes) != member.crc && kChecksumsCount))
    fail_damaged("the data does not match its checksum");
  return bytes;
}

}  // namespace inlay::cli
