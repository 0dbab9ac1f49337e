#include "commands/feeds.h"

#include <utility>

#include "arrays/npy.h"
#include "arrays/npz.h"
#include "arrays/zip.h"
#include "pictures/picture.h"
#include "support/failure.h"
#include "support/files.h"
#include "support/text.h"

namespace inlay::cli {
namespace {

struct InputFile {
  const ValueInfo* value;
  std::string path;
};

// Both names and paths may hold '=', so the model's names decide where NAME=FILE divides.
InputFile resolve(const std::string& argument, const Values& values) {
  const std::size_t first = argument.find('=');
  for (std::size_t at = first; at != std::string::npos; at = argument.find('=', at + 1)) {
    const std::string name = argument.substr(0, at);
    if (!values.contains(name)) continue;
    if (at + 1 == argument.size()) throw UsageError("--input " + argument + " lacks a file after the =");
    return {&values.at(name), argument.substr(at + 1)};
  }
  return within("--input " + argument, [&]() -> InputFile {
    if (first == std::string::npos || file_exists(argument)) return {&values.only_input("--input NAME=FILE"), argument};
    return {&values.at(argument.substr(0, first)), argument.substr(first + 1)};
  });
}

std::string what_it_is_instead(std::string_view file, const std::string& expected) {
  if (file.empty()) return "the file is empty";
  if (file.starts_with("version https://git-lfs")) return "this is a Git LFS pointer; fetch the file with git lfs pull";
  if (is_zip(file)) return "this is a .npz archive; give it with --inputs, not --input";
  if (is_npy(file) || is_picture(file)) return "this holds one input; give it with --input, not --inputs";
  return "this is not " + expected;
}

void check_type(const ValueInfo& value, const Array& array) {
  if (value.dtype == INLAY_DTYPE_UNKNOWN || value.dtype == array.dtype) return;
  const std::string expected = inlay_dtype_name(value.dtype);
  const std::string advice = value.dtype == INLAY_DTYPE_BFLOAT16
                                 ? "NumPy has no such type, so feed a value after its conversion instead"
                                 : "convert it before saving, with array.astype('" + expected + "')";
  throw Failure(in_quotes(value.name) + " must be " + expected + ", but the array is " + inlay_dtype_name(array.dtype) +
                "; " + advice);
}

Array read_input_file(const InputFile& input, const PictureOptions& picture_options) {
  const std::string file = read_file(input.path);
  if (is_picture(file)) return preprocess(decode_picture(file), with_default_type(*input.value), picture_options);
  if (!is_npy(file))
    throw Failure(what_it_is_instead(file, "a .npy array, a PNG or a JPEG; convert it to one of those"));
  Array array = read_npy(file);
  check_type(*input.value, array);
  return array;
}

void add_archive(const Values& values, const JobOptions& options, Feeds& feeds) {
  const std::string file = read_file(options.archive);
  if (!is_zip(file)) throw Failure(what_it_is_instead(file, "a .npz archive; save it with numpy.savez"));
  std::vector<NamedArray> arrays = read_npz(file, options.runtime.memory_limit);

  // numpy.savez(file, array) makes up this name.
  const bool is_nameless = arrays.size() == 1 && arrays.front().name == "arr_0" && !values.contains("arr_0");
  for (NamedArray& named : arrays) {
    const ValueInfo& value = is_nameless ? values.only_input("numpy.savez(file, NAME=array)") : values.at(named.name);
    if (feeds.find(value.name) != nullptr) continue;
    check_type(value, named.array);
    feeds.add({value.name, std::move(named.array), options.archive, !values.is_input(value.name)});
  }
}

}  // namespace

Feeds read_feeds(const Values& values, const JobOptions& options) {
  Feeds feeds;
  for (const std::string& argument : options.input_files) {
    const InputFile input = resolve(argument, values);
    const std::string& name = input.value->name;
    if (feeds.find(name) != nullptr) throw UsageError("--input gives " + in_quotes(name) + " twice");
    Array array = within(input.path, [&] { return read_input_file(input, options.picture); });
    feeds.add({name, std::move(array), input.path, !values.is_input(name)});
  }
  if (!options.archive.empty()) within(options.archive, [&] { add_archive(values, options, feeds); });
  return feeds;
}

void Feeds::add(Feed feed) {
  positions_.emplace(feed.name, feeds_.size());
  feeds_.push_back(std::move(feed));
}

const Feed* Feeds::find(const std::string& name) const {
  const auto found = positions_.find(name);
  return found == positions_.end() ? nullptr : &feeds_[found->second];
}

ValueInfo with_default_type(ValueInfo value) {
  if (value.dtype == INLAY_DTYPE_UNKNOWN) value.dtype = INLAY_DTYPE_FLOAT32;
  return value;
}

}  // namespace inlay::cli
