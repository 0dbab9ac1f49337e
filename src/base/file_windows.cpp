#include <windows.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/paths_windows.h"

namespace inlay {
namespace {

// Not FormatMessage, which depends on the user's language.
[[noreturn]] void fail_with_last_error() {
  const DWORD code = GetLastError();
  switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME: fail(Status::kFile, "no such file. Check the path");
    case ERROR_ACCESS_DENIED: fail(Status::kFile, "permission to read it was denied");
    case ERROR_SHARING_VIOLATION: fail(Status::kFile, "another program has locked it");
    case ERROR_NO_UNICODE_TRANSLATION: fail(Status::kFile, "its path is not valid UTF-8");
    case ERROR_NOT_ENOUGH_MEMORY: fail(Status::kOutOfMemory, "out of memory");
    default: fail(Status::kFile, "it cannot be read (Windows error ", code, ")");
  }
}

// Calls a function that returns the length it needs when the buffer is too small.
template <class Query>
std::wstring query_path(const Query& query) {
  std::wstring path;
  for (DWORD length = MAX_PATH;;) {
    path.resize(length);
    length = query(path.data(), length);
    if (length == 0) fail_with_last_error();
    if (length < path.size()) return path.substr(0, length);
    ++length;
  }
}

class Handle {
 public:
  // Backup semantics let a folder be opened too.
  Handle(const std::string& path, DWORD access)
      : handle_(CreateFileW(system_path(path).c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                            nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr)) {
    if (handle_ == INVALID_HANDLE_VALUE) fail_with_last_error();
  }
  ~Handle() { CloseHandle(handle_); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  HANDLE get() const { return handle_; }

 private:
  HANDLE handle_;
};

class File final : public ByteSource {
 public:
  explicit File(const std::string& path) : handle_(path, GENERIC_READ) {
    if (GetFileType(handle_.get()) != FILE_TYPE_DISK)
      fail(Status::kFile, "it is a pipe or a device, not a regular file");
    BY_HANDLE_FILE_INFORMATION information;
    if (GetFileInformationByHandle(handle_.get(), &information) == 0) fail_with_last_error();
    if ((information.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0)
      fail(Status::kFile, "it is a folder, not a file");
    size_ = int64_t{information.nFileSizeHigh} << 32 | information.nFileSizeLow;
  }

  int64_t size() const override { return size_; }

  void read(int64_t offset, void* to, int64_t bytes) const override {
    for (int64_t done = 0; done < bytes;) {
      OVERLAPPED position{};
      position.Offset = static_cast<DWORD>(offset + done);
      position.OffsetHigh = static_cast<DWORD>((offset + done) >> 32);
      const auto wanted = static_cast<DWORD>(std::min<int64_t>(bytes - done, 16 << 20));
      DWORD got = 0;
      if (ReadFile(handle_.get(), static_cast<char*>(to) + done, wanted, &got, &position) == 0 &&
          GetLastError() != ERROR_HANDLE_EOF) {
        fail_with_last_error();
      }
      if (got == 0) fail(Status::kFile, "it became shorter while it was being read");
      done += got;
    }
  }

 private:
  Handle handle_;
  int64_t size_ = 0;
};

}  // namespace

std::string to_utf8(std::wstring_view wide) {
  const int wide_length = static_cast<int>(wide.size());
  const int length = WideCharToMultiByte(CP_UTF8, 0, wide.data(), wide_length, nullptr, 0, nullptr, nullptr);
  std::string narrow(length, '\0');
  WideCharToMultiByte(CP_UTF8, 0, wide.data(), wide_length, narrow.data(), length, nullptr, nullptr);
  return narrow;
}

std::wstring to_wide(const std::string& path) {
  const int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path.c_str(), -1, nullptr, 0);
  if (length == 0) fail_with_last_error();
  std::wstring wide(length, L'\0');
  MultiByteToWideChar(CP_UTF8, 0, path.c_str(), -1, wide.data(), length);
  wide.pop_back();
  return wide;
}

std::wstring system_path(const std::string& path) {
  const std::wstring wide = to_wide(path);
  std::wstring full =
      query_path([&](wchar_t* to, DWORD size) { return GetFullPathNameW(wide.c_str(), size, to, nullptr); });
  if (full.starts_with(LR"(\\?\)") || full.starts_with(LR"(\\.\)")) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

SharedBytes open_file(const std::string& path) { return std::make_shared<File>(path); }

PathKind kind_of_path(const std::string& path) {
  try {
    const DWORD attributes = GetFileAttributesW(system_path(path).c_str());
    if (attributes == INVALID_FILE_ATTRIBUTES) return PathKind::kUnreachable;
    return (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? PathKind::kFolder : PathKind::kFile;
  } catch (const Error& error) {
    if (error.status() != Status::kFile) throw;
    return PathKind::kUnreachable;
  }
}

std::vector<std::string> names_in_folder(const std::string& folder,
                                         const std::function<bool(std::string_view)>& wanted) {
  WIN32_FIND_DATAW entry;
  HANDLE first = FindFirstFileW(system_path(folder + "/*").c_str(), &entry);
  if (first == INVALID_HANDLE_VALUE) return {};
  const auto close = [](HANDLE handle) { FindClose(handle); };
  const std::unique_ptr<void, decltype(close)> listing(first, close);
  std::vector<std::string> names;
  do {
    if (std::string name = to_utf8(entry.cFileName); wanted(name)) names.push_back(std::move(name));
  } while (FindNextFileW(listing.get(), &entry) != 0);
  return names;
}

std::string real_path(const std::string& path) {
  const Handle handle(path, FILE_READ_ATTRIBUTES);
  const std::wstring wide =
      query_path([&](wchar_t* to, DWORD size) { return GetFinalPathNameByHandleW(handle.get(), to, size, 0); });
  std::string resolved = to_utf8(wide);
  std::replace(resolved.begin(), resolved.end(), '\\', '/');
  if (resolved.starts_with("//?/UNC/")) return "/" + resolved.substr(7);
  return resolved.starts_with("//?/") && resolved.size() > 5 && resolved[5] == ':' ? resolved.substr(4) : resolved;
}

std::string folder_of(const std::string& path) {
  const size_t separator = path.find_last_of("/\\:");
  return separator == std::string::npos ? "./" : path.substr(0, separator + 1);
}

}  // namespace inlay
