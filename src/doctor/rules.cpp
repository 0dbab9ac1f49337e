#include "doctor/rules.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/file.h"

namespace inlay::doctor {
namespace {

bool have_same_content(const std::string& first, const std::string& second) {
  constexpr int64_t kPiece = 1 << 16;
  const SharedBytes files[2] = {open_file(first), open_file(second)};
  std::string pieces[2];
  for (int64_t done = 0; files[0]->size() == files[1]->size() && pieces[0] == pieces[1]; done += kPiece) {
    if (done >= files[0]->size()) return true;
    for (int i = 0; i < 2; ++i) {
      pieces[i].resize(static_cast<size_t>(std::min(kPiece, files[i]->size() - done)));
      files[i]->read(done, pieces[i].data(), std::ssize(pieces[i]));
    }
  }
  return false;
}

class Examiner {
 public:
  explicit Examiner(const Tree& tree) : tree_(tree), is_pe_(tree.format() == BinaryFormat::kPe) {}

  std::vector<Finding> run() {
    for (const Link& link : tree_.links) {
      if (release_user_ == nullptr && facts_about(tree_.format(), link.name).is_release_runtime)
        release_user_ = link.asker;
    }
    for (const Link& link : tree_.links) {
      if (link.asker == nullptr || check_debug_runtime(link)) continue;
      if (link.module == nullptr) check_absence(link);
      if (link.module != nullptr && link.how != Link::How::kGiven) check_shadow(link);
      if (link.module != nullptr && link.part && link.part->is_of_the_product) check_version(link);
    }
    check_openmp();
    check_symbols(tree_, findings_);
    std::stable_partition(findings_.begin(), findings_.end(), [](const Finding& finding) { return finding.is_error; });
    return std::move(findings_);
  }

 private:
  // Each rule speaks of a file once.
  void report(const Link& link, const char* rule, bool is_error, const std::string& file, std::string message,
              std::string fix) {
    if (reported_.emplace(rule, tree_.key_of(file)).second)
      findings_.push_back(
          {rule, is_error && !link.is_optional, file, std::move(message), std::move(fix), tree_.chain(link)});
  }

  const std::string& asker_of(const Link& link) const { return name_of(tree_, *link.asker); }

  // A copy that lies with whatever asks for it, though the loader may not look there.
  std::string copy_at_hand(const Link& link) const {
    const std::string beside = tree_.search->find_in(folder_of(link.asker->path), link.name);
    return !beside.empty() ? beside : tree_.search->find_in(folder_of(tree_.file->path), link.name);
  }

  std::string how_to_supply(const Link& link) const {
    if (const char* source = facts_about(tree_.format(), link.name).source; *source != '\0')
      return text("Install ", source, ".");
    const std::string copy = copy_at_hand(link);
    if (is_pe_ && !copy.empty()) {
      return text("There is one at ", copy,
                  ", but Windows searches the host's folder and not a plug-in's: move it beside the host, or put its "
                  "folder on PATH.");
    }
    if (!copy.empty())
      return text("There is one at ", copy, ": link ", asker_of(link),
                  " with -Wl,-rpath,'$ORIGIN', or add that folder to LD_LIBRARY_PATH.");
    return is_pe_ ? text("Put ", link.name, " beside the host's program, or its folder on PATH.")
                  : text("Install the package that has ", link.name, ", or add its folder to the RUNPATH of ",
                         asker_of(link), " or to LD_LIBRARY_PATH.");
  }

  void check_absence(const Link& link) {
    const std::string& asker = asker_of(link);
    const Facts facts = facts_about(tree_.format(), link.name);
    if (link.result == Link::Result::kForeign) {
      report(link, "wrong-architecture", true, link.other_path,
             text(link.other_path, " is built for ", link.refusal, ", but ", asker, ", which loads it, for ",
                  link.asker->binary.architecture(), "."),
             text("Use a build of ", link.name, " for ", link.asker->binary.architecture(), "."));
    } else if (link.result == Link::Result::kDamaged) {
      report(link, "unreadable-library", true, link.other_path,
             text(asker, " loads ", link.other_path, ", but ", link.refusal, "."),
             "Copy or install that file again, and check that it may be read.");
    } else if (link.result == Link::Result::kAssumed) {
      if (facts.kind != Kind::kInstalled) return;
      report(link, "missing-library", false, link.name,
             text(asker, " needs ", link.name, ", which comes with ", facts.source,
                  " and may not be on the target machine."),
             text("See that ", facts.source, " is installed there."));
    } else if (link.part) {
      if (link.part->need == LazyPart::Need::kAlternative) return;
      report(link, "missing-lazy-part", true, link.name,
             text(link.part->product, " loads ", link.name, " on first use (", link.part->role,
                  "), but that file is missing."),
             text("Copy ", link.name, " from the same installation of ", link.part->product, " into ",
                  folder_of(link.asker->path), "."));
    } else {
      const bool is_the_hosts = facts.comes_with_the_host && tree_.query.host.empty();
      const char* when = link.how == Link::How::kDelayed     ? " on first use"
                         : link.how == Link::How::kForwarded ? ", to which it forwards"
                                                             : "";
      report(link, "missing-library", !is_the_hosts || tree_.file->binary.is_program, link.name,
             text(asker, " needs ", link.name, when, ", but the loader finds no such file."), how_to_supply(link));
    }
  }

  bool check_debug_runtime(const Link& link) {
    if (facts_about(tree_.format(), link.name).kind != Kind::kDebugRuntime) return false;
    const std::string& asker = asker_of(link);
    if (facts_about(tree_.format(), asker).kind == Kind::kDebugRuntime) return true;
    const std::string fix = text("Use a release build of ", asker, " (/MD in place of /MDd).");
    if (release_user_ != nullptr) {
      report(
          link, "debug-runtime", true, link.asker->path,
          text(asker, " is a debug build: it imports ", link.name, ", while ", name_of(tree_, *release_user_),
               " uses the release C runtime. Their heaps and containers differ, so what passes between them crashes."),
          fix);
    } else if (link.module == nullptr) {
      report(link, "missing-library", true, link.name,
             text(asker, " is a debug build: it needs ", link.name, ", which only Visual Studio installs."), fix);
    }
    return true;
  }

  void check_shadow(const Link& link) {
    const bool is_usual = facts_about(tree_.format(), link.name).kind != Kind::kOrdinary;
    const std::string loser = !link.other_path.empty() ? link.other_path : copy_at_hand(link);
    if (loser.empty() || (is_usual && !link.other_path.empty()) ||
        reported_.contains({"shadowed-library", tree_.key_of(link.module->path)}))
      return;
    try {
      if (real_path(loser) == real_path(link.module->path) || have_same_content(loser, link.module->path) ||
          !read_binary(loser).runs_with(link.module->binary))
        return;
    } catch (const Error&) {  // then it is no copy
      return;
    }
    report(link, "shadowed-library", false, link.module->path,
           text(asker_of(link), " gets ", link.module->path, " (", link.where, "), and not the different copy ", loser,
                "."),
           "Remove the copy that is not wanted, or give yours a name of its own.");
  }

  void check_version(const Link& link) {
    const Module& part = *link.module;
    const std::string& ours = link.asker->binary.stamp;
    const std::string& theirs = part.binary.stamp;
    const bool differs = !ours.empty() && !theirs.empty() && ours != theirs;
    const bool lies_apart = !folder_of(real_path(part.path)).starts_with(folder_of(real_path(link.asker->path)));
    if (!differs && !(lies_apart && (ours.empty() || theirs.empty()))) return;
    report(link, "mixed-versions", differs && (is_pe_ || lies_apart), part.path,
           text("Parts of ", link.part->product, " come from different installations: ", link.asker->path,
                differs ? " (" + ours + ")" : "", " loads ", part.path, differs ? " (" + theirs + ")" : "", "."),
           text("Copy all the parts of ", link.part->product, " from one installation into one folder."));
  }

  void check_openmp() {
    const Module* first = nullptr;
    for (const Module& module : tree_.modules) {
      const auto vendor_of = [&](const Module& one) {
        return facts_about(tree_.format(), name_in_folder(real_path(one.path))).openmp_vendor;
      };
      if (vendor_of(module) == nullptr || module.binary.only_forwards()) continue;
      if (first == nullptr) {
        first = &module;
        continue;
      }
      const bool aborts = vendor_of(module) == kJealousOpenMp && vendor_of(*first) == kJealousOpenMp;
      report(tree_.links[module.link], "duplicate-openmp", aborts, module.path,
             text("Two OpenMP runtimes are loaded: ", first->path, " (", vendor_of(*first), ") and ", module.path, " (",
                  vendor_of(module), "). ",
                  aborts ? "The second one to start may end the process with OMP Error #15."
                         : "Their threads compete for the cores."),
             "Build or choose all the libraries for one OpenMP runtime.");
    }
  }

  const Tree& tree_;
  bool is_pe_;
  const Module* release_user_ = nullptr;
  std::vector<Finding> findings_;
  std::set<std::pair<std::string_view, std::string>> reported_;
};

}  // namespace

std::vector<Finding> examine(const Tree& tree) { return Examiner(tree).run(); }

}  // namespace inlay::doctor
