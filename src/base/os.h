// Memory, time and threads from the operating system: os_posix.cpp or os_windows.cpp.
#pragma once

#include <cstddef>
#include <cstdint>

namespace inlay::os {

// Null on failure.
void* allocate(size_t bytes, size_t alignment);
void deallocate(void* memory, size_t bytes);

int64_t monotonic_nanoseconds();

// Physical cores within the process's affinity and CPU quota; at least 1.
int usable_cores();

void yield();

// True while Windows ends the process, once it has ended every other thread.
bool other_threads_were_ended();

// A thread that can sleep until woken, and can be ended from anywhere that a host may release a handle: under the
// loader's lock, during exit, or in a forked child. The library stays loaded while one exists.
class WorkerThread {
 public:
  using Body = void (*)(void* argument);

  WorkerThread() = default;
  WorkerThread(const WorkerThread&) = delete;
  WorkerThread& operator=(const WorkerThread&) = delete;

  // False if the system refuses. Throws nothing but std::bad_alloc.
  bool start(Body body, void* argument);
  // On the thread itself. A wake that came first makes it return at once.
  void sleep();
  void wake();
  // Returns once the body has returned, or is known never to run again. The caller has told the body to return.
  // Where the thread's own end may be held up by the host, that is awaited only until the given monotonic time.
  void finish(int64_t linger_until);

  struct State;

 private:
  State* state_ = nullptr;
};

}  // namespace inlay::os
