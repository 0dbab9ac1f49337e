// glibc's order: RPATH up the chain of loaders, LD_LIBRARY_PATH, RUNPATH, the cache, the default folders.
#include <algorithm>

#include "base/file.h"
#include "doctor/image.h"
#include "doctor/search.h"

namespace inlay::doctor {
namespace {

// From names to paths. Entries for particular CPUs are left out.
std::multimap<std::string, std::string> read_loader_cache(const std::string& path) {
  std::multimap<std::string, std::string> entries;
  try {
    Image image(open_file(path));
    // The new format may follow the old.
    const uint64_t start =
        image.string(0).starts_with("ld.so-1.7.0") ? (16 + 12 * uint64_t{image.u32(12)} + 7) / 8 * 8 : 0;
    if (!image.string(start).starts_with("glibc-ld.so.cache1.1")) return entries;
    for (uint64_t i = 0, count = image.u32(start + 20); i < count; ++i) {
      const uint64_t at = start + 48 + 24 * i;
      if (image.number(at + 16, 8) == 0)
        entries.emplace(image.string(start + image.u32(at + 4)), image.string(start + image.u32(at + 8)));
    }
  } catch (const Error&) {  // the loader does without too
  }
  return entries;
}

class ElfSearch final : public Search {
 public:
  ElfSearch(const Query& query, const Module& program)
      : query_(query), program_(program), root_(query.system), cache_(read_loader_cache(root_ + "/etc/ld.so.cache")) {
    const uint32_t machine = program.binary.machine;
    platform_ = machine == 3 ? "i386" : machine == 183 ? "aarch64" : machine == 40 ? "arm" : "x86_64";
    const std::string triplet = platform_ + (machine == 40 ? "-linux-gnueabihf" : "-linux-gnu");
    const std::string by_width = program.binary.is_64_bit ? "lib64" : "lib32";
    // Debian's loaders and Red Hat's each know only their own layout.
    const bool is_multiarch = kind_of_path(root_ + "/usr/lib/" + triplet) == PathKind::kFolder;
    lib_ = is_multiarch ? "lib/" + triplet : by_width;
    for (const std::string& folder : {lib_, std::string("lib")}) {
      for (const char* prefix : {"/", "/usr/"}) defaults_.push_back(prefix + folder + '/');
    }
    sees_the_system_ = !root_.empty() || program.binary.architecture() == own_architecture();
  }

  std::vector<Candidate> candidates(const std::string& name, const Module& asker) override {
    std::vector<Candidate> found;
    const auto offer = [&](const std::string& path, const char* where, bool is_of_the_system = false) {
      if (kind_of_path(path) == PathKind::kFile) found.push_back({path, where, is_of_the_system});
    };
    const auto offer_list = [&](std::string_view list, const Module& owner, const char* where) {
      constexpr int kMostFolders = 256;
      for (int count = 0; !list.empty() && count < kMostFolders; ++count) {
        const std::string_view folder = list.substr(0, list.find(':'));
        offer(with_slash(expanded(folder, owner)) + name, where);
        list.remove_prefix(std::min(folder.size() + 1, list.size()));
      }
    };
    if (name.find('/') != std::string::npos) {
      offer(expanded(name, asker), "its path");
      return found;
    }
    for (const Module* owner = &asker; owner != nullptr && !asker.binary.runpath; owner = owner->loader)
      offer_list(owner->binary.rpath, *owner, "RPATH");
    for (const std::string& folder : query_.paths) offer(with_slash(folder) + name, "LD_LIBRARY_PATH");
    if (query_.is_for_this_process) offer(Library::path_in_this_process(name), "this process's search");
    offer_list(asker.binary.runpath.value_or(""), asker, "RUNPATH");
    const bool shuns_defaults = asker.binary.shuns_default_folders;
    for (auto [entry, end] = cache_.equal_range(name); entry != end; ++entry) {
      const bool is_default =
          std::find(defaults_.begin(), defaults_.end(), folder_of(entry->second)) != defaults_.end();
      if (!shuns_defaults || !is_default) offer(root_ + entry->second, "the loader's cache", true);
    }
    for (size_t i = 0; i < defaults_.size() && !shuns_defaults; ++i)
      offer(root_ + defaults_[i] + name, "a default folder", true);
    return found;
  }

  std::string find_in(const std::string& folder, const std::string& name) override {
    return kind_of_path(folder + name) == PathKind::kFile ? folder + name : "";
  }

  bool sees_the_system() const override { return sees_the_system_; }

 private:
  std::string expanded(std::string_view pattern, const Module& owner) const {
    constexpr size_t kLongestPath = 4096;
    std::string result = pattern.starts_with('/') ? root_ : "";
    while (!pattern.empty() && result.size() < kLongestPath) {
      const auto accept = [&](std::string_view token) {
        for (const std::string& form : {text("$", token), text("${", token, "}")}) {
          if (!pattern.starts_with(form)) continue;
          pattern.remove_prefix(form.size());
          return true;
        }
        return false;
      };
      if (pattern.front() == '$' && accept("ORIGIN")) {
        // The kernel resolves a program's links, but the loader leaves a library's.
        result += folder_of(&owner == &program_ && owner.binary.is_program ? real_path(owner.path) : owner.path);
        result.pop_back();
      } else if (pattern.front() == '$' && accept("LIB")) {
        result += lib_;
      } else if (pattern.front() == '$' && accept("PLATFORM")) {
        result += platform_;
      } else {
        result += pattern.front();
        pattern.remove_prefix(1);
      }
    }
    return result;
  }

  const Query& query_;
  const Module& program_;
  std::string root_;
  std::multimap<std::string, std::string> cache_;
  std::string platform_;
  std::string lib_;
  std::vector<std::string> defaults_;
  bool sees_the_system_;
};

}  // namespace

std::unique_ptr<Search> make_elf_search(const Query& query, const Module& program) {
  return std::make_unique<ElfSearch>(query, program);
}

}  // namespace inlay::doctor
