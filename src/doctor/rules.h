// What is wrong with a tree of libraries, and what to do about it.
#pragma once

#include "doctor/tree.h"

namespace inlay::doctor {

struct Finding {
  const char* rule;
  bool is_error;
  std::string file;
  std::string message;
  std::string fix;
  std::vector<std::string> chain;
};

// Errors first.
std::vector<Finding> examine(const Tree& tree);

// The rules about symbols, which `examine` applies too.
void check_symbols(const Tree& tree, std::vector<Finding>& findings);

inline const std::string& name_of(const Tree& tree, const Module& module) { return tree.links[module.link].name; }

}  // namespace inlay::doctor
