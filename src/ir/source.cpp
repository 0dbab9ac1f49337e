#include "ir/source.h"

namespace inlay {

NameMap<size_t> positions_by_name(const std::vector<ValueDescription>& values) {
  NameMap<size_t> positions;
  for (size_t i = 0; i < values.size(); ++i) positions.add(values[i].name, i);
  for (size_t i = 0; i < values.size(); ++i) {
    for (const std::string& alias : values[i].aliases) positions.add(alias, i);
  }
  return positions;
}

}  // namespace inlay
