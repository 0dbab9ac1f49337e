#include "runtime/runtime.h"

#include <algorithm>

#include "base/text.h"
#include "runtime/blas_provider.h"

namespace inlay {
namespace {

// One run rarely gains from more, and a guest should not take a whole server unasked.
constexpr int kMostDefaultThreads = 16;

int thread_count(int wanted) { return wanted > 0 ? wanted : std::min(os::usable_cores(), kMostDefaultThreads); }

}  // namespace

Runtime::Runtime(const Options& options, const FpState& host_state)
    : isa_(std::min(options.highest_isa, best_isa())),
      kernels_(tuned_kernels_for(isa_)),
      log_(options.log),
      memory_(options.memory_limit, options.allocator),
      blas_(options.blas != nullptr ? load_blas(options.blas) : nullptr),
      pool_(thread_count(options.threads), options.parallel_for) {
  if (pool_.size() < options.threads) {
    log(LogLevel::kWarning, text("the system refused more threads: using ", pool_.size(), " of ", options.threads),
        host_state);
  }
  if (logs(LogLevel::kInfo))
    log(LogLevel::kInfo, text("created a runtime: ", isa_, " kernels, ", pool_.size(), " thread(s)"), host_state);
}

void Runtime::log(LogLevel level, const std::string& message, const FpState& host_state) const {
  if (!logs(level)) return;
  const std::string line = printable(message);
  const FpScope scope(host_state);
  log_.write(log_.user, static_cast<int32_t>(level), line.c_str());
}

}  // namespace inlay
