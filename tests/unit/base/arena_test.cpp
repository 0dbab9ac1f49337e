#include <gtest/gtest.h>

#include <random>

#include "runtime/arena_layout.h"
#include "runtime/arena_watch.h"

namespace inlay {
namespace {

TEST(ArenaLayout, LiveBlocksNeverOverlapAmongThousandsOfGaps) {
  constexpr int kBlocks = 20'000;
  std::mt19937 random;
  ArenaLayout layout(size_t{3} * kBlocks);
  std::vector<std::pair<ArenaLayout::Block, int64_t>> live;
  for (int round = 0; round < 3; ++round) {
    std::shuffle(live.begin(), live.end(), random);
    for (; live.size() > kBlocks / 2; live.pop_back()) layout.release(live.back().first);
    while (live.size() < kBlocks) {
      const auto bytes = static_cast<int64_t>(1 + random() % 500);
      live.emplace_back(layout.add(bytes), bytes);
    }
  }
  std::ranges::sort(live, {}, [&](const auto& block) { return layout.offset(block.first); });
  int64_t end = 0;
  for (const auto& [block, bytes] : live) {
    ASSERT_GE(layout.offset(block), end);
    end = layout.offset(block) + bytes;
  }
  EXPECT_LE(end, layout.total_bytes());
}

#ifdef INLAY_CHECKS_ADDRESSES
TEST(ArenaWatch, OpensOnlyAStepsOwnBytes) {
  MemoryAccount account;
  Heap heap(account);
  const Buffer arena(heap, 256);
  const auto open_bytes = [&] {
    int count = 0;
    for (int at = 0; at < 256; ++at) count += __asan_address_is_poisoned(arena.data() + at) == 0 ? 1 : 0;
    return count;
  };
  Tensor tensor{.data = arena.data() + 64, .type = DType::kFloat32, .shape = {3}};
  Tensor* const outputs[] = {&tensor};
  {
    const ArenaWatch watch(arena);
    watch.set_open({{}, outputs}, arena.data() + 128, 64, true);
    EXPECT_EQ(open_bytes(), 12 + 64);
    watch.set_open({{}, outputs}, arena.data() + 128, 64, false);
    EXPECT_EQ(open_bytes(), 0);
  }
  EXPECT_EQ(open_bytes(), 256);
}
#endif

}  // namespace
}  // namespace inlay
