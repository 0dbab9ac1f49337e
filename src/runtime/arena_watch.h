// Under AddressSanitizer, a step may touch no part of the arena but its own operands and scratch memory.
#pragma once

#include "base/poison.h"
#include "ir/op.h"

namespace inlay {

class ArenaWatch {
 public:
  explicit ArenaWatch(const Buffer& arena) : arena_(arena) { set_poisoned(arena_.data(), arena_.capacity(), true); }
  ~ArenaWatch() { set_poisoned(arena_.data(), arena_.capacity(), false); }
  ArenaWatch(const ArenaWatch&) = delete;
  ArenaWatch& operator=(const ArenaWatch&) = delete;

  void set_open(const Operands& operands, const std::byte* scratch, int64_t scratch_bytes, bool open) const {
    if (!kChecksAddresses) return;
    set_poisoned(scratch, scratch_bytes, !open);
    for (const auto& tensors : {operands.inputs, operands.outputs}) {
      for (const Tensor* tensor : tensors) {
        if (tensor != nullptr && overlaps(tensor->data, tensor->byte_size(), arena_.data(), arena_.capacity()))
          set_poisoned(tensor->data, tensor->byte_size(), !open);
      }
    }
  }

 private:
  const Buffer& arena_;
};

}  // namespace inlay
