#include "formats/foreign.h"

#include <algorithm>
#include <string>

#include "base/text.h"

namespace inlay {
namespace {

using namespace std::string_view_literals;

struct Signature {
  size_t offset;
  std::string_view bytes;
  const char* explanation;
};

constexpr std::string_view kLfsStart = "version https://git-lfs";

constexpr const char* kTextGraph =
    "this is a TensorFlow graph in text format, and only the binary format is read. Write it again with "
    "as_text=False, or parse it with google.protobuf.text_format and save what SerializeToString() gives";
constexpr const char* kKerasArchive =
    "this is a Keras model in Keras's own format. Load it in Keras, and write a SavedModel with model.export(folder)";
constexpr const char* kCheckpoint =
    "this is a file of a TensorFlow checkpoint, which holds weights but no graph. Load the SavedModel's folder or the "
    ".meta file that it belongs to, or load the graph and give the checkpoint's prefix as its weights";

constexpr Signature kBinaryFiles[] = {
    {30, "metadata.json", kKerasArchive},
    {0, "PK\x03\x04",
     "this is a zip archive, such as a PyTorch checkpoint or a Keras model. Unpack it, or export the model to ONNX"},
    {0, "\x1F\x8B", "this file is compressed with gzip. Unpack it first"},
    {257, "ustar", "this is a tar archive. Unpack it first"},
    {0, "\x89HDF",
     "this is an HDF5 file, such as a Keras model. Load it in Keras, and write a SavedModel with model.export(folder)"},
    {4, "TFL3", "this is a TensorFlow Lite model. Convert it to ONNX"},
    {4, "ORTM", "this is in ONNX Runtime's own format. Use the .onnx file that it was made from"},
    {0, "\x12\x01\0\0\0\0\0\0"sv,
     "this is an MXNet .params file, which holds weights but no graph. Load the -symbol.json that it belongs to"},
    {0, "GGUF", "this is a GGUF file. Use an ONNX export of the model"},
    {7, "\0{"sv, "this is a safetensors file, which holds weights but no graph. Export the model to ONNX"},
    {0, "\x93NUMPY", "this is a NumPy array, not a model"},
    {0, "\x89PNG", "this is a PNG picture, not a model"},
    {0, "\xFF\xD8\xFF", "this is a JPEG picture, not a model"},
    {0, "\x80\x02", "this is a Python pickle, such as an old PyTorch checkpoint. Export the model to ONNX"},
};

// For files whose content says nothing.
const char* explain_name(std::string_view name) {
  if (name.find(".data-0") != std::string_view::npos && name.find("-of-0") != std::string_view::npos)
    return kCheckpoint;
  if (name == "keras_metadata.pb" || name == "fingerprint.pb")
    return "this file only accompanies a SavedModel. Load the folder that holds it";
  return nullptr;
}

// The word that a message in protobuf's text format starts with, after any comments.
std::string_view first_field(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const auto skip_to = [&](size_t position) { text.remove_prefix(std::min(position, text.size())); };
  for (; text.starts_with('#'); skip_to(text.find_first_not_of(kSpace))) skip_to(text.find('\n'));
  const std::string_view word = text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
  skip_to(text.find_first_not_of(kSpace, word.size()));
  return text.starts_with('{') || text.starts_with(':') ? word : "";
}

const char* explain_text(std::string start) {
  if (start.starts_with("\xEF\xBB\xBF")) start.erase(0, 3);
  start.erase(0, start.find_first_not_of(" \t\r\n"));
  for (const char c : start) {
    if (static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\r' && c != '\n') return nullptr;
  }
  if (start.starts_with(kLfsStart)) return kLfsPointer;
  const std::string_view field = first_field(start);
  if (field == "model_checkpoint_path") return kCheckpoint;
  for (const char* top :
       {"node", "library", "versions", "meta_info_def", "meta_graphs", "saved_model_schema_version"}) {
    if (field == top) return kTextGraph;
  }
  if (start.starts_with('<')) {
    const bool html = start.find("<html") != std::string::npos || start.find("<!doctype html") != std::string::npos ||
                      start.find("<head") != std::string::npos;
    return html ? "this is an HTML page, not a model. Download the raw file, not the page that shows it"
                : "this is an XML file, not a model that Inlay reads";
  }
  if (start.starts_with('{')) return "this is a JSON file, but not an MXNet symbol, which starts with its \"nodes\"";
  if (start.find("\"nodes\"") != std::string::npos || start.find("<net ") != std::string::npos)
    return "line 1: there is a comment or other text before the model's JSON or XML. Remove it";
  return "this is a text file, not a binary model";
}

std::string start_of(const ByteSource& file) {
  std::string start(static_cast<size_t>(std::min<int64_t>(file.size(), 4096)), '\0');
  file.read(0, start.data(), static_cast<int64_t>(start.size()));
  return start;
}

}  // namespace

bool is_checkpoint_table(const ByteSource& file) {
  uint64_t last = 0;
  constexpr int64_t kBytes = sizeof last;
  if (file.size() >= kBytes) file.read(file.size() - kBytes, &last, kBytes);
  return last == 0xDB4775248B80FB57;
}

bool is_lfs_pointer(const ByteSource& file) { return start_of(file).starts_with(kLfsStart); }

const char* explain_foreign_file(const ByteSource& file, std::string_view name) {
  if (const char* explanation = explain_name(lower_case(name))) return explanation;
  if (is_checkpoint_table(file)) return kCheckpoint;
  if (file.size() == 0) return "the file is empty. Download or export it again";
  std::string start = start_of(file);
  for (const Signature& signature : kBinaryFiles) {
    if (start.size() > signature.offset &&
        std::string_view(start).substr(signature.offset).starts_with(signature.bytes))
      return signature.explanation;
  }
  // Such as one that a Windows shell redirected, in UTF-16.
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    start.erase(0, 2);
    std::erase(start, '\0');
  }
  const char* explanation = explain_text(lower_case(start));
  if (explanation == nullptr && lower_case(name).ends_with(".bin"))
    return "this may hold an OpenVINO model's weights, but it has no layers. Load the .xml file that it belongs to";
  return explanation;
}

}  // namespace inlay
