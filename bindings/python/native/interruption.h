// Ctrl-C during a long call. Python would see it only afterwards, so the main thread takes the signal over meanwhile.
#pragma once

#include <atomic>
#include <csignal>

#include "objects.h"

namespace inlay::python {

class Interruption {
 public:
  static inline unsigned long main_thread = 0;

  // A signal cancels the runner, if there is one.
  explicit Interruption(inlay_runner* runner) : armed_(PyThread_get_thread_ident() == main_thread) {
    if (!armed_) return;
    runner_ = runner;
    struct sigaction ours = {};
    ours.sa_handler = handle;
    ours.sa_flags = SA_RESTART;
    sigaction(SIGINT, &ours, &previous_);
  }

  // Hands a signal on to Python's own handler.
  ~Interruption() {
    if (!armed_) return;
    sigaction(SIGINT, &previous_, nullptr);
    inlay_runner* runner = runner_.exchange(nullptr);
    // The handler may be running on any thread.
    while (handlers_ > 0) continue;
    if (!signalled_.exchange(false)) return;
    inlay_runner_clear_cancel(runner);
    std::raise(SIGINT);
  }

  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  bool happened() const { return armed_ && signalled_; }

 private:
  static void handle(int /*signal*/) {
    ++handlers_;
    inlay_runner_cancel(runner_);
    signalled_ = true;
    --handlers_;
  }

  static inline std::atomic<inlay_runner*> runner_;
  static inline std::atomic<bool> signalled_;
  static inline std::atomic<int> handlers_;

  bool armed_;
  struct sigaction previous_ = {};
};

// Calls work(interruption) without the interpreter's lock. If a signal cancels it and Python's handler raises nothing,
// it starts again.
template <class Work>
void interruptibly(inlay_runner* runner, const Work& work) {
  while (true) {
    try {
      const Interruption interruption(runner);
      const Unlocked unlocked;
      return work(interruption);
    } catch (const Error& error) {
      if (error.status() != INLAY_ERROR_CANCELLED) throw;
      if (PyErr_CheckSignals() != 0) throw Raised();
    }
  }
}

}  // namespace inlay::python
