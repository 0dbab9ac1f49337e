#include "base/cpu.h"

namespace inlay {

Isa best_isa() { return Isa::kNeon; }

const char* to_text(Isa /*isa*/) { return "neon"; }

void spin_pause() { __asm__ volatile("yield"); }

}  // namespace inlay
