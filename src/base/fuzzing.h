#pragma once

namespace inlay {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr bool kFuzzing = true;
#else
constexpr bool kFuzzing = false;
#endif

// A fuzzer cannot mend checksums, so its build ignores them to reach what lies behind.
constexpr bool kChecksumsCount = !kFuzzing;

}  // namespace inlay
