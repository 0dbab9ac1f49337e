// Reads a binary that may lie. Whatever points outside it is an error, and so is more text than its size explains.
#pragma once

#include <unordered_map>

#include "base/bytes.h"
#include "base/error.h"
#include "doctor/binary.h"

namespace inlay::doctor {

class Image {
 public:
  explicit Image(SharedBytes file);

  uint64_t size() const { return size_; }
  uint16_t u16(uint64_t offset) { return static_cast<uint16_t>(number(offset, 2)); }
  uint32_t u32(uint64_t offset) { return static_cast<uint32_t>(number(offset, 4)); }
  // Little-endian.
  uint64_t number(uint64_t offset, int bytes);
  // Up to a zero byte.
  std::string string(uint64_t offset);

  // Notes that a range of the file is loaded at an address.
  void map(uint64_t address, uint64_t offset, uint64_t bytes);
  uint64_t offset_of(uint64_t address) const;

  // Each step of a walk over a table pays, so that tables which share their entries cannot take for ever.
  void spend(uint64_t bytes = 32);

 private:
  struct Mapping {
    uint64_t address;
    uint64_t offset;
    uint64_t bytes;
  };

  // The bytes from an offset to the end of its page.
  std::string_view page_from(uint64_t offset);

  SharedBytes file_;
  uint64_t size_;
  uint64_t budget_;
  std::unordered_map<uint64_t, std::string> pages_;
  std::vector<Mapping> mappings_;
};

[[noreturn]] void refuse_damaged(std::string_view why);

Binary read_elf(Image& image);
Binary read_pe(Image& image);

}  // namespace inlay::doctor
