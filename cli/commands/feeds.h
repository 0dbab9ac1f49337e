// The arrays that --inputs and --input supply, matched to a model's values.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "arrays/array.h"
#include "commands/commands.h"
#include "commands/values.h"

namespace inlay::cli {

struct Feed {
  std::string name;
  Array array;
  std::string source;       // what messages call it, such as its file
  bool cuts_graph = false;  // it stands in for a weight or an inner value
};

// In the order given, each name once.
class Feeds {
 public:
  void add(Feed feed);
  // Null if there is none.
  [[nodiscard]] const Feed* find(const std::string& name) const;

  [[nodiscard]] auto begin() const { return feeds_.begin(); }
  [[nodiscard]] auto end() const { return feeds_.end(); }

 private:
  std::vector<Feed> feeds_;
  std::map<std::string, std::size_t> positions_;
};

// An --input replaces the archive's array of the same name.
Feeds read_feeds(const Values& values, const JobOptions& options);

// The value, as float32 if the file states no type: for making an array where none is given.
ValueInfo with_default_type(ValueInfo value);

}  // namespace inlay::cli
