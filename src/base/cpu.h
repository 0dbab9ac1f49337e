// What the processor can do.
#pragma once

#include <cstdint>

namespace inlay {

// The numbers are the public INLAY_ISA_* codes.
enum class Isa : int32_t { kSse2 = 1, kAvx2 = 2, kAvx512 = 3, kNeon = 4 };

#ifdef __aarch64__
constexpr bool kBuiltForArm = true;
#else
constexpr bool kBuiltForArm = false;
#endif

// The best instruction set that both the CPU and the operating system support.
Isa best_isa();

// Whether AVX-512, where it is there, has the products of bytes, and those of bfloat16.
bool has_vnni();
bool has_bfloat16();

bool is_intel();

const char* to_text(Isa isa);

// Tells the core that this thread is waiting in a loop.
void spin_pause();

}  // namespace inlay
