// Keeps the host's floating-point settings and Inlay's apart. Pascal hosts, for one, trap on overflow and NaN.
#pragma once

#include <cstdint>

namespace inlay {

// Control bits and sticky flags of the calling thread.
struct FpState {
#ifdef __aarch64__
  uint64_t control = 0;
  uint64_t flags = 0;
#else
  uint32_t sse = 0;
  uint16_t x87_control = 0;
  uint16_t x87_flags = 0;
#endif

  static FpState current();
  // Exceptions masked, round to nearest, denormals flushed.
  static FpState for_kernels();
  void apply() const;
};

// Applies a state for a scope, then restores the previous one exactly.
class FpScope {
 public:
  explicit FpScope(const FpState& state = FpState::for_kernels()) : previous_(FpState::current()) { state.apply(); }
  ~FpScope() { previous_.apply(); }
  FpScope(const FpScope&) = delete;
  FpScope& operator=(const FpScope&) = delete;

  const FpState& previous() const { return previous_; }

 private:
  FpState previous_;
};

}  // namespace inlay
