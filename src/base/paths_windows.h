#pragma once

#include <string>

namespace inlay {

std::wstring to_wide(const std::string& path);
std::string to_utf8(std::wstring_view wide);

// From UTF-8: absolute, and with the prefix that lifts the limit of 260 characters.
std::wstring system_path(const std::string& path);

}  // namespace inlay
