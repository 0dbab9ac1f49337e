#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <initializer_list>

#include "base/os.h"
#include "base/poison.h"

namespace inlay::os {
namespace {

// Larger blocks are mapped directly: freeing one then returns it to the system, and leaves malloc's thresholds as the
// host had them. The sanitizers only watch malloc.
constexpr size_t kSmallestMapping = kChecksAddresses ? SIZE_MAX : size_t{128} << 10;
constexpr size_t kHugePage = size_t{2} << 20;

size_t whole_pages(size_t bytes) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return (bytes + page - 1) / page * page;
}

void* map(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

// Huge pages save a fault per 4 KiB when weights are loaded, and TLB misses on every run.
void* map_huge(size_t bytes) {
  auto* raw = static_cast<char*>(map(bytes + kHugePage));
  if (raw == nullptr) return nullptr;
  const size_t skipped = (0 - reinterpret_cast<uintptr_t>(raw)) % kHugePage;
  if (skipped > 0) munmap(raw, skipped);
  munmap(raw + skipped + bytes, kHugePage - skipped);
  madvise(raw + skipped, bytes, MADV_HUGEPAGE);
  return raw + skipped;
}

// A reference to the library that holds this code; null in an executable, which needs none.
void* retain_library() {
  Dl_info info{};
  if (dladdr(reinterpret_cast<void*>(&retain_library), &info) == 0) return nullptr;
  Dl_info program{};
  if (dladdr(reinterpret_cast<void*>(getauxval(AT_PHDR)), &program) != 0 &&  // NOLINT(performance-no-int-to-ptr)
      program.dli_fbase == info.dli_fbase) {
    return nullptr;
  }
  return dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

}  // namespace

void* allocate(size_t bytes, size_t alignment) {
  if (bytes >= kSmallestMapping) return bytes >= kHugePage ? map_huge(whole_pages(bytes)) : map(bytes);
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
}

void deallocate(void* memory, size_t bytes) {
  if (bytes >= kSmallestMapping) {
    munmap(memory, bytes);
  } else {
    std::free(memory);
  }
}

int64_t monotonic_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

bool other_threads_were_ended() { return false; }

void yield() { sched_yield(); }

struct WorkerThread::State {
  Body body = nullptr;
  void* argument = nullptr;
  pthread_t thread{};
  sem_t wakeups{};
  pid_t process = 0;
  void* library = nullptr;
};

bool WorkerThread::start(Body body, void* argument) {
  state_ = new State{.body = body, .argument = argument, .process = getpid()};
  sem_init(&state_->wakeups, 0, 0);

  // A new thread inherits this mask, so the host's signals are never delivered to it. Faults stay unblocked, or the
  // host's crash handler would miss them.
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  const auto entry = [](void* state) -> void* {
    static_cast<State*>(state)->body(static_cast<State*>(state)->argument);
    return nullptr;
  };
  const bool started = pthread_create(&state_->thread, nullptr, entry, state_) == 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);

  if (started) {
    // Without it, dlclose before release would unmap the code under the thread.
    state_->library = retain_library();
  } else {
    delete state_;
    state_ = nullptr;
  }
  return started;
}

void WorkerThread::sleep() {
  while (sem_wait(&state_->wakeups) != 0 && errno == EINTR) {
  }
}

void WorkerThread::wake() { sem_post(&state_->wakeups); }

void WorkerThread::finish(int64_t /*linger_until*/) {
  // A forked child has the memory but not the thread.
  if (state_->process == getpid()) pthread_join(state_->thread, nullptr);
  sem_destroy(&state_->wakeups);
  if (state_->library != nullptr) dlclose(state_->library);
  delete state_;
  state_ = nullptr;
}

}  // namespace inlay::os
