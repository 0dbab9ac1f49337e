// NumPy's .npy format: a magic string, a Python dict that describes the array, then its elements.
#pragma once

#include <string>
#include <string_view>

#include "arrays/array.h"

namespace inlay::cli {

bool is_npy(std::string_view file);

Array read_npy(std::string_view file);
// Nothing unless it holds text, of which this reads ASCII.
std::optional<std::string> read_npy_text(std::string_view file);

// What goes before the tensor's bytes. Its type must be one that NumPy has, so not bfloat16.
std::string npy_header(const TensorView& tensor);

}  // namespace inlay::cli
