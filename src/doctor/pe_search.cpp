// Windows's safe order: the host's folder, the system's folders, then PATH. Names are the same in any letter case. The
// working folder, which comes before PATH, is left out because it cannot be known.
#include "base/file.h"
#include "base/text.h"
#include "doctor/knowledge.h"
#include "doctor/search.h"

namespace inlay::doctor {
namespace {

class PeSearch final : public Search {
 public:
  PeSearch(const Query& query, const Module& program, const Module& file) : query_(query), file_(file) {
    const std::string windows = !query.system.empty() ? query.system : Library::windows_folder();
    if (!windows.empty()) {
      const std::string root = with_slash(windows);
      const bool is_narrow = !program.binary.is_64_bit;
      // A 32-bit process sees the 64-bit folder under another name.
      for (const char* name : {is_narrow ? "SysWOW64" : "Sysnative", "System32"}) {
        if (const std::string found = entry_in(root, name); system_.empty() && !found.empty()) system_ = found + '/';
      }
      if (system_.empty()) system_ = root;
      windows_ = root;
    }
    host_folder_ = folder_of(program.path);
    wheel_folders_ = wheel_folders(file.path);
    alters_search_ = query.alters_search || lower_case(file.path).ends_with(".pyd");
  }

  std::vector<Candidate> candidates(const std::string& name, const Module& asker) override {
    std::vector<Candidate> found;
    const auto offer = [&](const std::string& folder, const char* where, bool is_of_the_system = false) {
      if (std::string path = folder.empty() ? "" : find_in(folder, name); !path.empty())
        found.push_back({std::move(path), where, is_of_the_system});
    };
    if (name.find_first_of("/\\") != std::string::npos) {
      if (kind_of_path(name) == PathKind::kFile) found.push_back({name, "its path"});
      return found;
    }
    if (facts_about(BinaryFormat::kPe, name).kind == Kind::kKnownDll) {
      offer(system_, "KnownDLLs", true);
      return found;
    }
    bool is_for_the_file = false;
    for (const Module* owner = &asker; owner != nullptr; owner = owner->loader) is_for_the_file |= owner == &file_;
    if (is_for_the_file && alters_search_) {
      offer(folder_of(file_.path), "the file's folder");
      for (const std::string& folder : wheel_folders_) offer(folder, "the Python package");
    }
    if (!is_for_the_file || !query_.alters_search) offer(host_folder_, "the host's folder");
    offer(system_, "the system's folder", true);
    offer(windows_, "the Windows folder", true);
    // Without the system's folders, PATH must not win over what they certainly hold.
    if (!sees_the_system() && facts_about(BinaryFormat::kPe, name).kind == Kind::kPartOfSystem) return found;
    for (const std::string& folder : query_.paths) offer(with_slash(folder), "PATH");
    if (const std::string path = query_.is_for_this_process ? Library::path_in_this_process(name) : ""; !path.empty())
      found.push_back({path, "this process's search"});
    return found;
  }

  std::string find_in(const std::string& folder, const std::string& name) override {
    std::string path = entry_in(folder, name);
    return !path.empty() && kind_of_path(path) == PathKind::kFile ? path : "";
  }

  bool sees_the_system() const override { return !system_.empty(); }

 private:
  std::string entry_in(const std::string& folder, const std::string& name) {
    if (kind_of_path(folder + name) != PathKind::kUnreachable) return folder + name;
    if (kOwnBinaryFormat == BinaryFormat::kPe) return "";
    const auto [listing, is_new] = listings_.try_emplace(folder);
    if (is_new) {
      for (std::string& entry : names_in_folder(folder, [](std::string_view) { return true; }))
        listing->second[lower_case(entry)] = entry;
    }
    const auto entry = listing->second.find(lower_case(name));
    return entry != listing->second.end() ? folder + entry->second : "";
  }

  const Query& query_;
  const Module& file_;
  std::string host_folder_;
  std::string system_;
  std::string windows_;
  std::vector<std::string> wheel_folders_;
  bool alters_search_;
  std::map<std::string, std::map<std::string, std::string>> listings_;
};

}  // namespace

std::unique_ptr<Search> make_pe_search(const Query& query, const Module& program, const Module& file) {
  return std::make_unique<PeSearch>(query, program, file);
}

}  // namespace inlay::doctor
