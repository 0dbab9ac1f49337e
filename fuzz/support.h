// What the targets share.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <inlay/inlay.hpp>
#include <string>
#include <string_view>

namespace fuzz {

constexpr std::uint64_t kMemoryLimit = 32 << 20;

inline std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

inline inlay::RuntimeOptions small_options() {
  inlay::RuntimeOptions options;
  options.threads = 1;
  options.memory_limit = kMemoryLimit;
  return options;
}

// Any refusal is fine, but for one that blames Inlay itself.
template <class Job>
void allowing_refusal(const Job& job) {
  try {
    job();
  } catch (const inlay::Error& error) {
    if (error.status() != INLAY_ERROR_INTERNAL) return;
    std::fprintf(stderr, "%s\n", error.what());
    std::abort();
  }
}

// For readers that take a path. The file lasts until the next call.
inline std::string as_file(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace fuzz
