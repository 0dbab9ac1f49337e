// Loads libraries into this process with the doctor's help.
#pragma once

#include "doctor/rules.h"

namespace inlay::doctor {

// If the loader refuses it, the error is the doctor's finding where there is one. Errors give the cause only.
std::unique_ptr<Library> load_explained(const std::string& path, Library::Stay stay);

// Also throws for any error finding, before anything is loaded: for libraries that end the process over a missing part.
std::unique_ptr<Library> load_checked(const std::string& path);

}  // namespace inlay::doctor
