// `inlay solve`: a sparse linear system from a file.
#include <algorithm>
#include <inlay/sparse.hpp>

#include "arrays/npy.h"
#include "commands/commands.h"
#include "commands/job.h"
#include "matrices/matrix_market.h"
#include "matrices/plot.h"
#include "support/failure.h"
#include "support/json.h"
#include "support/stopwatch.h"
#include "support/table.h"
#include "support/text.h"

namespace inlay::cli {
namespace {

// Keeps the residuals, and shows the latest on a terminal.
class History {
 public:
  History() = default;
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  ~History() { erase_line(); }

  static std::int32_t INLAY_CALL record(void* user, std::uint64_t iteration, double residual) {
    try {
      static_cast<History*>(user)->add(iteration, residual);
      return 0;
    } catch (const std::bad_alloc&) {
      return 1;
    }
  }

  void erase_line() {
    if (shown_ > 0) write_text(stderr, '\r' + std::string(std::exchange(shown_, 0), ' ') + '\r');
  }

  std::vector<double> residuals;

 private:
  void add(std::uint64_t iteration, double residual) {
    constexpr double kRefreshMs = 100;
    residuals.push_back(residual);
    if (!is_watched_ || (shown_ > 0 && since_shown_.ms() < kRefreshMs)) return;
    std::string line = "iteration " + std::to_string(iteration) + ", residual " + with_digits(residual, 3);
    line.resize(shown_ = std::max(shown_, line.size()), ' ');
    write_text(stderr, '\r' + line);
    since_shown_ = {};
  }

  bool is_watched_ = is_terminal(stderr);
  std::size_t shown_ = 0;
  Stopwatch since_shown_;
};

struct Result {
  std::string device = "cpu";
  std::size_t rows = 0;
  std::size_t entries = 0;
  inlay_solve_report report{};
  double setup_ms = 0;
  double solve_ms = 0;
  std::vector<double> x;
  std::optional<Error> failure;
};

CompressedRows read_system(const SolveCommand& options) {
  const Entries entries = read_matrix(options.matrix, options.runtime.memory_limit);
  return within(options.matrix, [&] {
    if (entries.rows != entries.columns) {
      throw Failure("the matrix is " + std::to_string(entries.rows) + " by " + std::to_string(entries.columns) +
                    ", but a system needs a square one");
    }
    // A few lines must not be able to ask for gigabytes.
    if (entries.rows > entries.list.size() + 1'000'000) {
      throw Failure("the matrix has " + counted(entries.rows, "row") + " but only " +
                    std::to_string(entries.list.size()) + " entries, so it is singular; check the line with its size");
    }
    return compress(entries);
  });
}

// Without a file it is A times ones, so that the solution is known.
std::vector<double> right_hand_side(const SolveCommand& options, const CompressedRows& a) {
  const std::size_t n = a.starts.size() - 1;
  if (!options.rhs.empty()) return read_vector(options.rhs, n, options.runtime.memory_limit);
  std::vector<double> b(n);
  for (std::size_t row = 0; row < n; ++row) {
    for (std::uint32_t k = a.starts[row]; k < a.starts[row + 1]; ++k) b[row] += a.values[k];
  }
  return b;
}

template <typename T>
void solve_in(const SolveCommand& options, const CompressedRows& a, const std::vector<T>& values, History& history,
              Result& result) {
  const std::size_t n = result.rows;
  const auto converted = [](const std::vector<double>& vector) { return std::vector<T>(vector.begin(), vector.end()); };
  const std::vector<T> b = converted(right_hand_side(options, a));
  std::vector<T> x(n);
  SolveOptions request;
  if (!options.guess.empty()) {
    x = converted(read_vector(options.guess, n, options.runtime.memory_limit));
    request.flags = INLAY_SOLVE_FROM_GUESS;
  }
  request.tolerance = options.tolerance;
  request.max_iterations = options.max_iterations;
  request.progress = History::record;
  request.progress_user = &history;

  const Runtime runtime = create_runtime(options.runtime);
  std::optional<OpenCL> opencl;
  if (options.opencl_device) {
    OpenCLOptions choice;
    choice.device_index = *options.opencl_device;
    result.device = opencl.emplace(runtime, choice).device_name();
  }
  try {
    const Stopwatch setting_up;
    const inlay_csr arrays = csr(n, n, a.starts.data(), a.columns.data(), values.data());
    Solver solver(opencl ? Matrix::upload(*opencl, arrays) : Matrix(runtime, arrays), options.solver);
    result.setup_ms = setting_up.ms();
    const Stopwatch solving;
    try {
      solver.solve(b.data(), x.data(), request);
    } catch (const Error& error) {
      if (solver.report().method == INLAY_METHOD_AUTO) throw;
      result.failure = error;
    }
    result.solve_ms = solving.ms();
    result.report = solver.report();
  } catch (const Error& error) {
    throw Error(error.status(), options.matrix + ": " + error.what());
  }
  result.x.assign(x.begin(), x.end());
}

const std::string& method_of(const Result& result) { return method_names().at(result.report.method); }
const std::string& preconditioner_of(const Result& result) {
  return preconditioner_names().at(result.report.preconditioner);
}

std::string json_text(const SolveCommand& options, const Result& result) {
  return Json::object({{"matrix", options.matrix},
                       {"rows", result.rows},
                       {"entries", result.entries},
                       {"device", result.device},
                       {"dtype", options.is_float32 ? "float32" : "float64"},
                       {"method", method_of(result)},
                       {"preconditioner", preconditioner_of(result)},
                       {"tolerance", result.report.tolerance},
                       {"converged", result.report.converged != 0},
                       {"iterations", result.report.iterations},
                       {"relative_residual", result.report.relative_residual},
                       {"setup_ms", result.setup_ms},
                       {"solve_ms", result.solve_ms}})
             .text() +
         '\n';
}

std::string plain_text(const SolveCommand& options, const Result& result) {
  return table(
      {{"matrix",
        options.matrix + ": " + counted(result.rows, "row") + ", " + std::to_string(result.entries) + " entries"},
       {"solver", method_of(result) + " with preconditioner " + preconditioner_of(result) + ", on " + result.device},
       {"converged", result.report.converged != 0 ? "yes" : "no"},
       {"iterations", std::to_string(result.report.iterations)},
       {"relative residual", with_digits(result.report.relative_residual, 3)},
       {"time",
        with_decimals(result.setup_ms, 1) + " ms to set up, " + with_decimals(result.solve_ms, 1) + " ms to solve"}},
      "<<");
}

void save_solution(OutputFile& file, const std::string& path, const std::vector<double>& x) {
  if (!has_extension(path, ".npy")) return write_matrix_market(file, x);
  const auto length = static_cast<std::int64_t>(x.size());
  const TensorView tensor(INLAY_DTYPE_FLOAT64, x.data(), x.size() * sizeof(double), {&length, 1});
  file.write(npy_header(tensor));
  file.write(bytes_of(tensor));
}

}  // namespace

const std::vector<std::string>& method_names() {
  static const std::vector<std::string> names = {"auto", "cg", "bicgstab", "gmres"};
  return names;
}

const std::vector<std::string>& preconditioner_names() {
  static const std::vector<std::string> names = {"auto", "none", "jacobi", "ic0", "ilu0", "amg"};
  return names;
}

void solve(const SolveCommand& options) {
  // Opened first, so that a wrong path does not cost a long solve.
  std::optional<OutputFile> saved;
  std::optional<OutputFile> plot;
  if (!options.save.empty()) within(options.save, [&] { saved.emplace(options.save); });
  if (!options.plot.empty()) within(options.plot, [&] { plot.emplace(options.plot); });

  const CompressedRows a = read_system(options);
  Result result;
  result.rows = a.starts.size() - 1;
  result.entries = a.values.size();
  History history;
  // Where a guess starts from is not reported, so its first iteration stands in.
  if (options.guess.empty()) history.residuals.push_back(1);
  if (options.is_float32) {
    solve_in(options, a, std::vector<float>(a.values.begin(), a.values.end()), history, result);
  } else {
    solve_in(options, a, a.values, history, result);
  }
  history.erase_line();

  if (saved) {
    within(options.save, [&] {
      save_solution(*saved, options.save, result.x);
      saved->commit();
    });
  }
  if (plot) {
    std::vector<double>& residuals = history.residuals;
    if (!options.guess.empty())
      residuals.insert(residuals.begin(),
                       residuals.empty() ? result.report.relative_residual : double{residuals.front()});
    within(options.plot, [&] {
      const std::string title =
          options.matrix + ": " + method_of(result) + " with preconditioner " + preconditioner_of(result);
      plot->write(residual_plot(title, residuals, result.report.tolerance));
      plot->commit();
    });
  }
  print(options.json ? json_text(options, result) : plain_text(options, result));
  if (result.failure) throw Failure(options.matrix + ": " + result.failure->what());
}

}  // namespace inlay::cli
