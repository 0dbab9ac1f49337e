// Symbols and symbol versions that are asked for and not there.
#include <algorithm>

#include "base/text.h"
#include "doctor/rules.h"

namespace inlay::doctor {
namespace {

constexpr size_t kNamesShown = 5;

void check_link(const Tree& tree, const Link& link, std::vector<Finding>& findings) {
  const Binary& offered = link.module->binary;
  std::vector<std::string_view> names;
  for (const Symbol& symbol : link.need->symbols) {
    if (offered.find(symbol) == nullptr) names.push_back(symbol.name);
  }
  for (const std::string& version : link.need->versions) {
    // The loader only warns of a library that has no versions at all.
    if (!offered.versions.empty() && std::ranges::count(offered.versions, version) == 0) names.push_back(version);
  }
  if (names.empty()) return;
  const std::string& asker = name_of(tree, *link.asker);
  findings.push_back({"missing-symbol", !link.is_optional, link.module->path,
                      text(asker, " needs ", tree.format() == BinaryFormat::kElf ? "the symbol version " : "",
                           quoted_list(names, kNamesShown), ", which ", link.module->path, " lacks."),
                      text("Use a newer ", link.name, ", or build ", asker, " against this one."), tree.chain(link)});
}

// In ELF a symbol may come from any library that is loaded.
void check_undefined(const Tree& tree, const Module& module, std::vector<Finding>& findings) {
  std::vector<std::string> missing;
  bool has_version = false;
  for (const Symbol& symbol : module.binary.undefined) {
    if (std::ranges::any_of(tree.modules, [&](const Module& other) { return other.binary.find(symbol) != nullptr; }))
      continue;
    missing.push_back(symbol.version.empty() ? symbol.name : text(symbol.name, "@", symbol.version));
    has_version = has_version || !symbol.version.empty();
  }
  if (missing.empty()) return;
  const bool host_is_unknown = !tree.program->binary.is_program && !has_version;
  const Link& link = tree.links[module.link];
  findings.push_back({"missing-symbol", !link.is_optional && !host_is_unknown, module.path,
                      text(link.name, " needs ",
                           quoted_list(std::vector<std::string_view>(missing.begin(), missing.end()), kNamesShown),
                           ", which none of these files defines."),
                      host_is_unknown
                          ? "If the host is meant to define it, name the host; else link the library that does."
                          : text("Use the libraries that ", link.name, " was built against, or build it again."),
                      tree.chain(link)});
}

}  // namespace

void check_symbols(const Tree& tree, std::vector<Finding>& findings) {
  const size_t before = findings.size();
  for (const Link& link : tree.links) {
    if (link.module != nullptr && link.need != nullptr) check_link(tree, link, findings);
  }
  // Whatever is missing already explains its symbols.
  const auto is_gap = [](const Link& link) { return link.module == nullptr && !link.is_optional; };
  if (findings.size() > before || std::ranges::any_of(tree.links, is_gap)) return;
  for (const Module& module : tree.modules) {
    // A product's parts are left unlinked on purpose, so that they can be combined.
    if (!tree.links[module.link].part) check_undefined(tree, module, findings);
  }
}

}  // namespace inlay::doctor
