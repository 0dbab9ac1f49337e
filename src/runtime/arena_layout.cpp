#include "runtime/arena_layout.h"

#include <algorithm>

#include "base/checked.h"
#include "base/memory.h"
#include "base/poison.h"

namespace inlay {

ArenaLayout::ArenaLayout(size_t most_blocks) {
  blocks_.reserve(most_blocks);
  gaps_.reserve(most_blocks);
}

void ArenaLayout::clear() {
  blocks_.clear();
  gaps_.clear();
  top_ = peak_ = 0;
}

ArenaLayout::Block ArenaLayout::add(int64_t bytes) {
  // The tightest of the first few gaps: a graph with thousands must not take quadratic time.
  constexpr ptrdiff_t kMostGapsTried = 64;
  bytes = round_up(bytes, kAlignment) + (kChecksAddresses ? kAlignment : 0);  // see ArenaWatch
  auto best = gaps_.end();
  for (auto gap = gaps_.begin(); gap != gaps_.end() && gap - gaps_.begin() < kMostGapsTried; ++gap) {
    if (gap->bytes >= bytes && (best == gaps_.end() || gap->bytes < best->bytes)) best = gap;
  }
  if (best == gaps_.end()) {
    blocks_.push_back({top_, bytes, 1});
    top_ = checked_size(top_ + bytes);
    peak_ = std::max(peak_, top_);
  } else {
    blocks_.push_back({best->offset, bytes, 1});
    best->offset += bytes;
    best->bytes -= bytes;
    if (best->bytes == 0) gaps_.erase(best);
  }
  return static_cast<Block>(blocks_.size() - 1);
}

void ArenaLayout::release(Block block) {
  if (--blocks_[block].holders > 0 || blocks_[block].bytes == 0) return;
  Span freed = blocks_[block];
  auto next = std::lower_bound(gaps_.begin(), gaps_.end(), freed,
                               [](const Span& a, const Span& b) { return a.offset < b.offset; });
  if (next != gaps_.end() && next->offset == freed.offset + freed.bytes) {
    freed.bytes += next->bytes;
    next = gaps_.erase(next);
  }
  if (next != gaps_.begin() && (next - 1)->offset + (next - 1)->bytes == freed.offset) {
    freed.offset = (next - 1)->offset;
    freed.bytes += (next - 1)->bytes;
    next = gaps_.erase(next - 1);
  }
  if (freed.offset + freed.bytes == top_) {
    top_ = freed.offset;
  } else {
    // Keeping ever more gaps in order would take quadratic time.
    constexpr size_t kMostGapsKept = 2048;
    gaps_.insert(next, freed);
    if (gaps_.size() > kMostGapsKept) gaps_.pop_back();
  }
}

}  // namespace inlay
