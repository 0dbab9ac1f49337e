// Diagnoses.
#include <inlay/doctor.h>

#include "api/boundary.h"
#include "base/file.h"
#include "doctor/rules.h"

using namespace inlay;
using namespace inlay::api;

struct inlay_diagnosis {
  const char* keep(std::string_view raw) { return texts.emplace_back(printable(raw)).c_str(); }

  const char* format = "";
  std::vector<inlay_dependency> dependencies;
  std::vector<inlay_finding> findings;
  std::deque<std::string> texts;
  std::deque<std::vector<const char*>> chains;
};

namespace {

std::vector<std::string> texts_from(const char* const* given, uint32_t count, const char* name) {
  std::vector<std::string> texts;
  for (uint32_t i = 0; i < count; ++i) texts.emplace_back(required_text((&required(given, name))[i], name));
  return texts;
}

doctor::Query query_from(const char* path, const inlay_doctor_options* given) {
  const auto options = options_from(given, "inlay_doctor_options");
  check_flags(options.flags, INLAY_DOCTOR_ALTERED_SEARCH, "inlay_doctor_options");
  if (options.system != nullptr && kind_of_path(options.system) != PathKind::kFolder)
    fail(Status::kFile, options.system, ": no such folder. Name the Windows folder, or the root of a Linux system");
  return {std::string(required_text(path, "path")),
          options.host != nullptr ? options.host : "",
          texts_from(options.paths, options.path_count, "paths"),
          texts_from(options.also, options.also_count, "also"),
          options.system != nullptr ? options.system : "",
          options.flags != 0};
}

}  // namespace

inlay_status INLAY_CALL inlay_diagnose(const char* path, const inlay_doctor_options* options,
                                       inlay_diagnosis** diagnosis, inlay_error** error) {
  const FpScope scope;
  return guarded(error, [&](std::string_view&) {
    constexpr const char* kHows[] = {"given", "imported", "delayed", "forwarded", "by name"};
    inlay_diagnosis*& returned = result(diagnosis, "diagnosis");
    const doctor::Query query = query_from(path, options);
    const doctor::Tree tree(query);
    auto made = std::make_unique<inlay_diagnosis>();
    made->format = tree.format() == BinaryFormat::kPe ? "pe" : "elf";
    for (const doctor::Link& link : tree.links) {
      made->dependencies.push_back({0, link.asker != nullptr ? link.asker->link : -1, made->keep(link.name),
                                    link.module != nullptr ? made->keep(link.module->path) : "",
                                    kHows[static_cast<int>(link.how)], link.where});
    }
    for (const doctor::Finding& finding : examine(tree)) {
      std::vector<const char*>& chain = made->chains.emplace_back();
      for (const std::string& name : finding.chain) chain.push_back(made->keep(name));
      made->findings.push_back({0, finding.is_error ? INLAY_SEVERITY_ERROR : INLAY_SEVERITY_WARNING,
                                static_cast<uint32_t>(chain.size()), 0, finding.rule, made->keep(finding.file),
                                made->keep(finding.message), made->keep(finding.fix), chain.data(), nullptr});
    }
    returned = made.release();
  });
}

void INLAY_CALL inlay_diagnosis_release(inlay_diagnosis* diagnosis) { delete diagnosis; }

const char* INLAY_CALL inlay_diagnosis_format(const inlay_diagnosis* diagnosis) {
  return diagnosis != nullptr ? diagnosis->format : "";
}

uint32_t INLAY_CALL inlay_diagnosis_finding_count(const inlay_diagnosis* diagnosis) {
  return diagnosis != nullptr ? static_cast<uint32_t>(diagnosis->findings.size()) : 0;
}

inlay_status INLAY_CALL inlay_diagnosis_get_finding(const inlay_diagnosis* diagnosis, uint32_t index,
                                                    inlay_finding* finding, inlay_error** error) {
  return guarded(error, [&](std::string_view&) {
    check_index(index, required(diagnosis, "diagnosis").findings.size(), "finding");
    fill_info(finding, diagnosis->findings[index]);
  });
}

uint32_t INLAY_CALL inlay_diagnosis_dependency_count(const inlay_diagnosis* diagnosis) {
  return diagnosis != nullptr ? static_cast<uint32_t>(diagnosis->dependencies.size()) : 0;
}

inlay_status INLAY_CALL inlay_diagnosis_get_dependency(const inlay_diagnosis* diagnosis, uint32_t index,
                                                       inlay_dependency* dependency, inlay_error** error) {
  return guarded(error, [&](std::string_view&) {
    check_index(index, required(diagnosis, "diagnosis").dependencies.size(), "dependency");
    fill_info(dependency, diagnosis->dependencies[index]);
  });
}
