// The commands, and what each is asked to do.
#pragma once

#include <cstdint>
#include <inlay/doctor.hpp>
#include <inlay/sparse.hpp>
#include <optional>
#include <string>
#include <vector>

#include "arrays/array.h"
#include "pictures/preprocess.h"

namespace inlay::cli {

struct ShapeOption {
  std::string name;  // empty for the model's only input
  Shape shape;
};

// A model's file or folder, and the choices within it.
struct ModelSource {
  std::string path;
  std::string weights;
  std::string signature;
  std::string tags;  // separated by commas
  std::vector<std::string> extensions;
};

struct RuntimeChoice {
  std::int32_t threads = 0;
  std::int32_t isa = INLAY_ISA_AUTO;
  std::uint64_t memory_limit = 0;
  std::string blas;
};

// What `run` and `bench` share.
struct JobOptions {
  ModelSource model;
  std::string archive;                   // --inputs
  std::vector<std::string> input_files;  // each [NAME=]FILE
  std::vector<std::string> outputs;
  PictureOptions picture;
  RuntimeChoice runtime;
  bool bfloat16 = false;
};

struct RunOptions {
  JobOptions job;
  std::string save;
  std::string labels;
  std::optional<std::size_t> top;
};

constexpr std::size_t kMostRuns = 1'000'000;

struct BenchOptions {
  JobOptions job;
  std::vector<ShapeOption> shapes;
  std::optional<std::size_t> runs;
  double seconds = 2;
  bool profile = false;
  bool json = false;
};

struct InspectOptions {
  ModelSource model;
  bool json = false;
  bool dot = false;
};

struct SolveCommand {
  std::string matrix;
  std::string rhs;
  std::string guess;
  std::string save;
  std::string plot;
  SolverOptions solver;
  double tolerance = 0;
  std::uint64_t max_iterations = 0;
  std::optional<std::uint32_t> opencl_device;
  RuntimeChoice runtime;
  bool is_float32 = false;
  bool json = false;
};

struct DoctorCommand {
  std::string file;
  DoctorOptions machine;
  bool json = false;
};

// By INLAY_METHOD_* and INLAY_PRECONDITIONER_*.
const std::vector<std::string>& method_names();
const std::vector<std::string>& preconditioner_names();

void doctor(const DoctorCommand& command);
void solve(const SolveCommand& options);
void run(const RunOptions& options);
void bench(const BenchOptions& options);
void inspect(const InspectOptions& options);

}  // namespace inlay::cli
