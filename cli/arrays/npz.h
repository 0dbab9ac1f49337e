// NumPy's .npz format: a zip archive with a member NAME.npy for each array.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "arrays/array.h"
#include "support/files.h"

namespace inlay::cli {

struct NamedTensor {
  std::string name;
  TensorView tensor;
};

// Refuses arrays that together pass `memory_limit`, or, if that is 0, that expand like a zip bomb. Texts are
// refused too, unless there is a place for them.
std::vector<NamedArray> read_npz(std::string_view file, std::uint64_t memory_limit,
                                 std::map<std::string, std::string>* texts = nullptr);

void write_npz(OutputFile& file, const std::vector<NamedTensor>& tensors);

}  // namespace inlay::cli
