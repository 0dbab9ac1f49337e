// The command's readers of .npy and .npz.
#include "arrays/npy.h"
#include "arrays/npz.h"
#include "support.h"
#include "support/failure.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace inlay::cli;
  const std::string_view file = fuzz::text_of(data, size);
  try {
    std::map<std::string, std::string> texts;
    is_npy(file) ? static_cast<void>(read_npy(file)) : static_cast<void>(read_npz(file, fuzz::kMemoryLimit, &texts));
  } catch (const Failure&) {
    return 0;
  }
  return 0;
}
