// An OpenCL library that is the system's, except for what it says of a device.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size, void* param_value,
                       size_t* param_value_size_ret) {
  __typeof__(&clGetDeviceInfo) real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetDeviceInfo");
  const cl_int code = real(device, param_name, param_value_size, param_value, param_value_size_ret);
#ifdef AS_GPU
  if (param_name == CL_DEVICE_TYPE) *(cl_device_type*)param_value = CL_DEVICE_TYPE_GPU;
  if (param_name == CL_DEVICE_MAX_WORK_GROUP_SIZE && *(size_t*)param_value > 1024) *(size_t*)param_value = 64;
#else
  if (param_name == CL_DEVICE_DOUBLE_FP_CONFIG) *(cl_device_fp_config*)param_value = 0;
#endif
  return code;
}
