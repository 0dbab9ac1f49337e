// What a benchmark needs from an inference engine. Each engine is a loadable module, so that a process holds only the
// engine that it measures, and loading the engine's libraries can be timed too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace bench {

// A view of a dense row-major array.
struct Tensor {
  std::string name;
  int32_t dtype = 0;  // in ONNX's numbering
  std::vector<int64_t> shape;
  std::span<std::byte> data;
};

// An input as the model should be loaded for it.
struct Input {
  std::string name;
  int32_t dtype = 0;
  std::vector<int64_t> shape;  // -1 where the size changes from call to call
};

struct Job {
  std::string model_path;
  int32_t threads = 1;
  std::string isa;  // a cap on Inlay's instruction set, or "" for none
  bool bfloat16 = false;
  std::vector<Input> inputs;
  std::vector<std::string> output_names;
  std::map<std::string, int64_t> dimensions;  // the sizes that the inputs give to named dimensions such as "batch"
};

// A model, loaded for the job's inputs. Failures are thrown as std::exception.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual std::string version() const = 0;
  // Sets the inputs of later runs, in the job's order. They outlive the engine.
  virtual void bind(std::span<const Tensor> inputs) = 0;
  virtual void run() = 0;
  // A view of one of the last run's results, valid until the next run.
  virtual Tensor output(const std::string& name) = 0;
};

// Owns a handle of a C API.
template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

}  // namespace bench

// The one function that an engine's module exports. The caller owns the result, and the job must outlive it.
extern "C" [[gnu::visibility("default")]] bench::Engine* create_engine(const bench::Job& job);
