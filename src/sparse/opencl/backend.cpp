#include "sparse/opencl/backend.h"

#include <algorithm>
#include <bit>

namespace inlay::sparse {
namespace {

struct DeviceVector final : OwnedVector {
  explicit DeviceVector(Held<cl_mem> held) : buffer(std::move(held)) {}
  Vector get() const override { return buffer.get(); }
  Held<cl_mem> buffer;
};

template <class T>
class DeviceBackend final : public Backend {
 public:
  DeviceBackend(Device& device, Heap& heap, Precision precision)
      : Backend(precision),
        device_(device),
        heap_(heap),
        program_(device.program(precision)),
        sums_(device.allocate(2 * device.most_groups() * kBytes)) {}

  bool is_cpu() const override { return false; }

  std::unique_ptr<OwnedVector> allocate(int64_t length) override {
    return std::make_unique<DeviceVector>(device_.allocate(length * kBytes));
  }
  void write(Vector to, const void* from, int64_t length) override {
    device_.write(static_cast<cl_mem>(to), 0, from, length * kBytes);
  }
  void read(Vector from, void* to, int64_t length) override {
    device_.read(static_cast<cl_mem>(from), 0, to, length * kBytes);
  }
  void clear(Vector vector, int64_t length) override {
    device_.launch(program_.clear, groups_for(length, length), device_.group_size(), vector,
                   static_cast<cl_uint>(length));
  }

  std::unique_ptr<Operator> upload(Csr matrix) override {
    CsrView host = matrix.view();
    Array<float> floats;
    if (precision() == Precision::kFloat) {
      floats = rounded(heap_, matrix.values, host.entries);
      host.values = floats.data();
      host.precision = Precision::kFloat;
    }
    return std::make_unique<DeviceOperator>(DeviceOperator::of(device_, host));
  }

  void reserve_slots(int32_t count) override {
    host_slots_ = Array<T>(heap_, count, 0);
    slots_ = device_.allocate(count * kBytes, host_slots_.data());
  }
  void write_slots(Slot first, const double* from, int32_t count) override {
    std::transform(from, from + count, host_slots_.data(), [](double value) { return static_cast<T>(value); });
    device_.write(slots_.get(), first * kBytes, host_slots_.data(), count * kBytes);
  }
  void read_slots(Slot first, double* to, int32_t count) override {
    device_.read(slots_.get(), first * kBytes, host_slots_.data(), count * kBytes);
    std::copy_n(host_slots_.data(), count, to);
  }

  void run(const Pass& pass) override {
    const DeviceOperator none;
    const auto& a = pass.matrix != nullptr ? *static_cast<const DeviceOperator*>(pass.matrix) : none;
    const bool is_precise = pass.precise && precision() == Precision::kFloat;
    const int64_t lanes = is_precise ? 1 : lanes_for(a.entries, pass.length);
    cl_int at[16] = {};
    T factors[4] = {};
    int index = 0;
    for (const Term* term : {&pass.first, &pass.second, &pass.third}) {
      const Coefficient& c = term->coefficient;
      std::copy_n(c.over, 2, at + 4 * index);
      std::copy_n(c.under, 2, at + 4 * index + 2);
      at[12] |= c.roots_the_ratio ? 1 << index : 0;
      factors[index++] = static_cast<T>(c.factor);
    }
    at[13] = static_cast<cl_int>(lanes);
    at[14] = is_precise ? 1 : 0;
    const bool has_sums = pass.square != kUnread || pass.product != kUnread;
    const int64_t groups = groups_for(pass.length * lanes, pass.length + a.entries);
    device_.launch(program_.pass, groups, device_.group_size(), slots_.get(), has_sums ? sums_.get() : nullptr,
                   static_cast<cl_uint>(pass.length), at, factors, a.starts.get(), a.columns.get(), a.values.get(),
                   pass.first.vector, pass.second.vector, pass.third.vector, pass.scale, pass.out, pass.partner,
                   pass.weights, pass.best);
    if (!has_sums) return;
    device_.launch(program_.total, 2, device_.group_size(), slots_.get(), sums_.get(), static_cast<cl_uint>(groups),
                   pass.square, pass.product);
  }

  void watch(const Watch& watch) override {
    const cl_int at[4] = {watch.residual, watch.record, watch.vital[0], watch.vital[1]};
    device_.launch(program_.watch, 1, 1, slots_.get(), at);
  }

  void finish() override { device_.finish(); }

 private:
  static constexpr int64_t kBytes = sizeof(T);

  // How many items share a row: each should have about four of its entries.
  int64_t lanes_for(int64_t entries, int64_t rows) const {
    const auto wanted = static_cast<uint64_t>(std::clamp<int64_t>(entries / std::max<int64_t>(rows, 1) / 3, 1, 32));
    return std::min(static_cast<int64_t>(std::bit_floor(wanted)), device_.group_size());
  }

  int64_t groups_for(int64_t items, int64_t elements) const {
    constexpr int64_t kWorthAThread = 32768;
    const int64_t wanted = device_.group_size() == 1 ? elements / kWorthAThread : ceil_div(items, device_.group_size());
    return std::clamp<int64_t>(wanted, 1, device_.most_groups());
  }

  Device& device_;
  Heap& heap_;
  const DeviceProgram& program_;
  Held<cl_mem> sums_;
  Held<cl_mem> slots_;
  Array<T> host_slots_;
};

}  // namespace

DeviceOperator DeviceOperator::of(Device& device, const CsrView& host) {
  DeviceOperator made;
  made.starts = device.allocate((host.rows + 1) * 4, host.starts);
  made.columns = device.allocate(host.entries * 4, host.indices);
  made.values = device.allocate(host.entries * bytes_of(host.precision), host.values);
  made.entries = host.entries;
  return made;
}

std::unique_ptr<Backend> make_device_backend(Device& device, Heap& heap, Precision precision) {
  if (precision == Precision::kFloat) return std::make_unique<DeviceBackend<float>>(device, heap, precision);
  return std::make_unique<DeviceBackend<double>>(device, heap, precision);
}

}  // namespace inlay::sparse
