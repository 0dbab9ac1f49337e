// `inlay doctor`: why a program or a library would not load.
#include <algorithm>

#include "commands/commands.h"
#include "support/failure.h"
#include "support/files.h"
#include "support/json.h"
#include "support/text.h"
#include "support/unicode.h"

namespace inlay::cli {
namespace {

const char* severity_of(const Finding& finding) {
  return finding.severity == INLAY_SEVERITY_ERROR ? "error" : "warning";
}

// What is loaded already, and API sets, would bury the rest.
std::string tree_text(const std::vector<Dependency>& all) {
  constexpr std::size_t kDeepestIndent = 40;
  std::vector<std::vector<std::size_t>> children(all.size() + 1);
  for (std::size_t index = all.size(); index-- > 0;) children[all[index].parent + 1].push_back(index);
  std::string text;
  std::vector<std::pair<std::size_t, std::size_t>> pending;
  for (const std::size_t root : children[0]) pending.emplace_back(root, 0);
  while (!pending.empty()) {
    const auto [index, depth] = pending.back();
    pending.pop_back();
    const Dependency& one = all[index];
    if (one.where == "already loaded" || one.where == "an API set") continue;
    const bool is_plain = one.how == "given" || one.how == "imported";
    text += std::string(2 * std::min(depth, kDeepestIndent), ' ') + one.name + (is_plain ? "" : " [" + one.how + ']') +
            (one.path.empty() ? "" : " => " + one.path) +
            (one.how == "given" && !one.path.empty() ? "" : " (" + one.where + ')') + '\n';
    for (const std::size_t child : children[index + 1]) pending.emplace_back(child, depth + 1);
  }
  return text;
}

std::string plain_text(const Diagnosis& diagnosis) {
  std::string text = tree_text(diagnosis.dependencies);
  for (const Finding& finding : diagnosis.findings) {
    text += std::string("\n") + severity_of(finding) + ": " + finding.rule + "\n  " + finding.message +
            "\n  chain: " + joined(finding.chain, " -> ") + "\n  fix: " + finding.fix + '\n';
  }
  return diagnosis.findings.empty() ? text + "\nNo findings.\n" : text;
}

std::string json_text(const std::string& file, const Diagnosis& diagnosis) {
  const auto dependency_json = [](const Dependency& one) {
    return Json::object({{"name", one.name},
                         {"path", one.path.empty() ? Json(nullptr) : Json(one.path)},
                         {"parent", one.parent < 0 ? Json(nullptr) : Json(one.parent)},
                         {"how", one.how},
                         {"where", one.where}});
  };
  const auto finding_json = [](const Finding& one) {
    return Json::object({{"rule", one.rule},
                         {"severity", severity_of(one)},
                         {"file", one.file},
                         {"message", one.message},
                         {"fix", one.fix},
                         {"chain", Json::array({one.chain.begin(), one.chain.end()})}});
  };
  return Json::object({{"file", file},
                       {"format", diagnosis.format},
                       {"dependencies", Json::array(diagnosis.dependencies, dependency_json)},
                       {"findings", Json::array(diagnosis.findings, finding_json)}})
             .text() +
         '\n';
}

}  // namespace

void doctor(const DoctorCommand& command) {
  Diagnosis diagnosis = diagnose(command.file, command.machine);
  // With nothing said of the machine, it is this one. Which variable counts depends on the file.
  if (command.machine.paths.empty() && command.machine.system.empty()) {
    DoctorOptions here = command.machine;
    here.paths = loader_path(diagnosis.format);
    if (!here.paths.empty()) diagnosis = diagnose(command.file, here);
  }
  print(command.json ? json_text(command.file, diagnosis) : plain_text(diagnosis));
  const auto errors = std::ranges::count(diagnosis.findings, INLAY_SEVERITY_ERROR, &Finding::severity);
  if (errors > 0) throw Failure(command.file + ": " + counted(static_cast<std::uint64_t>(errors), "error") + " found");
}

}  // namespace inlay::cli
