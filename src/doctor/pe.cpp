// Reads a PE file's imports, delayed imports, exports and version.
#include "doctor/image.h"

namespace inlay::doctor {
namespace {

enum Directory : uint32_t { kExports = 0, kImports = 1, kResources = 2, kDelayedImports = 13 };

class PeReader {
 public:
  explicit PeReader(Image& image) : image_(image), header_(image.u32(0x3C)) {}

  Binary read() {
    constexpr uint16_t kIsDll = 0x2000;
    if (image_.u32(header_) != 0x4550) invalid("it is a DOS or 16-bit program, or is damaged: it has no PE header");
    binary_.format = BinaryFormat::kPe;
    binary_.machine = image_.u16(header_ + 4);
    binary_.is_program = (image_.u16(header_ + 22) & kIsDll) == 0;
    binary_.is_64_bit = image_.u16(header_ + 24) == 0x20B;
    read_sections();
    read_imports();
    read_delayed_imports();
    read_exports();
    try {
      read_version();
    } catch (const Error&) {  // the loader would not mind
    }
    return std::move(binary_);
  }

 private:
  // An address, or with `field` 4 a size.
  uint32_t directory(Directory which, int field = 0) {
    const uint64_t count = header_ + 24 + (binary_.is_64_bit ? 108 : 92);
    return which < image_.u32(count) ? image_.u32(count + 4 + 8 * which + field) : 0;
  }
  uint32_t u32(uint64_t address) { return image_.u32(image_.offset_of(address)); }
  std::string string(uint64_t address) { return image_.string(image_.offset_of(address)); }

  void read_sections() {
    const uint64_t first = header_ + 24 + image_.u16(header_ + 20);
    for (uint64_t i = 0, count = image_.u16(header_ + 6); i < count; ++i) {
      const uint64_t at = first + 40 * i;
      const uint32_t stored = image_.u32(at + 16);
      const uint32_t used = image_.u32(at + 8);
      // Some linkers leave out the last section's padding.
      image_.map(image_.u32(at + 12), image_.u32(at + 20), used != 0 && used < stored ? used : stored);
    }
    image_.map(0, 0, first);
  }

  void read_need(uint64_t name, uint64_t thunks, bool is_delayed, uint64_t base) {
    const int word = binary_.is_64_bit ? 8 : 4;
    Need& need = binary_.needs.emplace_back(Need{string(name - base), is_delayed});
    image_.spend(128);
    for (uint64_t at = image_.offset_of(thunks - base); image_.number(at, word) != 0; at += word) {
      const uint64_t thunk = image_.number(at, word);
      image_.spend();
      need.symbols.push_back({thunk >> (8 * word - 1) != 0 ? text("#", thunk & 0xFFFF) : string(thunk - base + 2), {}});
    }
  }

  void read_imports() {
    // Borland's linkers leave out the table of names, which the table of addresses doubles as.
    for (uint64_t at = directory(kImports); at != 0 && u32(at + 12) != 0 && u32(at + 16) != 0; at += 20)
      read_need(u32(at + 12), u32(at) != 0 ? u32(at) : u32(at + 16), false, 0);
  }

  void read_delayed_imports() {
    for (uint64_t at = directory(kDelayedImports); at != 0 && u32(at + 4) != 0; at += 32) {
      const bool is_absolute = (u32(at) & 1) == 0 && !binary_.is_64_bit;  // as Visual C++ 6 wrote them
      read_need(u32(at + 4), u32(at + 16), true, is_absolute ? image_.u32(header_ + 52) : 0);
    }
  }

  void read_exports() {
    const uint64_t at = directory(kExports);
    if (at == 0) return;
    const auto add = [&](std::string name, uint64_t index) {
      image_.spend();
      const uint32_t address = u32(u32(at + 28) + 4 * index);
      const bool is_forwarded = address - at < directory(kExports, 4);
      if (address != 0) binary_.exports.push_back({std::move(name), {}, is_forwarded ? string(address) : ""});
    };
    for (uint64_t i = 0, count = u32(at + 20); i < count; ++i) add(text("#", u32(at + 16) + i), i);
    for (uint64_t i = 0, count = u32(at + 24); i < count; ++i)
      add(string(u32(u32(at + 32) + 4 * i)), image_.u16(image_.offset_of(u32(at + 36) + 2 * i)));
  }

  void read_version() {
    constexpr uint32_t kVersionType = 16;
    constexpr uint32_t kOffset = 0x7FFFFFFF;
    if (directory(kResources) == 0) return;
    const uint64_t root = image_.offset_of(directory(kResources));
    for (uint64_t i = 0, count = image_.u16(root + 12) + image_.u16(root + 14); i < count; ++i) {
      if (image_.u32(root + 16 + 8 * i) != kVersionType) continue;
      // The first name, and of that the first language.
      uint64_t at = root + (image_.u32(root + 20 + 8 * i) & kOffset);
      for (int level = 0; level < 2; ++level) at = root + (image_.u32(at + 20) & kOffset);
      const uint64_t fixed = image_.offset_of(image_.u32(at)) + 40;
      if (image_.u32(fixed) != 0xFEEF04BD) return;
      binary_.stamp = text("version ", image_.u16(fixed + 10), ".", image_.u16(fixed + 8), ".", image_.u16(fixed + 14));
      return;
    }
  }

  Image& image_;
  uint64_t header_;
  Binary binary_;
};

}  // namespace

Binary read_pe(Image& image) { return PeReader(image).read(); }

}  // namespace inlay::doctor
