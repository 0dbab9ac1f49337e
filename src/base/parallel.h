// How an operator spreads its work over the pool.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "base/checked.h"
#include "base/memory.h"
#include "base/thread_pool.h"

namespace inlay {

// A rough count of cycles on one core. It only steers how work is split, which never changes a result.
using Cycles = double;

class Parallel {
 public:
  // Below this, handing work to another core costs more than it saves.
  static constexpr Cycles kWorthSharing = 24'000;

  Parallel(ThreadPool& pool, const Heap& heap, const std::atomic<bool>* cancel = nullptr)
      : pool_(pool), heap_(heap), cancel_(cancel) {}

  // How many different `slot` values a task may see.
  int slots() const { return pool_.size(); }
  int threads_for(Cycles work) const { return work < kWorthSharing ? 1 : slots(); }

  // Calls body(task, slot) for each task in [0, tasks). The body must not throw.
  template <class Body>
  void for_each(int64_t tasks, Cycles work, const Body& body) const {
    if (tasks == 1) return body(0, 0);
    const auto call = [](const void* closure, int64_t task, int slot) {
      (*static_cast<const Body*>(closure))(task, slot);
    };
    run({call, &body, tasks, cancel_}, work);
  }

  // Calls body(begin, end, slot) on pieces of [0, items).
  template <class Body>
  void for_range(int64_t items, Cycles per_item, const Body& body) const {
    if (items <= 0) return;
    const Cycles work = static_cast<Cycles>(items) * per_item;
    const int64_t piece = work < kWorthSharing ? items : piece_length(items, work);
    for_each(piece == items ? 1 : ceil_div(items, piece), work,
             [&](int64_t task, int slot) { body(task * piece, std::min(items, (task + 1) * piece), slot); });
  }

  // Looks out for a cancel from within tasks. It remembers having seen one, since that may be withdrawn meanwhile.
  class Lookout {
   public:
    explicit Lookout(const std::atomic<bool>* cancel) : cancel_(cancel) {}
    bool must_stop() {
      if (cancel_ != nullptr && cancel_->load(std::memory_order_relaxed)) stopped_ = true;
      return has_stopped();
    }
    bool has_stopped() const { return stopped_.load(std::memory_order_relaxed); }

   private:
    const std::atomic<bool>* cancel_;
    std::atomic<bool> stopped_ = false;
  };

  // Calls body(item, slot, lookout), for items that a file or its data can make far dearer than is `usual`. A cancel is
  // seen between any two.
  template <class Body>
  void for_uneven(int64_t items, Cycles usual, const Body& body) const {
    Lookout lookout(cancel_);
    for_range(items, usual, [&](int64_t begin, int64_t end, int slot) {
      for (int64_t item = begin; item < end && !lookout.must_stop(); ++item) body(item, slot, lookout);
    });
    if (lookout.has_stopped()) throw_cancelled();
  }

  void throw_if_cancelled() const {
    if (cancel_ != nullptr && cancel_->load(std::memory_order_relaxed)) throw_cancelled();
  }

 private:
  void run(const Job& job, Cycles work) const;
  int64_t piece_length(int64_t items, Cycles work) const;
  [[noreturn]] static void throw_cancelled();

  ThreadPool& pool_;
  const Heap& heap_;
  const std::atomic<bool>* cancel_;
};

}  // namespace inlay
