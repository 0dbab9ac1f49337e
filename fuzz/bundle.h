// A model with its other files and its inputs, as one string of bytes. The model comes first, and each further part
// follows a line "--part LABEL". tests/support/seeds.py writes these.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fuzz {

constexpr std::string_view kPartMark = "\n--part ";

struct Part {
  std::string label;  // "file NAME", "shape NAME" or "input NAME"; empty for the model
  std::string content;
};
using Bundle = std::vector<Part>;

inline Bundle split(std::string_view all) {
  const auto take_until = [&](std::string_view mark) {
    std::string taken(all.substr(0, all.find(mark)));
    all.remove_prefix(std::min(taken.size() + mark.size(), all.size()));
    return taken;
  };
  Bundle parts{{"", take_until(kPartMark)}};
  while (!all.empty()) parts.push_back({take_until("\n"), take_until(kPartMark)});
  return parts;
}

inline std::string joined(const Bundle& parts) {
  std::string all = parts[0].content;
  for (std::size_t i = 1; i < parts.size(); ++i)
    all.append(kPartMark).append(parts[i].label).append("\n").append(parts[i].content);
  return all;
}

}  // namespace fuzz
