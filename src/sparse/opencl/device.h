// A queue, ours or the caller's, with the programs that were built for it.
#pragma once

#include <string>

#include "sparse/csr.h"
#include "sparse/opencl/driver.h"

namespace inlay::sparse {

struct DeviceChoice {
  cl_context context = nullptr;
  cl_device_id device = nullptr;
  cl_command_queue queue = nullptr;
  uint32_t index = 0;
  const char* library = nullptr;
};

// The kernels of program.h, in one precision.
struct DeviceProgram {
  Held<cl_program> program;
  Held<cl_kernel> pass;
  Held<cl_kernel> total;
  Held<cl_kernel> watch;
  Held<cl_kernel> clear;
};

// Which buffer a cl_mem is a part of, and where.
struct Region {
  cl_mem whole;
  int64_t offset;
  int64_t bytes;
};

class Device {
 public:
  enum class Use : uint8_t { kRead, kWrite, kBoth };

  explicit Device(const DeviceChoice& choice);

  const Driver& cl() const { return cl_; }
  cl_context context() const { return context_.get(); }
  cl_device_id id() const { return device_; }
  cl_command_queue queue() const { return queue_.get(); }
  const std::string& name() const { return name_; }

  // On a CPU each group is one item that walks a run of rows. Elsewhere neighbouring items take neighbouring rows.
  int64_t group_size() const { return group_size_; }
  int64_t most_groups() const { return most_groups_; }

  // Built on first need.
  const DeviceProgram& program(Precision precision);

  Held<cl_mem> allocate(int64_t bytes, const void* content = nullptr);
  Held<cl_mem> retain(cl_mem buffer);
  // Throws unless it is a buffer of this context that has the bytes, and that kernels may use so.
  Region check(cl_mem buffer, int64_t bytes, Use use, const char* name) const;

  // Each of these starts after all that came before it. Transfers are complete when they return.
  void read(cl_mem from, int64_t offset, void* to, int64_t bytes);
  void write(cl_mem to, int64_t offset, const void* from, int64_t bytes);
  template <class... Arguments>
  void launch(const Held<cl_kernel>& kernel, int64_t groups, int64_t group_size, const Arguments&... arguments) {
    cl_uint index = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a cl_mem is a pointer
    (check_cl(cl_.SetKernelArg(kernel.get(), index++, sizeof arguments, &arguments), "setting an argument"), ...);
    enqueue(kernel.get(), groups, group_size);
  }
  void finish();

 private:
  void adopt_queue(const DeviceChoice& choice);
  void make_queue(const DeviceChoice& choice);
  std::string text_of(cl_device_info what) const;
  DeviceProgram build(Precision precision);
  void keep_order();
  void enqueue(cl_kernel kernel, int64_t groups, int64_t group_size);

  Driver cl_;
  Held<cl_context> context_;
  Held<cl_command_queue> queue_;
  cl_device_id device_ = nullptr;
  std::string name_;
  bool is_out_of_order_ = false;
  int64_t group_size_ = 1;
  int64_t most_groups_ = 1;
  DeviceProgram programs_[2];
};

}  // namespace inlay::sparse
