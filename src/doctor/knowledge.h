// What is known of particular libraries. Nothing else in the doctor names one.
#pragma once

#include <string>
#include <vector>

#include "base/library.h"

namespace inlay::doctor {

enum class Kind : uint8_t {
  kOrdinary,
  kApiSet,    // a name that Windows resolves by itself
  kKnownDll,  // always taken from the system's folder
  kPartOfSystem,
  kInstalled,  // comes from an installer or a driver, so many machines have it
  kDebugRuntime,
};

struct Facts {
  Kind kind = Kind::kOrdinary;
  bool is_release_runtime = false;
  const char* openmp_vendor = nullptr;
  const char* source = "";  // where to get it
  bool comes_with_the_host = false;
};

// The vendor whose runtime refuses to start beside another copy.
constexpr std::string_view kJealousOpenMp = "Intel's or LLVM's";

Facts facts_about(BinaryFormat format, std::string_view name);

// What a library loads later by name.
struct LazyPart {
  enum class Need : uint8_t {
    kVital,
    kPreferred,    // it does without, more slowly or with less
    kAlternative,  // used only if the environment asks for it
  };
  std::string name;
  const char* product;
  const char* role;
  Need need;
  bool is_of_the_product;  // and so must come from the same installation
};

std::vector<LazyPart> lazy_parts_of(BinaryFormat format, std::string_view name);

// The folders in which a Python package keeps the DLLs of an extension module, and which it adds to the search.
std::vector<std::string> wheel_folders(const std::string& path);

}  // namespace inlay::doctor
