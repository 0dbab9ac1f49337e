#include <malloc.h>
#include <windows.h>
#include <winternl.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "base/exit_windows.h"
#include "base/os.h"

namespace inlay::os {
namespace {

constexpr size_t kSmallestMapping = size_t{128} << 10;

#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"  // GCC 12 takes MinGW's read of the thread's block for a null pointer
#endif
// No header names PEB::LoaderLock, whose place has been the same since Windows NT 4.
bool holds_loader_lock() {
  constexpr size_t kOffset = sizeof(void*) == 8 ? 0x110 : 0xA0;
  const auto* block = reinterpret_cast<const char*>(NtCurrentTeb()->ProcessEnvironmentBlock);
  const auto* lock = *reinterpret_cast<const RTL_CRITICAL_SECTION* const*>(block + kOffset);
  return reinterpret_cast<uintptr_t>(lock->OwningThread) == GetCurrentThreadId();
}
#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

}  // namespace

void* allocate(size_t bytes, size_t alignment) {
  if (bytes >= kSmallestMapping) return VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  return _aligned_malloc(bytes, alignment);
}

void deallocate(void* memory, size_t bytes) {
  if (bytes >= kSmallestMapping) {
    VirtualFree(memory, 0, MEM_RELEASE);
  } else {
    _aligned_free(memory);
  }
}

int64_t monotonic_nanoseconds() {
  constexpr int64_t kSecond = 1'000'000'000;
  LARGE_INTEGER ticks;
  LARGE_INTEGER rate;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  return ticks.QuadPart / rate.QuadPart * kSecond + ticks.QuadPart % rate.QuadPart * kSecond / rate.QuadPart;
}

int usable_cores() {
  DWORD_PTR allowed = 0;
  DWORD_PTR system = 0;
  if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &system) == 0 || allowed == 0) allowed = ~DWORD_PTR{0};
  DWORD bytes = 0;
  GetLogicalProcessorInformation(nullptr, &bytes);
  std::vector<SYSTEM_LOGICAL_PROCESSOR_INFORMATION> entries(bytes / sizeof(SYSTEM_LOGICAL_PROCESSOR_INFORMATION));
  if (GetLogicalProcessorInformation(entries.data(), &bytes) == 0) return 1;
  int cores = 0;
  for (const auto& entry : entries) {
    if (entry.Relationship == RelationProcessorCore && (entry.ProcessorMask & allowed) != 0) ++cores;
  }
  return std::max(cores, 1);
}

bool other_threads_were_ended() { return process_is_exiting(); }

void yield() { SwitchToThread(); }

// Under the loader's lock a thread can neither begin nor end, so finish() never depends on either: it cancels a
// thread that has not begun, and otherwise waits for the body to return. It then lingers for the thread's end, so that
// an exit or unload right after does not meet it half-way. The two sides share this, and the last frees it.
struct WorkerThread::State {
  enum class Phase { kCreated, kRunning, kCancelled };

  Body body = nullptr;
  void* argument = nullptr;
  HMODULE library = nullptr;
  HANDLE thread = nullptr;  // the starter's
  HANDLE wakeup = nullptr;
  HANDLE body_returned = nullptr;
  std::atomic<Phase> phase = Phase::kCreated;
  std::atomic<int> owners = 1;

  bool leave_created_for(Phase next) {
    Phase expected = Phase::kCreated;
    return phase.compare_exchange_strong(expected, next);
  }

  void release() {
    if (--owners > 0) return;
    if (wakeup != nullptr) CloseHandle(wakeup);
    if (body_returned != nullptr) CloseHandle(body_returned);
    delete this;
  }

  static DWORD WINAPI entry(void* self) {
    auto* state = static_cast<State*>(self);
    if (state->leave_created_for(Phase::kRunning)) {
      state->body(state->argument);
      SetEvent(state->body_returned);
    }
    // The thread's own reference keeps its code mapped until it has left it.
    HMODULE library = state->library;
    state->release();
    FreeLibraryAndExitThread(library, 0);
  }
};

bool WorkerThread::start(Body body, void* argument) {
  constexpr SIZE_T kStackBytes = 256 << 10;
  state_ = new State{.body = body, .argument = argument};
  state_->wakeup = CreateEventW(nullptr, FALSE, FALSE, nullptr);
  state_->body_returned = CreateEventW(nullptr, TRUE, FALSE, nullptr);
  if (state_->wakeup != nullptr && state_->body_returned != nullptr &&
      GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, reinterpret_cast<LPCWSTR>(&State::entry),
                         &state_->library) != 0) {
    ++state_->owners;
    state_->thread =
        CreateThread(nullptr, kStackBytes, State::entry, state_, STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
    if (state_->thread != nullptr) return true;
    --state_->owners;
    FreeLibrary(state_->library);
  }
  state_->release();
  state_ = nullptr;
  return false;
}

void WorkerThread::sleep() { WaitForSingleObject(state_->wakeup, INFINITE); }

void WorkerThread::wake() { SetEvent(state_->wakeup); }

void WorkerThread::finish(int64_t linger_until) {
  if (!state_->leave_created_for(State::Phase::kCancelled) && !process_is_exiting()) {
    WaitForSingleObject(state_->body_returned, INFINITE);
  }
  const int64_t linger_ms = (linger_until - monotonic_nanoseconds()) / 1'000'000;
  if (linger_ms > 0 && !process_is_exiting() && !holds_loader_lock()) {
    WaitForSingleObject(state_->thread, static_cast<DWORD>(linger_ms));
  }
  CloseHandle(state_->thread);
  state_->release();
  state_ = nullptr;
}

}  // namespace inlay::os
