// A model file as written, whatever its format: it can be listed, and translated for any inputs and outputs.
#pragma once

#include <string>
#include <vector>

#include "base/names.h"
#include "ir/graph.h"

namespace inlay {

class Blas;
class Extensions;

// What constant folding runs on.
struct LoadContext {
  Heap& heap;
  const Kernels& kernels;
  ThreadPool& pool;
  const Extensions* extensions = nullptr;
  const Blas* blas = nullptr;
  double folding_flops_left = 2e10;  // a load cannot be cancelled, so it must be short
  bool shapes_only = false;          // the graph will not be run, so large constants are not folded
  bool in_bfloat16 = false;
};

// Unlike a Shape, this holds whatever a file declares, of any rank.
struct ValueDescription {
  std::string name;
  DType type = DType::kUnknown;
  bool ranked = false;
  std::vector<int64_t> dims;
  std::vector<std::string> dim_names;  // as many as dims
  std::vector<std::string> aliases;    // other names that a caller may use for it

  Shape shape() const { return ranked ? Shape(dims) : Shape::unranked(); }
  void set_shape(const Shape& shape) {
    ranked = shape.ranked();
    dims.assign(shape.begin(), shape.end());
    if (dim_names.size() != dims.size()) dim_names.assign(dims.size(), "");
  }
};

// By their names and aliases. A value's own name comes before another's alias.
NameMap<size_t> positions_by_name(const std::vector<ValueDescription>& values);

struct NodeDescription {
  std::string name;
  std::string op_type;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  int32_t parent = -1;
  bool supported = false;
};

struct Listing {
  const char* format = "";
  int32_t format_version = 0;
  std::string producer;
  std::vector<ValueDescription> inputs;
  std::vector<ValueDescription> outputs;
  std::vector<ValueDescription> weights;
  std::vector<NodeDescription> nodes;
  bool ends_guessed = false;  // the file does not say which values are its inputs and outputs
  // Where a file holds several choices of inputs and outputs: their names, and the one that is listed.
  std::vector<std::string> signatures;
  std::string signature;
};

// See inlay_model_options. An input's type and shape are unknown where the caller keeps the file's.
struct Selection {
  std::vector<ValueDescription> inputs;
  std::vector<std::string> outputs;
};

struct Translation {
  Graph graph;
  std::vector<ValueDescription> inputs;  // in the order of the graph's
  std::vector<ValueDescription> outputs;
};

// Immutable, so several threads may use one.
class Source {
 public:
  virtual ~Source() = default;
  virtual Listing list() const = 0;
  // The type and shape of every value that the listed nodes name, as far as they can be inferred, even if the model
  // cannot be run.
  virtual std::vector<ValueDescription> describe(LoadContext& context) const = 0;
  // The graph's constants may read from this source until they are loaded.
  virtual Translation translate(const Selection& selection, LoadContext& context) const = 0;
};

}  // namespace inlay
