#include "base/fp_state.h"

namespace inlay {

FpState FpState::current() {
  FpState state;
  __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(state.control), "=r"(state.flags) : : "memory");
  return state;
}

FpState FpState::for_kernels() {
  constexpr uint64_t kFlushToZero = 1U << 24;
  return {kFlushToZero, 0};
}

void FpState::apply() const {
  __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1" : : "r"(control), "r"(flags) : "memory");
}

}  // namespace inlay
