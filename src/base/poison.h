// Lets AddressSanitizer see overruns within memory that Inlay divides up itself. Without it these do nothing.
#pragma once

#include <cstddef>
#include <cstdint>

#if defined(__SANITIZE_ADDRESS__)
#define INLAY_CHECKS_ADDRESSES
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define INLAY_CHECKS_ADDRESSES
#endif
#endif

#ifdef INLAY_CHECKS_ADDRESSES
#include <sanitizer/asan_interface.h>
#endif

namespace inlay {

#ifdef INLAY_CHECKS_ADDRESSES
constexpr bool kChecksAddresses = true;

inline void set_poisoned(const void* memory, int64_t bytes, bool poisoned) {
  (poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region)(memory, static_cast<size_t>(bytes));
}
#else
constexpr bool kChecksAddresses = false;

inline void set_poisoned(const void* /*memory*/, int64_t /*bytes*/, bool /*poisoned*/) {}
#endif

}  // namespace inlay
