#include "support/system.h"

#include <cerrno>
#include <cstdlib>

#include "support/text.h"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>
#include <windows.h>
#else
#include <unistd.h>
#endif

namespace inlay::cli {
namespace {

std::vector<std::string> folders_in(std::string_view list, std::string_view separators) {
  std::vector<std::string> folders;
  for (const std::string_view folder : split(list, separators)) {
    if (!folder.empty()) std::erase(folders.emplace_back(folder), '"');
  }
  return folders;
}

bool write_bytes(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

}  // namespace

#ifdef _WIN32

std::string to_utf8(std::wstring_view wide) {
  const int wide_size = static_cast<int>(wide.size());
  const int size = WideCharToMultiByte(CP_UTF8, 0, wide.data(), wide_size, nullptr, 0, nullptr, nullptr);
  std::string text(static_cast<std::size_t>(size), '\0');
  WideCharToMultiByte(CP_UTF8, 0, wide.data(), wide_size, text.data(), size, nullptr, nullptr);
  return text;
}

namespace {

std::wstring to_wide(std::string_view text) {
  const int size = static_cast<int>(text.size());
  const int wide_size = MultiByteToWideChar(CP_UTF8, 0, text.data(), size, nullptr, 0);
  std::wstring wide(static_cast<std::size_t>(wide_size), L'\0');
  MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), wide_size);
  return wide;
}

HANDLE handle_of(std::FILE* stream) { return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream))); }

}  // namespace

std::filesystem::path native_path(const std::string& path) { return to_wide(path); }

File open_for_reading(const std::filesystem::path& path) { return File(_wfopen(path.c_str(), L"rb")); }

File create_new_file(const std::filesystem::path& path) {
  // msvcrt's fopen has no "x".
  const int descriptor = _wopen(path.c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY, _S_IREAD | _S_IWRITE);
  return File(descriptor < 0 ? nullptr : _fdopen(descriptor, "wb"));
}

bool flush_to_disk(std::FILE* file) { return std::fflush(file) == 0 && _commit(_fileno(file)) == 0; }

bool replace_file(const std::filesystem::path& from, const std::filesystem::path& to) {
  if (MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING) != 0) return true;
  errno = GetLastError() == ERROR_INVALID_NAME ? EINVAL : EACCES;
  return false;
}

std::vector<std::string> loader_path(std::string_view format) {
  const wchar_t* list = format == "pe" ? _wgetenv(L"PATH") : nullptr;
  return folders_in(list != nullptr ? to_utf8(list) : "", ";");
}

bool is_terminal(std::FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(stream), &mode) != 0;
}

bool write_text(std::FILE* stream, std::string_view text) {
  if (!is_terminal(stream)) return write_bytes(stream, text);

  // A console shows bytes in its own code page, and changing that would outlast this program.
  const std::wstring wide = to_wide(text);
  for (std::wstring_view rest = wide; !rest.empty();) {
    const std::wstring_view piece = rest.substr(0, 8192);
    DWORD written = 0;
    if (WriteConsoleW(handle_of(stream), piece.data(), static_cast<DWORD>(piece.size()), &written, nullptr) == 0) {
      errno = EIO;
      return false;
    }
    rest.remove_prefix(written);
  }
  return true;
}

#else

std::filesystem::path native_path(const std::string& path) { return path; }

File open_for_reading(const std::filesystem::path& path) { return File(std::fopen(path.c_str(), "rb")); }

File create_new_file(const std::filesystem::path& path) { return File(std::fopen(path.c_str(), "wbx")); }

bool flush_to_disk(std::FILE* file) { return std::fflush(file) == 0 && fsync(fileno(file)) == 0; }

bool replace_file(const std::filesystem::path& from, const std::filesystem::path& to) {
  return std::rename(from.c_str(), to.c_str()) == 0;
}

std::vector<std::string> loader_path(std::string_view format) {
  const char* list = format == "elf" ? std::getenv("LD_LIBRARY_PATH") : nullptr;
  return folders_in(list != nullptr ? list : "", ":;");
}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

bool write_text(std::FILE* stream, std::string_view text) { return write_bytes(stream, text); }

#endif

}  // namespace inlay::cli
