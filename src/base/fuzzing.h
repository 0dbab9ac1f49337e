#pragma once

namespace inlay {

// A fuzzer cannot mend checksums, so its build ignores them to reach what lies behind.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr bool kChecksumsCount = false;
#else
constexpr bool kChecksumsCount = true;
#endif

}  // namespace inlay
