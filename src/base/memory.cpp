#include "base/memory.h"

#include <algorithm>
#include <cstring>

#include "base/checked.h"
#include "base/os.h"
#include "base/poison.h"

namespace inlay {

void MemoryAccount::charge(uint64_t bytes) {
  uint64_t before = used_.load();
  do {
    if (limit_ != 0 && before + bytes > limit_) {
      fail(Status::kMemoryLimit, "needs ", bytes, " more bytes, but ", before, " are in use and the memory limit is ",
           limit_, ". Raise the limit, or use a smaller input");
    }
  } while (!used_.compare_exchange_weak(before, before + bytes));
  for (uint64_t peak = peak_.load(); peak < before + bytes && !peak_.compare_exchange_weak(peak, before + bytes);) {
  }
}

void* Heap::allocate(int64_t bytes) {
  account_.charge(bytes);
  void* memory = nullptr;
  const HostAllocator& host = account_.host();
  if (static_cast<uint64_t>(bytes) <= PTRDIFF_MAX) {
    if (host.allocate != nullptr) {
      const FpScope scope(host_fp_state());
      memory = host.allocate(host.user, bytes, kAlignment);
    } else {
      memory = os::allocate(static_cast<size_t>(bytes), kAlignment);
    }
  }
  if (memory == nullptr) {
    account_.refund(bytes);
    fail(Status::kOutOfMemory, "out of memory: cannot allocate ", bytes, " bytes");
  }
  if (reinterpret_cast<uintptr_t>(memory) % kAlignment != 0) {
    deallocate(memory, bytes);
    fail(Status::kInvalidArgument, "the host's allocator returned memory that is not aligned to ", kAlignment,
         " bytes");
  }
  return memory;
}

void Heap::deallocate(void* memory, int64_t bytes) noexcept {
  const HostAllocator& host = account_.host();
  if (host.deallocate != nullptr) {
    const FpScope scope(host_fp_state());
    host.deallocate(host.user, memory, bytes);
  } else {
    os::deallocate(memory, static_cast<size_t>(bytes));
  }
  account_.refund(bytes);
}

void Heap::charge_bookkeeping(uint64_t bytes) {
  account_.charge(bytes);
  bookkeeping_ += bytes;
}

void Buffer::reset() noexcept {
  if (data_ != nullptr) heap_->deallocate(data_, capacity_);
  data_ = nullptr;
  capacity_ = 0;
}

void Buffer::grow(Heap& heap, int64_t bytes) {
  // What creeps up, like a decoder's cache, gets room to spare, so that it is not reallocated on every run.
  const int64_t roomy = round_up(capacity_ + capacity_ / 4, kAlignment);
  reset();
  const int64_t wanted = std::max({bytes, heap.has_room(roomy) ? roomy : 0, int64_t{1}});
  // Slack would hide an overrun from the sanitizer.
  const int64_t capacity = kChecksAddresses ? wanted : round_up(wanted, kAlignment);
  data_ = static_cast<std::byte*>(heap.allocate(capacity));
  heap_ = &heap;
  capacity_ = capacity;
}

void copy_bytes(void* to, const void* from, int64_t bytes) {
  if (bytes > 0) std::memcpy(to, from, static_cast<size_t>(bytes));
}

void zero_bytes(void* to, int64_t bytes) {
  if (bytes > 0) std::memset(to, 0, static_cast<size_t>(bytes));
}

}  // namespace inlay
