#include <dlfcn.h>
#include <link.h>

#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/library.h"

namespace inlay {

Library Library::of_the_system(const char* elf_name, const char*) {
  const FpScope scope;
  void* handle = dlopen(elf_name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (handle == nullptr) fail(Status::kFile, "the system has no ", elf_name);
  return Library(handle);
}

Library::Library(const std::string& path, Stay stay) {
  check_loadable(path);
  // A library's constructors may change the floating-point settings.
  const FpScope scope;
  handle_ = dlopen(real_path(path).c_str(), RTLD_NOW | RTLD_LOCAL | (stay == Stay::kForGood ? RTLD_NODELETE : 0));
  if (handle_ != nullptr) return;
  const char* cause = dlerror();
  fail(Status::kFile, "it cannot be loaded: ", cause != nullptr ? cause : "the loader gives no reason",
       ". Install what it needs where the loader looks, or build it again");
}

std::string Library::path_if_loaded(const std::string& name) {
  const Library held(dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD));
  const link_map* map = nullptr;
  return held.handle_ != nullptr && dlinfo(held.handle_, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

// The loader lists its own folders, which has LD_LIBRARY_PATH as it was when the process started.
std::string Library::path_in_this_process(const std::string& name) {
  if (std::string path = path_if_loaded(name); !path.empty()) return path;
  const Library program(dlopen(nullptr, RTLD_LAZY));
  Dl_serinfo sizes{};
  if (program.handle_ == nullptr || dlinfo(program.handle_, RTLD_DI_SERINFOSIZE, &sizes) != 0) return "";
  std::vector<Dl_serinfo> memory(sizes.dls_size / sizeof sizes + 1, sizes);
  if (dlinfo(program.handle_, RTLD_DI_SERINFO, memory.data()) != 0) return "";
  for (const Dl_serpath& folder : std::span(&memory[0].dls_serpath[0], sizes.dls_cnt)) {
    if (std::string path = text(folder.dls_name, "/", name); kind_of_path(path) == PathKind::kFile) return path;
  }
  return "";
}

std::string Library::windows_folder() { return ""; }

Library::~Library() {
  const FpScope scope;
  if (handle_ != nullptr) dlclose(handle_);
}

void* Library::address_of(const char* name) const { return dlsym(handle_, name); }

}  // namespace inlay
