// An OpenCL library that is the system's, except for what it says of a device.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* size_out) {
  __typeof__(&clGetDeviceInfo) real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetDeviceInfo");
  const cl_int code = real(device, name, size, value, size_out);
#ifdef AS_GPU
  if (name == CL_DEVICE_TYPE) *(cl_device_type*)value = CL_DEVICE_TYPE_GPU;
  if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE && *(size_t*)value > 1024) *(size_t*)value = 64;
#else
  if (name == CL_DEVICE_DOUBLE_FP_CONFIG) *(cl_device_fp_config*)value = 0;
#endif
  return code;
}
