#include "arrays/npz.h"

#include <set>

#include "arrays/npy.h"
#include "arrays/zip.h"
#include "support/bytes.h"
#include "support/failure.h"
#include "support/gzip.h"
#include "support/text.h"

namespace inlay::cli {
namespace {

constexpr std::string_view kExtension = ".npy";

// What archivers add when someone zips a folder by hand.
bool is_clutter(const ZipMember& member) {
  return member.name.ends_with('/') || member.name.starts_with("__MACOSX/") || member.name.ends_with(".DS_Store");
}

}  // namespace

std::vector<NamedArray> read_npz(std::string_view file, std::uint64_t memory_limit,
                                 std::map<std::string, std::string>* texts) {
  std::vector<ZipMember> members = list_zip(file);
  std::erase_if(members, is_clutter);
  std::uint64_t total = 0;
  for (const ZipMember& member : members) total = saturating_sum(total, member.size);
  check_expansion(file.size(), total, memory_limit);

  std::vector<NamedArray> arrays;
  std::set<std::string> names;
  std::string buffer;
  for (const ZipMember& member : members) {
    std::string name = member.name;
    if (has_extension(name, kExtension)) name.resize(name.size() - kExtension.size());
    within("array " + in_quotes(name), [&] {
      if (!names.insert(name).second) throw Failure("the name occurs twice; save the file again");
      const std::string_view bytes = extract_zip_member(file, member, buffer);
      if (const auto text = texts != nullptr ? read_npy_text(bytes) : std::nullopt) {
        texts->emplace(name, *text);
      } else {
        arrays.push_back({name, read_npy(bytes)});
      }
    });
  }
  return arrays;
}

void write_npz(OutputFile& file, const std::vector<NamedTensor>& tensors) {
  ZipWriter archive(file);
  for (const auto& [name, tensor] : tensors) {
    archive.add(name + std::string(kExtension), {npy_header(tensor), bytes_of(tensor)});
  }
  archive.finish();
}

}  // namespace inlay::cli
