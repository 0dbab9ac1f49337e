#include "base/names.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "base/text.h"

namespace inlay {
namespace {

uint32_t hash_of(std::string_view name) { return static_cast<uint32_t>(std::hash<std::string_view>()(name)); }

}  // namespace

std::pair<size_t, bool> NameSet::insert(std::string_view name) {
  constexpr size_t kFewestNames = 4;
  if (2 * names_.size() == slots_.size()) reserve(std::max(2 * names_.size(), kFewestNames));
  const uint32_t hash = hash_of(name);
  Slot& slot = slots_[slot_of(name, hash)];
  if (slot.number != 0) return {slot.number - 1, false};
  names_.push_back(name);
  slot = {hash, static_cast<uint32_t>(names_.size())};
  return {names_.size() - 1, true};
}

size_t NameSet::position(std::string_view name) const {
  const uint32_t number = empty() ? 0 : slots_[slot_of(name, hash_of(name))].number;
  return number != 0 ? number - 1 : kAbsent;
}

void NameSet::reserve(size_t count) {
  if (2 * count <= slots_.size()) return;
  names_.reserve(count);
  for (const Slot old : std::exchange(slots_, std::vector<Slot>(std::bit_ceil(2 * count)))) {
    if (old.number == 0) continue;
    size_t at = old.hash & (slots_.size() - 1);
    while (slots_[at].number != 0) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = old;
  }
}

size_t NameSet::slot_of(std::string_view name, uint32_t hash) const {
  for (size_t at = hash & (slots_.size() - 1);; at = (at + 1) & (slots_.size() - 1)) {
    const Slot slot = slots_[at];
    if (slot.number == 0 || (slot.hash == hash && names_[slot.number - 1] == name)) return at;
  }
}

bool UniqueNames::claim(std::string_view name) {
  if (clashes_.add(copies_.emplace_back(name), 0)) return true;
  copies_.pop_back();
  return false;
}

std::string UniqueNames::claim_like(std::string_view name, int64_t first_number) {
  std::string unique(name);
  while (!claim(unique)) unique = text(name, "#", first_number + clashes_[name]++);
  return unique;
}

}  // namespace inlay
