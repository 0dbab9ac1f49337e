#include "doctor/loading.h"

#include "base/error.h"
#include "base/file.h"

namespace inlay::doctor {
namespace {

Query query_for(const std::string& path) {
  return {.file = real_path(path), .alters_search = true, .is_for_this_process = true};
}

[[noreturn]] void throw_finding(const Finding& finding) {
  std::string chain;
  for (const std::string& name : finding.chain) chain += (chain.empty() ? "" : " -> ") + name;
  fail(Status::kFile, finding.message, " (", finding.rule, ": ", chain, ") ", finding.fix);
}

}  // namespace

std::unique_ptr<Library> load_explained(const std::string& path, Library::Stay stay) {
  check_loadable(path);
  try {
    return std::make_unique<Library>(path, stay);
  } catch (const Error& refusal) {
    std::vector<Finding> findings;
    try {
      const Query query = query_for(path);
      findings = examine(Tree(query));
    } catch (const Error&) {  // the loader's own words will have to do
    }
    for (const Finding& finding : findings) {
      if (finding.is_error || std::string_view(finding.rule) == "missing-symbol") throw_finding(finding);
    }
    throw refusal;
  }
}

std::unique_ptr<Library> load_checked(const std::string& path) {
  check_loadable(path);
  const Query query = query_for(path);
  const Tree tree(query);
  if (const std::vector<Finding> findings = examine(tree); !findings.empty() && findings[0].is_error)
    throw_finding(findings[0]);
  // Windows looks in the library's own folder only while it is being loaded, so what comes later is brought in now.
  for (auto module = tree.modules.rbegin(); tree.format() == BinaryFormat::kPe && module != tree.modules.rend();
       ++module) {
    const Link& link = tree.links[module->link];
    const bool finds_itself = link.part && link.part->is_of_the_product;
    if (!link.is_optional && !module->is_of_the_system && !finds_itself && Library::path_if_loaded(link.name).empty())
      load_explained(module->path, Library::Stay::kForGood);
  }
  return load_explained(path, Library::Stay::kForGood);
}

}  // namespace inlay::doctor
