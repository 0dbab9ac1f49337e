// Tables by name, for a graph's values. They are flat, since one that links its entries misses the cache several times
// on each look-up once a graph is large. They keep the order of addition, and the names must outlive them.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace inlay {

class NameSet {
 public:
  static constexpr size_t kAbsent = SIZE_MAX;

  // The name's position, and whether it is new.
  std::pair<size_t, bool> insert(std::string_view name);
  size_t position(std::string_view name) const;
  bool contains(std::string_view name) const { return position(name) != kAbsent; }
  void reserve(size_t count);

  bool empty() const { return names_.empty(); }
  const std::vector<std::string_view>& names() const { return names_; }

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t number = 0;  // the position and 1; 0 if the slot is free
  };

  // The slot that has the name, or else the free one where it belongs.
  size_t slot_of(std::string_view name, uint32_t hash) const;

  std::vector<std::string_view> names_;
  std::vector<Slot> slots_;  // a power of two, and at most half in use
};

// Adding an entry moves the others' values.
template <class T>
class NameMap {
 public:
  // Null if it is absent.
  const T* find(std::string_view name) const {
    const size_t position = keys_.position(name);
    return position != NameSet::kAbsent ? &values_[position] : nullptr;
  }
  T value_or(std::string_view name, const T& fallback) const {
    const T* found = find(name);
    return found != nullptr ? *found : fallback;
  }
  bool contains(std::string_view name) const { return keys_.contains(name); }

  // False, and nothing changes, if the name is there already.
  bool add(std::string_view name, T value) {
    const bool is_new = keys_.insert(name).second;
    if (is_new) values_.push_back(std::move(value));
    return is_new;
  }
  T& operator[](std::string_view name) {
    const auto [position, is_new] = keys_.insert(name);
    return is_new ? values_.emplace_back() : values_[position];
  }
  void reserve(size_t count) {
    keys_.reserve(count);
    values_.reserve(count);
  }

  const std::vector<std::string_view>& names() const { return keys_.names(); }
  std::vector<T> values() && { return std::move(values_); }

 private:
  NameSet keys_;
  std::vector<T> values_;
};

// Gives each name out once. It keeps copies of them.
class UniqueNames {
 public:
  // Whether the name was still free.
  bool claim(std::string_view name);
  // The name itself if it is free, or else the first free one such as "name#2", counting from `first_number`.
  std::string claim_like(std::string_view name, int64_t first_number);

 private:
  std::deque<std::string> copies_;
  NameMap<int64_t> clashes_;
};

}  // namespace inlay
