// Which file a loader would take for each need.
#pragma once

#include <deque>
#include <set>

#include "doctor/knowledge.h"
#include "doctor/search.h"

namespace inlay::doctor {

struct Link {
  enum class How : uint8_t { kGiven, kImported, kDelayed, kForwarded, kByName };
  enum class Result : uint8_t { kLoaded, kAlreadyLoaded, kAssumed, kMissing, kForeign, kDamaged };

  std::string name;
  How how = How::kGiven;
  const Module* asker = nullptr;
  const Need* need = nullptr;
  std::optional<LazyPart> part = {};
  bool is_optional = false;  // the program may never come to need it

  Result result = Result::kMissing;
  const Module* module = nullptr;
  const char* where = "missing";
  // The file that was refused and why, or another copy that lost the search.
  std::string other_path = {};
  std::string refusal = {};
};

class Tree {
 public:
  // Throws if the file or the host cannot be read.
  explicit Tree(const Query& asked);
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  BinaryFormat format() const { return file->binary.format; }
  // The key under which a loader knows a name.
  std::string key_of(std::string_view name) const;
  const Module* loaded(std::string_view name) const;
  // The names of the files that lead to a link, and its own.
  std::vector<std::string> chain(const Link& link) const;

  const Query& query;
  std::deque<Module> modules;
  std::deque<Link> links;
  const Module* program = nullptr;  // the host, or else the file
  const Module* file = nullptr;
  std::unique_ptr<Search> search;

 private:
  Module& read_given(const std::string& path);
  void add_given(Module& module, const Module* asker);
  void drain(std::deque<Link>& queue);
  void resolve(Link link);
  void try_candidates(Link& link);
  void adopt(Module& module, Link& link);
  void follow_forwarders(const Link& link, const std::vector<Symbol>& symbols);
  void ask(Link link);

  std::map<std::string, const Module*, std::less<>> by_name_;
  std::map<std::string, const Module*> by_real_path_;
  std::set<const Symbol*> followed_;
  std::deque<Need> forwarded_;
  // What start-up needs, then what is loaded by name, then what may never be.
  std::deque<Link> now_;
  std::deque<Link> later_;
  std::deque<Link> perhaps_;
};

}  // namespace inlay::doctor
