#include "base/library.h"

#include "base/error.h"
#include "base/file.h"

namespace inlay {
namespace {

// 0 beyond the end.
uint32_t number_at(const ByteSource& file, int64_t offset, int64_t bytes) {
  uint32_t number = 0;
  if (offset + bytes <= file.size()) file.read(offset, &number, bytes);
  return number;
}

// By ELF's or PE's number.
std::string_view processor_named(uint32_t machine) {
  switch (machine) {
    case 3:
    case 0x14C: return "32-bit x86";
    case 62:
    case 0x8664: return "64-bit x86";
    case 183:
    case 0xAA64: return "64-bit Arm";
    default: return "another processor";
  }
}

}  // namespace

std::string architecture_name(BinaryFormat format, uint32_t machine) {
  return text(processor_named(machine), format == BinaryFormat::kElf ? " Linux" : " Windows");
}

std::string own_architecture() { return architecture_name(kOwnBinaryFormat, sizeof(void*) == 8 ? 62 : 3); }

// The loaders' own errors for these cases mislead: glibc, for one, says that there is no such file.
void check_loadable(const std::string& path) {
  const SharedBytes file = open_file(path);
  const int64_t pe_header = number_at(*file, 0x3C, 4);
  const bool is_elf = number_at(*file, 0, 4) == 0x464C457F;
  const bool is_pe = number_at(*file, 0, 2) == 0x5A4D && number_at(*file, pe_header, 4) == 0x4550;
  if (!is_elf && !is_pe) fail(Status::kFile, "it is not a shared library. Name a .so or .dll file");
  const std::string its = architecture_name(is_elf ? BinaryFormat::kElf : BinaryFormat::kPe,
                                            number_at(*file, is_elf ? 18 : pe_header + 4, 2));
  const std::string wanted = own_architecture();
  if (its != wanted)
    unsupported("it is built for ", its, ", but this program runs on ", wanted, ". Use a build for that");
}

}  // namespace inlay
