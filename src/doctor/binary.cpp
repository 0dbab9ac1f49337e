#include "doctor/binary.h"

#include <algorithm>

#include "base/file.h"
#include "doctor/image.h"

namespace inlay::doctor {

bool Binary::only_forwards() const {
  return !exports.empty() && std::ranges::none_of(exports, &std::string::empty, &Symbol::forward);
}

const Symbol* Binary::find(const Symbol& wanted) const {
  for (auto at = std::ranges::lower_bound(exports, wanted.name, {}, &Symbol::name);
       at != exports.end() && at->name == wanted.name; ++at) {
    // For programs that were linked before there were versions, glibc also takes the oldest.
    const bool suits_any = at->is_default || (versions.size() > 1 && at->version == versions[1]);
    if (wanted.version.empty() ? suits_any : at->version.empty() || at->version == wanted.version) return &*at;
  }
  return nullptr;
}

Binary read_binary(const std::string& path) {
  Image image(open_file(path));
  const uint32_t magic = image.size() >= 4 ? image.u32(0) : 0;
  if (magic != 0x464C457F && (magic & 0xFFFF) != 0x5A4D)
    invalid("it is neither a Windows (PE) nor a Linux (ELF) program or library");
  Binary binary = magic == 0x464C457F ? read_elf(image) : read_pe(image);
  std::ranges::sort(binary.exports, {}, &Symbol::name);
  return binary;
}

}  // namespace inlay::doctor
