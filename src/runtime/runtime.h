// What the models of one host share: threads, the memory account and the choice of kernels.
#pragma once

#include <string>

#include "base/memory.h"
#include "base/thread_pool.h"
#include "formats/extensions.h"
#include "ops/blas.h"

namespace inlay {

// The numbers are the public INLAY_LOG_* codes.
enum class LogLevel : int32_t { kWarning = 1, kInfo = 2 };

struct HostLog {
  void(INLAY_CALLBACK* write)(void* user, int32_t level, const char* message) = nullptr;
  void* user = nullptr;
  LogLevel level = LogLevel::kWarning;
};

class Runtime {
 public:
  static constexpr int kMostThreads = 256;

  struct Options {
    int threads = 0;  // 0 for the default
    uint64_t memory_limit = 0;
    Isa highest_isa = Isa::kNeon;
    HostAllocator allocator;
    HostParallelFor parallel_for;
    HostLog log;
    const char* blas = nullptr;
  };

  Runtime(const Options& options, const FpState& host_state);

  Isa isa() const { return isa_; }
  const Kernels& kernels() const { return kernels_; }
  MemoryAccount& memory() { return memory_; }
  ThreadPool& pool() { return pool_; }
  const Blas* blas() const { return blas_.get(); }
  Extensions& extensions() { return extensions_; }

  bool logs(LogLevel level) const { return log_.write != nullptr && level <= log_.level; }
  void log(LogLevel level, const std::string& message, const FpState& host_state) const;

 private:
  Isa isa_;
  Kernels kernels_;
  HostLog log_;
  MemoryAccount memory_;
  std::unique_ptr<Blas> blas_;
  Extensions extensions_;  // before the pool, so that no worker is left when they are unloaded
  ThreadPool pool_;
};

}  // namespace inlay
