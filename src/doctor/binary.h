// What a loader reads in a program or a library.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/library.h"

namespace inlay::doctor {

struct Symbol {
  std::string name;     // "#7" for a PE ordinal
  std::string version;  // ELF's; empty for none
  // Of a PE export that is only another's: "library.name".
  std::string forward = {};
  bool is_default = true;  // of an ELF definition: whether a reference without a version binds to it
};

struct Need {
  std::string name;
  bool is_delayed = false;
  std::vector<Symbol> symbols = {};        // in PE, each comes from one DLL
  std::vector<std::string> versions = {};  // ELF's
};

struct Binary {
  BinaryFormat format = BinaryFormat::kElf;
  uint32_t machine = 0;
  bool is_64_bit = false;
  bool is_program = false;
  std::vector<Need> needs;
  std::vector<Symbol> exports;  // sorted by name
  // Tells builds of one product apart: PE's file version, or what ELF's compilers wrote of themselves.
  std::string stamp;

  // ELF's:
  std::vector<Symbol> undefined;  // without the weak ones
  std::vector<std::string> versions;
  std::string soname;
  std::string interpreter;
  std::string rpath;
  std::optional<std::string> runpath;
  bool shuns_default_folders = false;

  bool runs_with(const Binary& other) const {
    return format == other.format && machine == other.machine && is_64_bit == other.is_64_bit;
  }
  std::string architecture() const { return architecture_name(format, machine); }
  bool only_forwards() const;
  const Symbol* find(const Symbol& wanted) const;
};

// An error gives the cause only.
Binary read_binary(const std::string& path);

}  // namespace inlay::doctor
