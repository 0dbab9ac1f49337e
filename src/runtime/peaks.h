// What a runtime's threads can do at best.
#pragma once

#include "runtime/runtime.h"

namespace inlay {

struct Peaks {
  uint64_t flops_per_second;
  uint64_t bytes_per_second;
};

Peaks measure_peaks(Runtime& runtime);

}  // namespace inlay
