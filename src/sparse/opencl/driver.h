// The OpenCL library, opened on request, and owners for its objects.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <utility>

#include "base/fp_state.h"
#include "base/library.h"
#include "base/os.h"

namespace inlay::sparse {

// clang-format off
#define INLAY_OPENCL_FUNCTIONS(F)                                                                                     \
  F(GetPlatformIDs) F(GetDeviceIDs) F(GetDeviceInfo) F(CreateContext) F(GetContextInfo) F(RetainContext)              \
  F(ReleaseContext) F(CreateCommandQueue) F(GetCommandQueueInfo) F(RetainCommandQueue) F(ReleaseCommandQueue)         \
  F(CreateBuffer) F(GetMemObjectInfo) F(RetainMemObject) F(ReleaseMemObject) F(CreateProgramWithSource)               \
  F(BuildProgram) F(GetProgramBuildInfo) F(ReleaseProgram) F(CreateKernel) F(SetKernelArg)                            \
  F(ReleaseKernel) F(EnqueueNDRangeKernel) F(EnqueueReadBuffer) F(EnqueueWriteBuffer) F(EnqueueCopyBuffer)            \
  F(EnqueueBarrierWithWaitList) F(Finish)
// clang-format on

class Driver {
 public:
  // The system's if the path is null.
  explicit Driver(const char* path);

#define INLAY_DECLARE(name) decltype(&cl##name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  INLAY_OPENCL_FUNCTIONS(INLAY_DECLARE)
#undef INLAY_DECLARE

 private:
  Library library_;
};

// Throws unless the code is CL_SUCCESS. `doing` reads like "creating a buffer".
void check_cl(cl_int code, const char* doing);

// Holds one reference.
template <class Handle>
class Held {
 public:
  using Release = cl_int(CL_API_CALL*)(Handle);

  Held() = default;
  Held(Handle handle, Release release) : handle_(handle), release_(release) {}
  Held(Held&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)), release_(other.release_) {}
  Held& operator=(Held&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(release_, other.release_);
    return *this;
  }
  ~Held() {
    // Once the system has ended the driver's threads, a call could wait for them for ever.
    if (handle_ == nullptr || os::other_threads_were_ended()) return;
    const FpScope scope;
    release_(handle_);
  }

  Handle get() const { return handle_; }

 private:
  Handle handle_ = nullptr;
  Release release_ = nullptr;
};

// One of OpenCL's Get*Info answers.
template <class T, class Getter, class Handle>
T info_of(Getter getter, Handle handle, cl_uint what, const char* doing) {
  T value{};
  check_cl(getter(handle, what, sizeof value, &value, nullptr), doing);  // NOLINT(bugprone-sizeof-expression)
  return value;
}

}  // namespace inlay::sparse
