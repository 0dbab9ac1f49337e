#include <algorithm>

#include "base/error.h"
#include "base/exit_windows.h"
#include "base/file.h"
#include "base/library.h"
#include "base/paths_windows.h"

namespace inlay {

namespace {

// From a function that writes a path as GetModuleFileNameW does; "" if it fails.
template <class Ask>
std::string path_from(const Ask& ask) {
  constexpr DWORD kLongest = 32768;
  std::wstring path(kLongest, L'\0');
  const DWORD length = ask(path.data(), kLongest);
  path.resize(length < kLongest ? length : 0);
  return to_utf8(path);
}

void pin(void* module) {
  HMODULE same = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     static_cast<LPCWSTR>(module), &same);
}

}  // namespace

Library Library::of_the_system(const char*, const char* dll_name) {
  const FpScope scope;
  const std::wstring wide = to_wide(dll_name);
  HMODULE module = nullptr;
  if (GetModuleHandleExW(0, wide.c_str(), &module) == 0) {
    const std::wstring folder = to_wide(path_from(GetSystemDirectoryW));
    module = LoadLibraryExW((folder + L'\\' + wide).c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
  }
  if (module == nullptr) fail(Status::kFile, "the system has no ", dll_name);
  pin(module);
  return Library(module);
}

Library::Library(const std::string& path, Stay stay) {
  check_loadable(path);
  std::wstring file = system_path(path);
  // The search beside a DLL does not understand the prefix for long paths, so it stays only where it is needed.
  if (file.size() < MAX_PATH && file.size() > 5 && file[5] == L':') file.erase(0, 4);
  // Without a final dot, a name that has no ending would be given ".dll".
  if (file.find(L'.', file.rfind(L'\\')) == std::wstring::npos) file += L'.';
  // A library's constructors may change the floating-point settings.
  const FpScope scope;
  DWORD dialogs = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, &dialogs);
  handle_ = LoadLibraryExW(file.c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
  const DWORD code = GetLastError();
  SetThreadErrorMode(dialogs, nullptr);
  if (handle_ != nullptr && stay == Stay::kForGood) pin(handle_);
  if (handle_ != nullptr) return;
  switch (code) {
    case ERROR_MOD_NOT_FOUND: fail(Status::kFile, "one of the DLLs that it needs is missing");
    case ERROR_PROC_NOT_FOUND:
      fail(Status::kFile, "a DLL that it needs lacks a function. Use a newer copy of that DLL");
    case ERROR_BAD_EXE_FORMAT: fail(Status::kFile, "it is damaged, or a DLL that it needs is for another processor");
    case ERROR_DLL_INIT_FAILED: fail(Status::kFile, "its own start-up code failed");
    default: fail(Status::kFile, "it cannot be loaded (Windows error ", code, ")");
  }
}

std::string Library::path_if_loaded(const std::string& name) {
  const HMODULE module = GetModuleHandleW(to_wide(name).c_str());
  return module == nullptr ? ""
                           : path_from([&](wchar_t* to, DWORD size) { return GetModuleFileNameW(module, to, size); });
}

std::string Library::path_in_this_process(const std::string& name) {
  if (std::string path = path_if_loaded(name); !path.empty()) return path;
  return path_from(
      [&](wchar_t* to, DWORD size) { return SearchPathW(nullptr, to_wide(name).c_str(), nullptr, size, to, nullptr); });
}

std::string Library::windows_folder() { return folder_of(path_from(GetSystemDirectoryW)); }

Library::~Library() {
  const FpScope scope;
  if (!os::process_is_exiting()) FreeLibrary(static_cast<HMODULE>(handle_));
}

void* Library::address_of(const char* name) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

}  // namespace inlay
