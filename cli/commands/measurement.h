// What `inlay bench` found. Times are in milliseconds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "arrays/array.h"

namespace inlay::cli {

// A step, or all steps of one operator type.
struct Cost {
  std::string name;
  std::string op_type;
  std::string detail;
  std::uint64_t calls = 0;
  std::uint64_t flops = 0;
  std::uint64_t bytes = 0;
  double median_ms = 0;
};

struct Profile {
  std::size_t runs = 0;
  std::vector<Cost> steps;      // in the order in which they ran
  std::vector<Cost> operators;  // the slowest first
  double total_ms = 0;
  Peaks peaks;
};

struct MeasuredInput {
  std::string name;
  std::int32_t dtype = INLAY_DTYPE_UNKNOWN;
  Shape shape;
};

struct Measurement {
  std::string model;
  std::int32_t threads = 0;
  std::string isa;
  std::vector<MeasuredInput> inputs;
  double load_ms = 0;
  double first_run_ms = 0;
  std::vector<double> run_ms;
  std::uint64_t peak_memory = 0;
  std::optional<Profile> profile;
};

// Interpolates between neighbours, as NumPy does. There is at least one value.
double quantile(std::vector<double> values, double fraction);

std::string plain_text(const Measurement& measurement);
std::string json_text(const Measurement& measurement);

}  // namespace inlay::cli
