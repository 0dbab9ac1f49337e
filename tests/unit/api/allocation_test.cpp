// Prepared and repeated runs allocate nothing. This replaces operator new, so it is a program of its own.
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <inlay/sparse.hpp>
#include <new>

#include "unit/api/rig.h"
#include "unit/counting_allocator.h"

namespace {
std::atomic<int64_t> calls_of_new = 0;
}  // namespace

// Every form that frees through these must be replaced too, or AddressSanitizer sees a mismatch.
void* operator new(size_t size, const std::nothrow_t&) noexcept {
  ++calls_of_new;
  return std::malloc(size > 0 ? size : 1);
}
void* operator new(size_t size) {
  void* memory = operator new(size, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new[](size_t size) { return operator new(size); }
void* operator new[](size_t size, const std::nothrow_t&) noexcept { return operator new(size, std::nothrow); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete[](void* memory, size_t) noexcept { std::free(memory); }

namespace inlay::test {
namespace {

class AllocationTest : public testing::TestWithParam<int32_t> {
 protected:
  Rig load(const std::string& bytes) { return Rig(bytes, counted_options()); }

  inlay_runtime_options counted_options() {
    inlay_runtime_options options = with_threads(GetParam());
    options.allocate = CountingAllocator::allocate;
    options.deallocate = CountingAllocator::deallocate;
    options.allocator_user = &allocator_;
    return options;
  }

  // Over a few runs, each as a host would do it: set `x`, run, and look at an output.
  int64_t allocations_in_runs(Rig& rig, const char* output, const inlay_tensor* x = nullptr) const {
    const int64_t before = calls_of_new + allocator_.calls;
    for (int run = 0; run < 4; ++run) {
      if (x != nullptr) rig.set("x", *x);
      rig.run();
      rig.view(output);
    }
    return calls_of_new + allocator_.calls - before;
  }

  CountingAllocator allocator_;
  const Dims image_shape_ = {1, kConvChannels, 32, 32};
  Floats values_ = seeded_values(kConvChannels * 32 * 32 + 1, 1);
  const inlay_tensor image_ = float_tensor(values_.data(), image_shape_);
};

INSTANTIATE_TEST_SUITE_P(, AllocationTest, testing::Values(1, 3), testing::PrintToStringParamName());

TEST_P(AllocationTest, OnlyTheFirstUnpreparedRunAllocates) {
  const std::string bytes = conv_model();
  const int64_t before_loading = calls_of_new;
  Rig rig = load(bytes);
  // Both counters must be seen to count.
  EXPECT_GT(calls_of_new, before_loading);
  const int64_t before_running = allocator_.calls;
  rig.set("x", image_);
  rig.run();
  EXPECT_GT(allocator_.calls, before_running);
  EXPECT_EQ(allocations_in_runs(rig, "y", &image_), 0);
}

TEST_P(AllocationTest, NoneAfterPrepare) {
  Rig rig = load(conv_model());
  rig.set("x", image_);
  rig.prepare();
  EXPECT_EQ(allocations_in_runs(rig, "y", &image_), 0);
}

TEST_P(AllocationTest, NoneWithAnUnalignedInput) {
  Rig rig = load(conv_model());
  rig.set("x", float_tensor(reinterpret_cast<char*>(values_.data()) + 1, image_shape_));
  rig.prepare();
  EXPECT_EQ(allocations_in_runs(rig, "y"), 0);
}

TEST_P(AllocationTest, NoneWithAnOutputBoundOverTheInput) {
  Rig rig = load(conv_model());
  rig.set("x", image_);
  rig.bind("y", values_);
  rig.prepare();
  EXPECT_EQ(allocations_in_runs(rig, "y"), 0);
}

TEST_P(AllocationTest, NoneInAPreparedLoop) {
  for (const int64_t trips : {0, 1, 2, 5}) {
    Rig rig = load(loop_model());
    rig.set("x", values_, {100, kLoopWidth});
    rig.set("trips", trips, {});
    rig.prepare();
    EXPECT_EQ(allocations_in_runs(rig, "y"), 0) << trips;
  }
}

TEST_P(AllocationTest, NoneWithStateFedBack) {
  const int64_t index = 0;
  for (const bool bound : {false, true}) {
    Floats buffer(3);
    Rig rig = load(accumulator_model());
    rig.set("x", values_, {3});
    rig.set("index", index, {1});
    rig.feed_back("sum", "state");
    if (bound) rig.bind("sum", buffer);
    rig.prepare();
    EXPECT_EQ(allocations_in_runs(rig, "sum"), 0) << bound;
  }
}

TEST_P(AllocationTest, NoneInASolve) {
  constexpr int32_t kRows = 20'000;
  std::vector<int32_t> starts = {0};
  std::vector<int32_t> columns;
  Floats entries;
  for (int32_t row = 0; row < kRows; ++row) {
    for (int32_t column = std::max(row - 1, 0); column < std::min(row + 2, kRows); ++column) {
      columns.push_back(column);
      entries.push_back(column == row ? 3 : -1);
    }
    starts.push_back(static_cast<int32_t>(columns.size()));
  }
  const Floats b = seeded_values(kRows, 2);
  Floats x(kRows);
  const v1::Matrix matrix(v1::Runtime(counted_options()),
                          v1::csr(kRows, kRows, starts.data(), columns.data(), entries.data()));
  v1::SolverOptions options;
  for (options.method = INLAY_METHOD_CG; options.method <= INLAY_METHOD_GMRES; ++options.method) {
    for (options.preconditioner = 1; options.preconditioner <= INLAY_PRECONDITIONER_AMG; ++options.preconditioner) {
      v1::Solver solver(matrix, options);
      const int64_t before = calls_of_new + allocator_.calls;
      EXPECT_GT(solver.solve(b.data(), x.data()).iterations, 0U);
      EXPECT_EQ(calls_of_new + allocator_.calls, before) << options.method << ", " << options.preconditioner;
    }
  }
}

}  // namespace
}  // namespace inlay::test
