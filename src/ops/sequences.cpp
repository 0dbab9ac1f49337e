#include "ops/sequences.h"

namespace inlay {
namespace {

// Calls visit(start, header) for each record.
template <class Visit>
void for_each_record(const Tensor& sequence, const Visit& visit) {
  int64_t start = 0;
  while (start + header_length(sequence.type) <= sequence.count()) {
    int64_t header[kHeaderNumbers];
    copy_bytes(header, sequence.bytes() + start * element_size(sequence.type), sizeof(header));
    if (header[0] < 0 || header[0] > kMaxRank) break;
    const int64_t count = Shape(std::span(header + 1, header + 1 + header[0])).checked_count();
    if (count < 0) break;
    visit(start, header);
    start += header_length(sequence.type) + count;
  }
  if (start != sequence.count()) invalid("its input is a tensor, but must be a sequence");
}

}  // namespace

void RecordOp::infer(const Operands& operands) const {
  const Tensor& x = operands.in(0);
  const int64_t count = x.shape.checked_count();
  operands.out().describe(x.type, {count < 0 ? kUnknownDim : header_length(x.type) + count});
}

void RecordOp::run(const Running& running) const {
  const Tensor& x = running.in(0);
  int64_t header[kHeaderNumbers] = {x.shape.rank()};
  std::copy(x.shape.begin(), x.shape.end(), header + 1);
  copy_bytes(running.out().data, header, sizeof(header));
  copy_bytes(running.out().bytes() + sizeof(header), x.data, x.byte_size());
}

void FindRecordsOp::infer(const Operands& operands) const {
  operands.out(0).describe(DType::kInt64, {kUnknownDim});
  operands.out(1).describe(DType::kInt64, {kUnknownDim, kHeaderNumbers});
}

void FindRecordsOp::run(const Running& running) const {
  int64_t count = 0;
  for_each_record(running.in(0), [&](int64_t, const int64_t*) { ++count; });
  auto* starts = running.dynamic->resize_output(0, {count + 1}, 0).as<int64_t>();
  auto* headers = running.dynamic->resize_output(1, {count, kHeaderNumbers}, 0).as<int64_t>();
  for_each_record(running.in(0), [&](int64_t start, const int64_t* header) {
    *starts++ = start;
    headers = std::copy_n(header, kHeaderNumbers, headers);
  });
  *starts = running.in(0).count();
}

}  // namespace inlay
