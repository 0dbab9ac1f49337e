// Reads an ELF file as ld.so does: through its program headers, since sections may have been stripped.
#include <algorithm>
#include <map>

#include "doctor/image.h"

namespace inlay::doctor {
namespace {

enum Tag : uint64_t {
  kNeeded = 1,
  kPltRelocationBytes = 2,
  kHash = 4,
  kStrings = 5,
  kSymbols = 6,
  kRela = 7,
  kRelaBytes = 8,
  kSoname = 14,
  kRpath = 15,
  kRel = 17,
  kRelBytes = 18,
  kPltRelocationKind = 20,
  kPltRelocations = 23,
  kRunpath = 29,
  kGnuHash = 0x6FFFFEF5,
  kVersionIndices = 0x6FFFFFF0,
  kFlags1 = 0x6FFFFFFB,
  kVersionsDefined = 0x6FFFFFFC,
  kVersionsNeeded = 0x6FFFFFFE,
};

class ElfReader {
 public:
  explicit ElfReader(Image& image) : image_(image), is_wide_(image.number(4, 1) == 2), word_(is_wide_ ? 8 : 4) {}

  Binary read() {
    if (image_.number(5, 1) != 1) unsupported("it is for a big-endian processor");
    const uint16_t type = image_.u16(16);
    if (type != 2 && type != 3) invalid("it is an object file or a core dump, not a program or a library");
    binary_.machine = image_.u16(18);
    binary_.is_64_bit = is_wide_;
    if (const uint64_t dynamic = read_segments()) read_dynamic(dynamic);
    constexpr uint64_t kNoDefaultFolders = 0x800;
    constexpr uint64_t kPositionIndependentProgram = 0x8000000;
    binary_.shuns_default_folders = (tags_[kFlags1] & kNoDefaultFolders) != 0;
    binary_.is_program = type == 2 || (tags_[kFlags1] & kPositionIndependentProgram) != 0 ||
                         (!binary_.interpreter.empty() && binary_.soname.empty());
    try {
      read_comment();
    } catch (const Error&) {  // the loader would not mind
    }
    return std::move(binary_);
  }

 private:
  uint64_t word(uint64_t offset) { return image_.number(offset, word_); }
  uint64_t table(Tag tag) { return image_.offset_of(tags_[tag]); }
  std::string string(uint64_t index) { return image_.string(strings_ + index); }

  // Gives the offset of the dynamic table, or 0.
  uint64_t read_segments() {
    uint64_t dynamic = 0;
    for (uint64_t i = 0, count = image_.u16(is_wide_ ? 56 : 44); i < count; ++i) {
      const uint64_t at = word(is_wide_ ? 32 : 28) + i * (is_wide_ ? 56 : 32);
      const uint64_t offset = word(at + word_);
      const uint64_t bytes = word(at + 4 * word_);
      const uint32_t type = bytes > 0 ? image_.u32(at) : 0;
      if (type == 1) image_.map(word(at + 2 * word_), offset, bytes);
      if (type == 2) dynamic = offset;
      if (type == 3) binary_.interpreter = image_.string(offset);
    }
    return dynamic;
  }

  void read_dynamic(uint64_t at) {
    std::vector<uint64_t> needed;
    for (; word(at) != 0; at += 2 * word_) {
      image_.spend(64);
      tags_[word(at)] = word(at + word_);
      if (word(at) == kNeeded) needed.push_back(word(at + word_));
    }
    if (!tags_.contains(kStrings)) return;
    strings_ = table(kStrings);
    for (const uint64_t name : needed) binary_.needs.push_back({string(name)});
    if (tags_.contains(kSoname)) binary_.soname = string(tags_[kSoname]);
    if (tags_.contains(kRunpath)) binary_.runpath = string(tags_[kRunpath]);
    if (tags_.contains(kRpath) && !binary_.runpath) binary_.rpath = string(tags_[kRpath]);
    if (tags_.contains(kVersionsDefined)) read_defined_versions();
    if (tags_.contains(kVersionsNeeded)) read_needed_versions();
    if (tags_.contains(kSymbols)) read_symbols();
  }

  // Calls visit(offset) for each record of a list in which each holds the distance to the next.
  template <class Visit>
  void walk(uint64_t at, int link, const Visit& visit) {
    for (uint32_t step = 1; step != 0; at += step) {
      image_.spend();
      visit(at);
      step = image_.u32(at + link);
    }
  }

  void read_defined_versions() {
    walk(table(kVersionsDefined), 16, [&](uint64_t at) {
      binary_.versions.push_back(string(image_.u32(at + image_.u32(at + 12))));
      // The first only names the file.
      if ((image_.u16(at + 2) & 1) == 0) version_names_[image_.u16(at + 4)] = binary_.versions.back();
    });
  }

  void read_needed_versions() {
    constexpr uint16_t kWeak = 2;
    std::map<std::string, Need*> by_name;
    for (Need& need : binary_.needs) by_name.emplace(need.name, &need);
    walk(table(kVersionsNeeded), 12, [&](uint64_t file) {
      Need* need = by_name[string(image_.u32(file + 4))];
      walk(file + image_.u32(file + 8), 12, [&](uint64_t at) {
        const std::string& name = version_names_[image_.u16(at + 6)] = string(image_.u32(at + 8));
        if (need != nullptr && (image_.u16(at + 4) & kWeak) == 0) need->versions.push_back(name);
      });
    });
  }

  // No header gives it. GNU's hash table leaves out undefined symbols, which only the relocations name.
  uint64_t symbol_count() {
    if (tags_.contains(kHash)) return image_.u32(table(kHash) + 4);
    uint64_t count = 0;
    if (tags_.contains(kGnuHash)) {
      const uint64_t at = table(kGnuHash);
      const uint64_t first_hashed = image_.u32(at + 4);
      const uint64_t buckets = at + 16 + uint64_t{image_.u32(at + 8)} * word_;
      const uint64_t chains = buckets + uint64_t{image_.u32(at)} * 4;
      for (uint64_t bucket = buckets; bucket < chains; bucket += 4)
        count = std::max<uint64_t>(count, image_.u32(bucket));
      if (count >= first_hashed) {
        while ((image_.u32(chains + (count++ - first_hashed) * 4) & 1) == 0) {
        }
        return count;
      }
    }
    const auto scan = [&](Tag start, Tag bytes, bool has_addends) {
      for (uint64_t done = 0; tags_[start] != 0 && done < tags_[bytes]; done += (has_addends ? 3 : 2) * word_)
        count = std::max(count, (word(table(start) + done + word_) >> (is_wide_ ? 32 : 8)) + 1);
    };
    scan(kRela, kRelaBytes, true);
    scan(kRel, kRelBytes, false);
    scan(kPltRelocations, kPltRelocationBytes, tags_[kPltRelocationKind] == kRela);
    return count;
  }

  void read_symbols() {
    const uint64_t symbols = table(kSymbols);
    const uint64_t indices = tags_.contains(kVersionIndices) ? table(kVersionIndices) : 0;
    for (uint64_t i = 1, count = symbol_count(); i < count; ++i) {
      const uint64_t at = symbols + i * (is_wide_ ? 24 : 16);
      const uint64_t binding = image_.number(at + (is_wide_ ? 4 : 12), 1) >> 4;
      const bool is_defined = image_.u16(at + (is_wide_ ? 6 : 14)) != 0;
      if (binding == 0 || (!is_defined && binding == 2)) continue;  // local, or weak
      const uint16_t index = indices != 0 ? image_.u16(indices + 2 * i) : 0;
      const std::string& version = version_names_[index & 0x7FFF];
      image_.spend(32 + version.size());
      (is_defined ? binary_.exports : binary_.undefined)
          .push_back({string(image_.u32(at)), version, {}, index < 0x8000});
    }
  }

  void read_comment() {
    const uint64_t size = is_wide_ ? 64 : 40;
    const uint64_t sections = word(is_wide_ ? 40 : 32);
    const uint64_t names = word(sections + image_.u16(is_wide_ ? 62 : 50) * size + 8 + 2 * word_);
    for (uint64_t i = 0, count = image_.u16(is_wide_ ? 60 : 48); i < count; ++i) {
      const uint64_t at = sections + i * size;
      if (image_.string(names + image_.u32(at)) != ".comment") continue;
      for (uint64_t done = 0; done < std::min<uint64_t>(word(at + 8 + 3 * word_), 1024);) {
        const std::string line = image_.string(word(at + 8 + 2 * word_) + done);
        if (line.starts_with("Intel") || binary_.stamp.empty()) binary_.stamp = line;
        done += line.size() + 1;
      }
      return;
    }
  }

  Image& image_;
  bool is_wide_;
  int word_;
  Binary binary_;
  std::map<uint64_t, uint64_t> tags_;
  uint64_t strings_ = 0;
  std::map<uint16_t, std::string> version_names_;
};

}  // namespace

Binary read_elf(Image& image) { return ElfReader(image).read(); }

}  // namespace inlay::doctor
