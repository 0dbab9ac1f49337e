#include <emmintrin.h>

#include "base/cpu.h"

#ifdef _MSC_VER
#include <intrin.h>
#else
#include <cpuid.h>
#endif

namespace inlay {
namespace {

struct CpuidResult {
  uint32_t eax, ebx, ecx, edx;
};

CpuidResult cpuid(uint32_t leaf, uint32_t part = 0) {
  CpuidResult result{};
#ifdef _MSC_VER
  __cpuidex(reinterpret_cast<int*>(&result), static_cast<int>(leaf), static_cast<int>(part));
#else
  __cpuid_count(leaf, part, result.eax, result.ebx, result.ecx, result.edx);
#endif
  return result;
}

// Which registers the operating system saves when it switches threads.
uint32_t saved_register_sets() {
#ifdef _MSC_VER
  return static_cast<uint32_t>(_xgetbv(0));
#else
  uint32_t low = 0;
  uint32_t high = 0;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
#endif
}

bool has_all(uint32_t bits, uint32_t wanted) { return (bits & wanted) == wanted; }

}  // namespace

Isa best_isa() {
  constexpr uint32_t kFmaOsxsaveAvx = 1U << 12 | 1U << 27 | 1U << 28;
  constexpr uint32_t kAvx2 = 1U << 5;
  constexpr uint32_t kAvx512FDqBwVl = 1U << 16 | 1U << 17 | 1U << 30 | 1U << 31;
  constexpr uint32_t kYmmSaved = 0x06;
  constexpr uint32_t kZmmSaved = 0xE6;

  if (cpuid(0).eax < 7 || !has_all(cpuid(1).ecx, kFmaOsxsaveAvx)) return Isa::kSse2;
  const uint32_t saved = saved_register_sets();
  const uint32_t features = cpuid(7).ebx;
  if (!has_all(saved, kYmmSaved) || !has_all(features, kAvx2)) return Isa::kSse2;
  return has_all(saved, kZmmSaved) && has_all(features, kAvx512FDqBwVl) ? Isa::kAvx512 : Isa::kAvx2;
}

bool has_vnni() { return has_all(cpuid(7).ecx, 1U << 11); }

bool has_bfloat16() { return has_all(cpuid(7, 1).eax, 1U << 5); }

bool is_intel() { return cpuid(0).ebx == 0x756E6547; }  // "Genu"

const char* to_text(Isa isa) { return isa == Isa::kAvx512 ? "avx512" : isa == Isa::kAvx2 ? "avx2" : "sse2"; }

void spin_pause() { _mm_pause(); }

}  // namespace inlay
