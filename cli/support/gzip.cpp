#include "support/gzip.h"

#include <zlib.h>

#include <algorithm>
#include <memory>

#include "support/failure.h"
#include "support/text.h"

namespace inlay::cli {

void check_expansion(std::uint64_t packed_size, std::uint64_t size, std::uint64_t memory_limit) {
  // Arrays of zeros compress a thousandfold, so a high ratio alone is no sign of a bomb.
  constexpr std::uint64_t kHarmlessSize = std::uint64_t{256} << 20;
  constexpr std::uint64_t kHarmlessRatio = 100;
  if (memory_limit != 0 && size > memory_limit)
    throw Failure("its arrays take " + byte_count_text(size) + ", which is more than --memory-limit");
  if (memory_limit == 0 && size > kHarmlessSize && size / kHarmlessRatio > packed_size) {
    throw Failure("its " + byte_count_text(packed_size) + " would expand to " + byte_count_text(size) +
                  "; if that is right, allow it with --memory-limit");
  }
}

std::string gunzip(std::string_view file, std::uint64_t memory_limit) {
  constexpr int kWithGzipHeader = 16;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + kWithGzipHeader) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);

  std::string result;
  std::string piece(std::size_t{1} << 16, '\0');
  for (std::string_view rest = file;;) {
    const std::size_t offered = std::min<std::size_t>(rest.size(), 1 << 30);  // zlib counts in 32 bits
    stream.next_in = reinterpret_cast<const Bytef*>(rest.data());
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = static_cast<uInt>(piece.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      throw Failure("the gzip data is cut short or damaged; copy or save it again");
    rest.remove_prefix(offered - stream.avail_in);
    check_expansion(file.size(), result.size() + piece.size() - stream.avail_out, memory_limit);
    result.append(piece, 0, piece.size() - stream.avail_out);
    if (status != Z_STREAM_END) continue;
    if (!is_gzip(rest)) return result;
    inflateReset(&stream);  // parallel compressors join several members
  }
}

}  // namespace inlay::cli
