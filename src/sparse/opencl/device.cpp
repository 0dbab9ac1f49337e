#include "sparse/opencl/device.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "sparse/backend.h"
#include "sparse/opencl/program.h"

namespace inlay::sparse {
namespace {

constexpr const char* kAsking = "describing the device";

std::vector<cl_device_id> all_devices(const Driver& cl) {
  constexpr cl_uint kMost = 64;
  cl_platform_id platforms[kMost];
  cl_uint platform_count = 0;
  if (cl.GetPlatformIDs(kMost, platforms, &platform_count) != CL_SUCCESS) return {};
  std::vector<cl_device_id> devices;
  for (cl_uint i = 0; i < std::min(platform_count, kMost); ++i) {
    cl_device_id found[kMost];
    cl_uint count = 0;
    if (cl.GetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, kMost, found, &count) == CL_SUCCESS)
      devices.insert(devices.end(), found, found + std::min(count, kMost));
  }
  std::stable_partition(devices.begin(), devices.end(), [&](cl_device_id device) {
    return (info_of<cl_device_type>(cl.GetDeviceInfo, device, CL_DEVICE_TYPE, kAsking) & CL_DEVICE_TYPE_GPU) != 0;
  });
  return devices;
}

std::vector<cl_device_id> devices_of(const Driver& cl, cl_context context) {
  constexpr const char* kDoing = "describing the context";
  std::vector<cl_device_id> devices(info_of<cl_uint>(cl.GetContextInfo, context, CL_CONTEXT_NUM_DEVICES, kDoing));
  const size_t bytes = devices.size() * sizeof(void*);
  check_cl(cl.GetContextInfo(context, CL_CONTEXT_DEVICES, bytes, devices.data(), nullptr), kDoing);
  return devices;
}

}  // namespace

Device::Device(const DeviceChoice& choice) : cl_(choice.library) {
  choice.queue != nullptr ? adopt_queue(choice) : make_queue(choice);
  name_ = printable(text_of(CL_DEVICE_NAME));
  const std::string version = text_of(CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1"))
    unsupported("the device ", Quoted{name_}, " has ", version, ", but OpenCL 1.2 is needed");
  const bool is_cpu =
      info_of<cl_device_type>(cl_.GetDeviceInfo, device_, CL_DEVICE_TYPE, kAsking) == CL_DEVICE_TYPE_CPU;
  const auto largest = info_of<size_t>(cl_.GetDeviceInfo, device_, CL_DEVICE_MAX_WORK_GROUP_SIZE, kAsking);
  group_size_ = is_cpu ? 1 : static_cast<int64_t>(std::bit_floor(std::clamp<size_t>(largest, 1, 256)));
  most_groups_ = 8 * int64_t{info_of<cl_uint>(cl_.GetDeviceInfo, device_, CL_DEVICE_MAX_COMPUTE_UNITS, kAsking)};
}

void Device::adopt_queue(const DeviceChoice& choice) {
  constexpr const char* kDoing = "describing the queue";
  auto* context = info_of<cl_context>(cl_.GetCommandQueueInfo, choice.queue, CL_QUEUE_CONTEXT, kDoing);
  device_ = info_of<cl_device_id>(cl_.GetCommandQueueInfo, choice.queue, CL_QUEUE_DEVICE, kDoing);
  if (choice.context != nullptr && choice.context != context)
    fail(Status::kInvalidArgument, "the queue belongs to another context than the one given. Give only the queue");
  if (choice.device != nullptr && choice.device != device_)
    fail(Status::kInvalidArgument, "the queue belongs to another device than the one given. Give only the queue");
  const auto properties =
      info_of<cl_command_queue_properties>(cl_.GetCommandQueueInfo, choice.queue, CL_QUEUE_PROPERTIES, kDoing);
  is_out_of_order_ = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  check_cl(cl_.RetainContext(context), "retaining the context");
  context_ = {context, cl_.ReleaseContext};
  check_cl(cl_.RetainCommandQueue(choice.queue), "retaining the queue");
  queue_ = {choice.queue, cl_.ReleaseCommandQueue};
}

void Device::make_queue(const DeviceChoice& choice) {
  device_ = choice.device;
  if (device_ == nullptr) {
    const std::vector<cl_device_id> devices =
        choice.context != nullptr ? devices_of(cl_, choice.context) : all_devices(cl_);
    if (devices.empty())
      fail(Status::kDevice, "OpenCL has no device here. Install the device's driver, or use the CPU");
    if (choice.index >= devices.size())
      fail(Status::kDevice, "there is no OpenCL device ", choice.index, ": there are ", devices.size(),
           ", counted from 0");
    device_ = devices[choice.index];
  }
  cl_int code = CL_SUCCESS;
  if (choice.context != nullptr) {
    check_cl(cl_.RetainContext(choice.context), "retaining the context");
    context_ = {choice.context, cl_.ReleaseContext};
  } else {
    auto* platform = info_of<cl_platform_id>(cl_.GetDeviceInfo, device_, CL_DEVICE_PLATFORM, kAsking);
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform),
                                                0};
    context_ = {cl_.CreateContext(properties, 1, &device_, nullptr, nullptr, &code), cl_.ReleaseContext};
    check_cl(code, "creating a context");
  }
  queue_ = {cl_.CreateCommandQueue(context(), device_, 0, &code), cl_.ReleaseCommandQueue};
  check_cl(code, "creating a queue");
}

std::string Device::text_of(cl_device_info what) const {
  size_t size = 0;
  check_cl(cl_.GetDeviceInfo(device_, what, 0, nullptr, &size), kAsking);
  std::string value(size, '\0');
  check_cl(cl_.GetDeviceInfo(device_, what, size, value.data(), nullptr), kAsking);
  return value.substr(0, value.find('\0'));
}

const DeviceProgram& Device::program(Precision precision) {
  DeviceProgram& program = programs_[static_cast<int>(precision)];
  if (program.program.get() == nullptr) program = build(precision);
  return program;
}

DeviceProgram Device::build(Precision precision) {
  const bool is_double = precision == Precision::kDouble;
  cl_device_fp_config doubles = 0;
  cl_.GetDeviceInfo(device_, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, nullptr);
  if (is_double && doubles == 0)
    unsupported("the device ", Quoted{name_}, " has no double precision. Use float32, another device or the CPU");

  DeviceProgram made;
  cl_int code = CL_SUCCESS;
  const char* source = kProgramSource;
  made.program = {cl_.CreateProgramWithSource(context(), 1, &source, nullptr, &code), cl_.ReleaseProgram};
  check_cl(code, "creating a program");
  // Without -w some compilers print the number of their warnings.
  const std::string options =
      text("-w -DIS_DOUBLE=", int{is_double}, " -DGROUP=", group_size_, " -DHALT=", Slot{kHalt},
           " -DSTEP=", Slot{kStep}, " -DTARGET=", Slot{kTarget}, " -DBEST=", Slot{kBest}, " -DAT_BEST=", Slot{kAtBest});
  code = cl_.BuildProgram(made.program.get(), 1, &device_, options.c_str(), nullptr, nullptr);
  if (code == CL_BUILD_PROGRAM_FAILURE) {
    size_t size = 0;
    cl_.GetProgramBuildInfo(made.program.get(), device_, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
    std::string log(size, '\0');
    cl_.GetProgramBuildInfo(made.program.get(), device_, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
    fail(Status::kDevice, "the device ", Quoted{name_}, " cannot compile Inlay's kernels: ", log.substr(0, 1000));
  }
  check_cl(code, "building a program");
  const auto kernel = [&](const char* name) {
    Held<cl_kernel> held(cl_.CreateKernel(made.program.get(), name, &code), cl_.ReleaseKernel);
    check_cl(code, "creating a kernel");
    return held;
  };
  made.pass = kernel("pass");
  made.total = kernel("total");
  made.watch = kernel("watch");
  made.clear = kernel("clear");
  return made;
}

Held<cl_mem> Device::allocate(int64_t bytes, const void* content) {
  cl_int code = CL_SUCCESS;
  const bool copies = content != nullptr && bytes > 0;
  Held<cl_mem> buffer(cl_.CreateBuffer(context(), CL_MEM_READ_WRITE | (copies ? CL_MEM_COPY_HOST_PTR : 0),
                                       static_cast<size_t>(copies ? bytes : std::max<int64_t>(bytes, 8)),
                                       copies ? const_cast<void*>(content) : nullptr, &code),
                      cl_.ReleaseMemObject);
  check_cl(code, "creating a buffer");
  return buffer;
}

Held<cl_mem> Device::retain(cl_mem buffer) {
  check_cl(cl_.RetainMemObject(buffer), "retaining a buffer");
  return {buffer, cl_.ReleaseMemObject};
}

Region Device::check(cl_mem buffer, int64_t bytes, Use use, const char* name) const {
  constexpr const char* kDoing = "describing a buffer";
  const auto refuse = [name](const auto&... why) {
    fail(Status::kInvalidArgument, "the buffer ", Quoted{name}, why...);
  };
  if (buffer == nullptr) refuse(" is NULL");
  if (info_of<cl_context>(cl_.GetMemObjectInfo, buffer, CL_MEM_CONTEXT, kDoing) != context())
    refuse(" belongs to another OpenCL context. Create it in the context of the queue");
  if (info_of<cl_mem_object_type>(cl_.GetMemObjectInfo, buffer, CL_MEM_TYPE, kDoing) != CL_MEM_OBJECT_BUFFER)
    refuse(" is an image");
  const auto size = info_of<size_t>(cl_.GetMemObjectInfo, buffer, CL_MEM_SIZE, kDoing);
  if (size < static_cast<uint64_t>(bytes)) refuse(" is too small: it has ", size, " bytes, but needs ", bytes);
  const auto flags = info_of<cl_mem_flags>(cl_.GetMemObjectInfo, buffer, CL_MEM_FLAGS, kDoing);
  if (use != Use::kWrite && (flags & CL_MEM_WRITE_ONLY) != 0) refuse(" is write-only, but kernels must read it");
  if (use != Use::kRead && (flags & CL_MEM_READ_ONLY) != 0) refuse(" is read-only, but kernels must write it");
  auto* parent = info_of<cl_mem>(cl_.GetMemObjectInfo, buffer, CL_MEM_ASSOCIATED_MEMOBJECT, kDoing);
  const auto offset = info_of<size_t>(cl_.GetMemObjectInfo, buffer, CL_MEM_OFFSET, kDoing);
  return {parent != nullptr ? parent : buffer, static_cast<int64_t>(offset), bytes};
}

void Device::keep_order() {
  if (is_out_of_order_) check_cl(cl_.EnqueueBarrierWithWaitList(queue(), 0, nullptr, nullptr), "enqueuing a barrier");
}

void Device::read(cl_mem from, int64_t offset, void* to, int64_t bytes) {
  if (bytes == 0) return;
  keep_order();
  Held<cl_mem> copy;
  const auto flags = info_of<cl_mem_flags>(cl_.GetMemObjectInfo, from, CL_MEM_FLAGS, "describing a buffer");
  if ((flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0) {
    copy = allocate(bytes);
    check_cl(cl_.EnqueueCopyBuffer(queue(), from, copy.get(), offset, 0, bytes, 0, nullptr, nullptr),
             "copying a buffer");
    return read(copy.get(), 0, to, bytes);
  }
  check_cl(cl_.EnqueueReadBuffer(queue(), from, CL_TRUE, offset, bytes, to, 0, nullptr, nullptr), "reading a buffer");
}

void Device::write(cl_mem to, int64_t offset, const void* from, int64_t bytes) {
  if (bytes == 0) return;
  keep_order();
  check_cl(cl_.EnqueueWriteBuffer(queue(), to, CL_TRUE, offset, bytes, from, 0, nullptr, nullptr), "writing a buffer");
}

void Device::enqueue(cl_kernel kernel, int64_t groups, int64_t group_size) {
  const auto local = static_cast<size_t>(group_size);
  const size_t global = static_cast<size_t>(groups) * local;
  keep_order();
  check_cl(cl_.EnqueueNDRangeKernel(queue(), kernel, 1, nullptr, &global, &local, 0, nullptr, nullptr),
           "running a kernel");
}

void Device::finish() { check_cl(cl_.Finish(queue()), "waiting for the queue"); }

}  // namespace inlay::sparse
