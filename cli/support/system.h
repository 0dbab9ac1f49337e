// What differs between Windows and POSIX. Paths and texts are UTF-8.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace inlay::cli {

#ifdef _WIN32
std::string to_utf8(std::wstring_view wide);
#endif

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

std::filesystem::path native_path(const std::string& path);

// These two give null and set errno on failure. The second fails if the file exists.
File open_for_reading(const std::filesystem::path& path);
File create_new_file(const std::filesystem::path& path);

// The rest give false and set errno on failure.
bool flush_to_disk(std::FILE* file);
bool replace_file(const std::filesystem::path& from, const std::filesystem::path& to);

// The folders of PATH or LD_LIBRARY_PATH, if this system loads files of that format ("pe" or "elf").
std::vector<std::string> loader_path(std::string_view format);

bool is_terminal(std::FILE* stream);
// Writes to stdout or stderr, and flushes.
bool write_text(std::FILE* stream, std::string_view text);

}  // namespace inlay::cli
