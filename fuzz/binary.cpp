// The doctor, on a PE or an ELF file.
#include <inlay/doctor.hpp>

#include "support.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string path = fuzz::as_file(fuzz::text_of(data, size));
  fuzz::allowing_refusal(
      [&] { inlay_diagnosis_release(inlay::detail::create<inlay_diagnosis>(inlay_diagnose, path.c_str(), nullptr)); });
  return 0;
}
