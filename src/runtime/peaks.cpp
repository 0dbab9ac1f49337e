#include "runtime/peaks.h"

#include "base/os.h"
#include "base/parallel.h"

namespace inlay {
namespace {

// Work per second, at the best of several tries of work(task), which returns how much it did.
template <class Work>
uint64_t best_rate(const Parallel& parallel, int tries, int64_t tasks, const Work& work) {
  double best = 0;
  for (int attempt = 0; attempt < tries; ++attempt) {
    std::atomic<int64_t> done = 0;
    const int64_t start = os::monotonic_nanoseconds();
    parallel.for_each(tasks, Parallel::kWorthSharing, [&](int64_t task, int) { done += work(task); });
    const int64_t nanoseconds = std::max<int64_t>(os::monotonic_nanoseconds() - start, 1);
    best = std::max(best, 1e9 * static_cast<double>(done) / static_cast<double>(nanoseconds));
  }
  return static_cast<uint64_t>(best);
}

}  // namespace

Peaks measure_peaks(Runtime& runtime) {
  constexpr int64_t kRounds = 250'000;
  constexpr int64_t kPieces = 256;
  constexpr int64_t kPieceBytes = 512 << 10;
  constexpr int64_t kPieceLength = kPieceBytes / sizeof(float);
  Heap heap(runtime.memory());
  const Heap::Call call(heap);
  const Parallel parallel(runtime.pool(), heap);
  const Kernels& kernels = runtime.kernels();

  const auto multiply = [&](int64_t) {
    float sink = 0.5F;
    return 2 * kernels.exercise_multipliers(kRounds, &sink);
  };
  const Buffer memory(heap, kPieces * kPieceBytes);
  // Pages that were never written would all be the same one.
  std::fill_n(memory.as<float>(), kPieces * kPieceLength, 1.0F);
  const auto read = [&](int64_t piece) {
    float sum = 0;
    kernels.fold_rows(Fold::kSum, memory.as<float>() + piece * kPieceLength, 1, kPieceLength, 1, &sum);
    return kPieceBytes;
  };
  return {best_rate(parallel, 20, parallel.slots(), multiply), best_rate(parallel, 4, kPieces, read)};
}

}  // namespace inlay
