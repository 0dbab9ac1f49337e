// Protocol Buffers' wire format, read through a small window. Weights are skipped, not read, so a model of any size is
// parsed without being held in memory; protobuf libraries need the whole message there.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace inlay::protobuf {

struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
};

// Whatever is copied out of the file is charged to the heap.
class Stream {
 public:
  // Reading one short message needs no larger window than that.
  Stream(const ByteSource& source, Heap& heap, int64_t longest_read = INT64_MAX);

  uint8_t byte(int64_t position) {
    if (position < window_.begin || position >= window_.end) move_window(position);
    return buffer_.as<uint8_t>()[position - window_.begin];
  }
  void read(Range range, void* to);
  int64_t size() const { return source_.size(); }
  Heap& heap() const { return heap_; }

 private:
  void move_window(int64_t position);

  const ByteSource& source_;
  Heap& heap_;
  int64_t window_bytes_;
  Buffer buffer_;
  Range window_;
};

// Steps through one message's fields. Those that the caller does not ask for are skipped.
class Fields {
 public:
  Fields(Stream& stream, Range message) : stream_(&stream), rest_(message) {}

  bool next();
  uint32_t number() const { return number_; }
  bool is_delimited() const { return wire_ == Wire::kDelimited; }

  int64_t integer() const;
  float real() const;
  Range range() const;
  Fields message() const { return {*stream_, range()}; }
  std::string string() const;

  enum class Wire : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
  // For a repeated number, whether packed or not: calls visit(bits) for each element in this field.
  template <class Visit>
  void for_each_number(Wire element, const Visit& visit) const {
    if (wire_ == element) return visit(bits_);
    for (Fields packed(*stream_, range()); packed.rest_.size() > 0;) visit(packed.read_number(element));
  }

  // Adds an element to a list that the file sizes.
  template <class List>
  typename List::value_type& append(List& list) const {
    stream_->heap().charge_bookkeeping(2 * sizeof(typename List::value_type));
    return list.emplace_back();
  }
  // Room for the elements that will be appended, if the memory limit allows them.
  template <class List>
  void reserve(List& list, size_t count) const {
    if (list.empty() && stream_->heap().has_room(2 * count * sizeof(typename List::value_type))) list.reserve(count);
  }
  template <class T>
  T& create(std::unique_ptr<T>& holder) const {
    stream_->heap().charge_bookkeeping(sizeof(T));
    holder = std::make_unique<T>();
    return *holder;
  }

 private:
  uint64_t read_number(Wire wire);
  void expect(Wire wire) const;
  [[noreturn]] void refuse_overrun(uint64_t bytes) const;

  Stream* stream_;
  Range rest_;
  uint64_t bits_ = 0;  // the number, or the length of what lies before rest_
  uint32_t number_ = 0;
  Wire wire_ = Wire::kVarint;
};

}  // namespace inlay::protobuf
