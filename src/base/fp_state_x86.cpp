#include <xmmintrin.h>

#include "base/fp_state.h"

#if defined(_MSC_VER) && defined(_M_IX86)
#include <float.h>
#endif

namespace inlay {
namespace {

constexpr uint32_t kSseForKernels = 0x9FC0;
constexpr uint16_t kX87ForKernels = 0x037F;

// The x87 unit matters because the C library's maths uses it, on Windows even in 64-bit code.
#if defined(__GNUC__)

constexpr uint16_t kX87FlagBits = 0x80FF;

void read_x87(FpState& state) {
  __asm__ volatile("fnstcw %0" : "=m"(state.x87_control));
  __asm__ volatile("fnstsw %0" : "=a"(state.x87_flags));
  state.x87_flags &= kX87FlagBits;
}

void write_x87(const FpState& state) {
  FpState now;
  read_x87(now);
  if (now.x87_flags == state.x87_flags) {
    if (now.x87_control != state.x87_control) __asm__ volatile("fldcw %0" : : "m"(state.x87_control));
    return;
  }
  // Flags can only be set through the whole environment. One left raised would trap as soon as it is unmasked.
  uint16_t environment[14];
  __asm__ volatile("fnstenv %0" : "=m"(environment));
  environment[0] = state.x87_control;
  environment[2] = static_cast<uint16_t>((environment[2] & ~kX87FlagBits) | state.x87_flags);
  __asm__ volatile("fldenv %0" : : "m"(environment));
}

#elif defined(_M_IX86)

void read_x87(FpState& state) {
  uint16_t control;
  __asm fnstcw control;
  state.x87_control = control;
}

void write_x87(const FpState& state) {
  uint16_t control = state.x87_control;
  __asm fnclex;
  __asm fldcw control;
}

#else  // 64-bit MSVC and its C library leave the x87 unit alone.

void read_x87(FpState&) {}
void write_x87(const FpState&) {}

#endif

}  // namespace

FpState FpState::current() {
  FpState state;
  state.sse = _mm_getcsr();
  read_x87(state);
  return state;
}

FpState FpState::for_kernels() { return {kSseForKernels, kX87ForKernels, 0}; }

void FpState::apply() const {
  _mm_setcsr(sse);
  write_x87(*this);
}

}  // namespace inlay
