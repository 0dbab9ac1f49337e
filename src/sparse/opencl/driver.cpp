#include "sparse/opencl/driver.h"

#include "base/error.h"

namespace inlay::sparse {
namespace {

Library open_driver(const char* path) try {
  return path != nullptr ? Library(path, Library::Stay::kForGood)
                         : Library::of_the_system("libOpenCL.so.1", "OpenCL.dll");
} catch (const Error& error) {
  if (error.status() == Status::kOutOfMemory) throw;
  if (path != nullptr) fail(Status::kDevice, path, ": ", error.what());
  fail(Status::kDevice,
       "there is no OpenCL library on this system. Install the device's OpenCL driver, or use the CPU");
}

const char* meaning_of(cl_int code) {
  switch (code) {
    case CL_DEVICE_NOT_AVAILABLE: return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE: return "the driver has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY: return "it is out of memory";
    case CL_OUT_OF_RESOURCES: return "the device is out of resources";
    case CL_INVALID_BUFFER_SIZE: return "the buffer is larger than the device allows";
    case CL_INVALID_DEVICE: return "the device is not valid, or not one of the context's";
    case CL_INVALID_CONTEXT: return "the context is not valid";
    case CL_INVALID_COMMAND_QUEUE: return "the queue is not valid";
    case CL_INVALID_MEM_OBJECT: return "the buffer is not a valid cl_mem";
    default: return "see the driver's manual";
  }
}

}  // namespace

Driver::Driver(const char* path) : library_(open_driver(path)) {
  const auto find = [this]<class Function>(Function& function, const char* name) {
    function = library_.find<Function>(name);
    if (function == nullptr) fail(Status::kDevice, "the OpenCL library lacks ", name, ". Install one for OpenCL 1.2");
  };
#define INLAY_FIND(name) find(name, "cl" #name);
  INLAY_OPENCL_FUNCTIONS(INLAY_FIND)
#undef INLAY_FIND
}

void check_cl(cl_int code, const char* doing) {
  if (code == CL_SUCCESS) return;
  const bool is_memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
  fail(is_memory ? Status::kOutOfMemory : Status::kDevice, "OpenCL failed while ", doing, ": ", meaning_of(code),
       " (error ", code, ")");
}

}  // namespace inlay::sparse
