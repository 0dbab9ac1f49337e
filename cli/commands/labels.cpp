#include "commands/labels.h"

#include "support/failure.h"
#include "support/text.h"
#include "support/unicode.h"

namespace inlay::cli {

std::vector<std::string> parse_labels(std::string_view file) {
  std::string text = decoded(file);
  if (text.find('\0') != std::string::npos) {
    throw Failure("this is not a text file; save it as UTF-8, with one label on each line");
  }
  if (text.ends_with('\x1A')) text.pop_back();  // DOS's end of file

  std::vector<std::string> labels;
  for (std::string_view line : split(text, "\r\n")) {
    while (line.starts_with(kUtf8Mark)) line.remove_prefix(kUtf8Mark.size());  // joined files have several
    if (!trimmed(line).empty()) labels.emplace_back(trimmed(line));
  }
  if (labels.empty()) throw Failure("the file holds no labels; put one on each line");
  return labels;
}

}  // namespace inlay::cli
