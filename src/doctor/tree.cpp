#include "doctor/tree.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"

namespace inlay::doctor {
namespace {

using How = Link::How;
using Result = Link::Result;

constexpr size_t kMostLinks = 100'000;

// The module and export that a forwarder stands for.
std::pair<std::string, Symbol> target_of(const Symbol& forwarder) {
  const size_t dot = std::min(forwarder.forward.rfind('.'), forwarder.forward.size() - 1);
  std::string library = forwarder.forward.substr(0, dot);
  if (!lower_case(library).ends_with(".dll") && !lower_case(library).ends_with(".exe")) library += ".dll";
  return {std::move(library), Symbol{forwarder.forward.substr(dot + 1), {}}};
}

}  // namespace

Tree::Tree(const Query& asked) : query(asked) {
  Module* host = query.host.empty() ? nullptr : &read_given(query.host);
  Module& asked_about = read_given(query.file);
  file = &asked_about;
  program = host != nullptr ? host : file;
  search = format() == BinaryFormat::kElf ? make_elf_search(query, *program) : make_pe_search(query, *program, *file);
  if (host != nullptr && !host->binary.runs_with(file->binary)) {
    links.push_back({.name = name_in_folder(host->path), .result = Result::kLoaded, .module = host, .where = "given"});
    host->link = 0;
    links.push_back({.name = name_in_folder(file->path),
                     .asker = host,
                     .result = Result::kForeign,
                     .other_path = file->path,
                     .refusal = file->binary.architecture()});
    modules.pop_back();
    file = host;
    return;
  }
  if (host != nullptr) add_given(*host, nullptr);
  add_given(asked_about, host);
  for (const std::string& name : query.also) ask({name, How::kByName, file});
  while (!later_.empty() || !perhaps_.empty()) {
    std::deque<Link>& queue = later_.empty() ? perhaps_ : later_;
    now_.push_back(std::move(queue.front()));
    queue.pop_front();
    drain(now_);
  }
}

Module& Tree::read_given(const std::string& path) {
  try {
    return modules.emplace_back(Module{path, read_binary(path)});
  } catch (Error& error) {
    error.add_place(path);
    throw;
  }
}

void Tree::add_given(Module& module, const Module* asker) {
  Link link{name_in_folder(module.path), How::kGiven, asker};
  link.where = "given";
  adopt(module, link);
  links.push_back(std::move(link));
  drain(now_);
}

void Tree::drain(std::deque<Link>& queue) {
  while (!queue.empty()) {
    Link next = std::move(queue.front());
    queue.pop_front();
    resolve(std::move(next));
  }
}

void Tree::ask(Link link) {
  if (links.size() + now_.size() + later_.size() + perhaps_.size() >= kMostLinks)
    unsupported(query.file, ": it has more than ", kMostLinks, " dependencies, which is the limit");
  const bool is_immediate = link.how == How::kImported || link.how == How::kForwarded;
  (is_immediate ? now_ : link.is_optional ? perhaps_ : later_).push_back(std::move(link));
}

std::string Tree::key_of(std::string_view name) const {
  if (format() == BinaryFormat::kElf) return std::string(name);
  return lower_case(name) + (name.find('.') == std::string_view::npos ? ".dll" : "");
}

const Module* Tree::loaded(std::string_view name) const {
  const auto found = by_name_.find(key_of(name));
  return found != by_name_.end() ? found->second : nullptr;
}

void Tree::resolve(Link link) {
  const Kind kind = facts_about(format(), link.name).kind;
  if (kind == Kind::kApiSet) {
    link.result = Result::kAssumed;
    link.where = "an API set";
  } else if ((link.module = loaded(link.name)) != nullptr) {
    link.result = Result::kAlreadyLoaded;
    link.where = "already loaded";
  } else {
    try_candidates(link);
  }
  const bool is_the_systems = kind == Kind::kKnownDll || kind == Kind::kPartOfSystem || kind == Kind::kInstalled;
  if (link.module == nullptr && link.result != Result::kDamaged && is_the_systems && !search->sees_the_system()) {
    link.result = Result::kAssumed;
    link.where = "taken to be in the system";
  }
  const Link& kept = links.emplace_back(std::move(link));
  if (kept.module == nullptr || format() != BinaryFormat::kPe) return;
  if (kept.need != nullptr) follow_forwarders(kept, kept.need->symbols);
  if (kept.need == nullptr && kept.module->binary.only_forwards()) follow_forwarders(kept, kept.module->binary.exports);
}

void Tree::try_candidates(Link& link) {
  const std::string name =
      format() == BinaryFormat::kPe && link.name.find('.') == std::string::npos ? key_of(link.name) : link.name;
  std::vector<Candidate> candidates = search->candidates(name, *link.asker);
  if (link.part) {
    // A product looks beside itself first, wherever links to it may lie.
    for (const std::string& owner : {link.asker->path, real_path(link.asker->path)}) {
      if (std::string path = search->find_in(folder_of(owner), name); !path.empty())
        candidates.insert(candidates.begin(), {std::move(path), "beside its loader"});
    }
  }
  for (const Candidate& candidate : candidates) {
    if (link.module != nullptr) {
      if (!candidate.is_of_the_system && real_path(candidate.path) != real_path(link.module->path)) {
        link.other_path = candidate.path;
        return;
      }
      continue;
    }
    try {
      if (const auto same = by_real_path_.find(real_path(candidate.path)); same != by_real_path_.end()) {
        by_name_.emplace(key_of(name), link.module = same->second);
        link.result = Result::kAlreadyLoaded;
        link.where = "already loaded";
        link.other_path.clear();
        return;
      }
      Binary binary = read_binary(candidate.path);
      if (binary.runs_with(program->binary)) {
        link.where = candidate.where;
        link.other_path.clear();
        adopt(modules.emplace_back(Module{candidate.path, std::move(binary), nullptr, -1,
                                          candidate.is_of_the_system && format() == BinaryFormat::kPe}),
              link);
      } else if (link.result == Result::kMissing) {  // both loaders pass it over
        link.result = Result::kForeign;
        link.other_path = candidate.path;
        link.refusal = binary.architecture();
      }
    } catch (const Error& error) {
      if (error.status() == Status::kOutOfMemory) throw;
      link.result = Result::kDamaged;
      link.other_path = candidate.path;
      link.refusal = error.what();
      return;
    }
  }
}

// The link is the next to be kept.
void Tree::adopt(Module& module, Link& link) {
  link.result = Result::kLoaded;
  link.module = &module;
  module.loader = link.asker;
  module.link = static_cast<int32_t>(links.size());
  const Binary& binary = module.binary;
  const std::string real = real_path(module.path);
  by_real_path_.emplace(real, &module);
  if (format() == BinaryFormat::kPe) by_name_.emplace(key_of(name_in_folder(module.path)), &module);
  if (link.how != How::kGiven) by_name_.emplace(key_of(link.name), &module);
  if (!binary.soname.empty()) by_name_.emplace(binary.soname, &module);
  if (module.is_of_the_system) return;

  if (&module == program && binary.is_program && !binary.interpreter.empty())
    ask({binary.interpreter, How::kImported, &module});
  const std::vector<LazyPart> parts =
      lazy_parts_of(format(), !binary.soname.empty() ? binary.soname : name_in_folder(real));
  for (const LazyPart& part : parts) {
    const auto need = std::ranges::find(binary.needs, key_of(part.name), [&](const Need& n) { return key_of(n.name); });
    if (need != binary.needs.end() && !need->is_delayed) continue;
    ask({part.name, How::kByName, &module, need != binary.needs.end() ? &*need : nullptr, part,
         link.is_optional || part.need != LazyPart::Need::kVital});
  }
  for (const Need& need : binary.needs) {
    if (need.is_delayed &&
        std::ranges::count(parts, key_of(need.name), [&](const LazyPart& p) { return key_of(p.name); }) > 0)
      continue;
    ask({need.name,
         need.is_delayed ? How::kDelayed : How::kImported,
         &module,
         &need,
         {},
         link.is_optional || need.is_delayed});
  }
  if (link.how == How::kGiven && binary.only_forwards()) follow_forwarders(link, binary.exports);
}

// A forwarder makes its module need another, but only if something uses it.
void Tree::follow_forwarders(const Link& link, const std::vector<Symbol>& symbols) {
  if (link.module->is_of_the_system) return;
  std::map<std::string, std::vector<Symbol>> targets;
  for (const Symbol& wanted : symbols) {
    const Symbol* found = link.module->binary.find(wanted);
    if (found == nullptr || found->forward.empty() || !followed_.insert(found).second) continue;
    auto [library, symbol] = target_of(*found);
    targets[library].push_back(std::move(symbol));
  }
  for (auto& [library, wanted] : targets) {
    const Need& need = forwarded_.emplace_back(Need{library, false, std::move(wanted)});
    ask({library, How::kForwarded, link.module, &need, {}, link.is_optional});
  }
}

std::vector<std::string> Tree::chain(const Link& link) const {
  std::vector<std::string> names = {link.name};
  for (const Module* module = link.asker; module != nullptr; module = module->loader)
    names.push_back(links[module->link].name);
  std::reverse(names.begin(), names.end());
  return names;
}

}  // namespace inlay::doctor
