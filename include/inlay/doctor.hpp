// doctor.h for C++17.
#ifndef INLAY_DOCTOR_HPP
#define INLAY_DOCTOR_HPP

#include <inlay/doctor.h>

#include <inlay/inlay.hpp>

namespace inlay {
inline namespace v1 {

struct DoctorOptions {
  std::string host;
  std::vector<std::string> paths;
  std::vector<std::string> also;
  std::string system;
  std::uint32_t flags = 0;  // INLAY_DOCTOR_*
};

struct Finding {
  std::int32_t severity = INLAY_SEVERITY_ERROR;
  std::string rule;
  std::string file;
  std::string message;
  std::string fix;
  std::vector<std::string> chain;
};

struct Dependency {
  std::int32_t parent = -1;
  std::string name;
  std::string path;
  std::string how;
  std::string where;
};

struct Diagnosis {
  std::string format;
  std::vector<Dependency> dependencies;
  std::vector<Finding> findings;
};

inline Diagnosis diagnose(detail::Text path, const DoctorOptions& options = {}) {
  std::vector<const char*> texts;
  for (const auto* list : {&options.paths, &options.also}) {
    for (const std::string& text : *list) texts.push_back(text.c_str());
  }
  detail::Sized<inlay_doctor_options> given;
  given.flags = options.flags;
  given.path_count = static_cast<std::uint32_t>(options.paths.size());
  given.also_count = static_cast<std::uint32_t>(options.also.size());
  given.host = options.host.empty() ? nullptr : options.host.c_str();
  given.paths = texts.data();
  given.also = texts.data() + options.paths.size();
  given.system = options.system.empty() ? nullptr : options.system.c_str();
  const detail::Handle<inlay_diagnosis, inlay_diagnosis_release> handle(
      detail::create<inlay_diagnosis>(inlay_diagnose, path.c_str(), &given));

  Diagnosis result{inlay_diagnosis_format(handle.get()), {}, {}};
  for (std::uint32_t index = 0; index < inlay_diagnosis_dependency_count(handle.get()); ++index) {
    detail::Sized<inlay_dependency> one;
    detail::call(inlay_diagnosis_get_dependency, handle.get(), index, &one);
    result.dependencies.push_back({one.parent, one.name, one.path, one.how, one.where});
  }
  for (std::uint32_t index = 0; index < inlay_diagnosis_finding_count(handle.get()); ++index) {
    detail::Sized<inlay_finding> one;
    detail::call(inlay_diagnosis_get_finding, handle.get(), index, &one);
    result.findings.push_back({one.severity, one.rule, one.file, one.message, one.fix,
                               std::vector<std::string>(one.chain, one.chain + one.chain_length)});
  }
  return result;
}

}  // namespace v1
}  // namespace inlay

#endif
