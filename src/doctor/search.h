// Where each system's loader looks for a library.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "doctor/binary.h"

namespace inlay::doctor {

struct Query {
  std::string file;
  std::string host;
  std::vector<std::string> paths;
  std::vector<std::string> also;
  std::string system;
  bool alters_search = false;
  // The file is about to be loaded here, so whatever this process's loader finds counts.
  bool is_for_this_process = false;
};

struct Module {
  std::string path;
  Binary binary;
  const Module* loader = nullptr;  // whose need brought it in
  int32_t link = -1;
  bool is_of_the_system = false;  // so its own needs are taken on trust
};

struct Candidate {
  std::string path;
  const char* where;
  bool is_of_the_system = false;
};

class Search {
 public:
  virtual ~Search() = default;
  // The files of that name that exist, in the loader's order.
  virtual std::vector<Candidate> candidates(const std::string& name, const Module& asker) = 0;
  // The path of such a file in one folder, or "".
  virtual std::string find_in(const std::string& folder, const std::string& name) = 0;
  // Whether the system's own folders are at hand.
  virtual bool sees_the_system() const = 0;
};

// `program` is the host, or else the file itself.
std::unique_ptr<Search> make_elf_search(const Query& query, const Module& program);
std::unique_ptr<Search> make_pe_search(const Query& query, const Module& program, const Module& file);

inline std::string with_slash(const std::string& folder) {
  return folder.empty() ? "./" : folder.ends_with('/') || folder.ends_with('\\') ? folder : folder + '/';
}

}  // namespace inlay::doctor
