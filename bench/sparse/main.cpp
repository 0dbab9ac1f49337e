// Times Inlay's sparse solvers beside Eigen's and ViennaCL's, and prints Markdown.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <functional>
#include <inlay/sparse.hpp>
#include <thread>

#include "sparse/contender.h"

namespace bench {
namespace {

constexpr int kIterations = 30;
constexpr int kRounds = 5;

using Job = std::function<void()>;
using Times = std::vector<double>;

double median(Times values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

double ratio(Times over, const Times& under) {
  for (size_t i = 0; i < over.size(); ++i) over[i] /= under[i];
  return median(over);
}

// In seconds, for each job and round. A pause lets the previous job's threads stop spinning.
std::vector<Times> take_turns(const std::vector<Job>& jobs, int rounds = kRounds) {
  std::vector<Times> times(jobs.size());
  for (int round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < jobs.size(); ++i) {
      const size_t turn = (i + round) % jobs.size();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      const auto start = std::chrono::steady_clock::now();
      jobs[turn]();
      times[turn].push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
  return times;
}

inlay_csr arrays_of(const System& system) {
  return inlay::csr(system.rows(), system.rows(), system.starts.data(), system.columns.data(), system.values.data());
}

inlay::SolverOptions cg_with(int preconditioner) {
  inlay::SolverOptions options;
  options.method = INLAY_METHOD_CG;
  options.preconditioner = preconditioner;
  return options;
}

class InlayCg final : public Contender {
 public:
  InlayCg(const System& system, const inlay::Matrix& matrix)
      : b_(system.b), x_(system.b.size()), solver_(matrix, cg_with(INLAY_PRECONDITIONER_JACOBI)) {}

  void iterate(int iterations) override {
    inlay::SolveOptions options;
    options.tolerance = 1e-100;
    options.max_iterations = iterations;
    options.progress = [](void* self, uint64_t, double residual) -> int32_t {
      static_cast<InlayCg*>(self)->residual = residual;
      return 0;
    };
    options.progress_user = this;
    if (inlay_solver_solve(solver_.get(), b_.data(), x_.data(), &options, nullptr, nullptr) !=
        INLAY_ERROR_NOT_CONVERGED)
      throw std::runtime_error("Inlay did not run all the iterations");
  }
  std::vector<double> solution() override { return x_; }

  // The last iteration's. The solution is that of the best iteration.
  double residual = 0;

 private:
  const std::vector<double>& b_;
  std::vector<double> x_;
  inlay::Solver solver_;
};

double residual_of(const System& system, const std::vector<double>& x) {
  double left = 0;
  double whole = 0;
  for (int row = 0; row < system.rows(); ++row) {
    double r = system.b[row];
    for (int k = system.starts[row]; k < system.starts[row + 1]; ++k) r -= system.values[k] * x[system.columns[k]];
    left += r * r;
    whole += system.b[row] * system.b[row];
  }
  return std::sqrt(left / whole);
}

void compare_iterations(const System& system, const inlay::Runtime& runtime, const inlay::OpenCL& opencl) {
  InlayCg on_cpu(system, inlay::Matrix(runtime, arrays_of(system)));
  InlayCg on_device(system, inlay::Matrix::upload(opencl, arrays_of(system)));
  const std::unique_ptr<Contender> peers[] = {eigen(system), viennacl(system, false), viennacl(system, true)};
  std::vector<Job> jobs;
  for (Contender* one :
       std::initializer_list<Contender*>{&on_cpu, peers[0].get(), peers[1].get(), &on_device, peers[2].get()}) {
    jobs.emplace_back([one] { one->iterate(kIterations); });
    one->iterate(2);
  }
  const std::vector<Times> times = take_turns(jobs);
  for (const auto& peer : peers) {
    const double theirs = residual_of(system, peer->solution());
    if (!(std::abs(on_cpu.residual / theirs - 1) < 1e-4 && std::abs(on_device.residual / theirs - 1) < 1e-4))
      throw std::runtime_error("the residuals disagree");
  }
  const auto ms = [&](int index) { return 1e3 * median(times[index]) / kIterations; };
  std::printf("| %s | %d | %.1f | %.1f | %.1f | %.2f | %.1f | %.1f | %.2f |\n", system.name.c_str(), runtime.threads(),
              ms(0), ms(1), ms(2), std::min(ratio(times[1], times[0]), ratio(times[2], times[0])), ms(3), ms(4),
              ratio(times[4], times[3]));
}

constexpr size_t kPiece = 8200;

uint64_t add_streams(const uint64_t* first, size_t stride) {
  uint64_t sum = 0;
  for (size_t i = 0; i < kPiece; ++i)
    sum += first[i] + first[stride + i] + first[2 * stride + i] + first[3 * stride + i];
  return sum;
}

// The bandwidth is that of adding up four arrays that together are as large as the product's data.
void compare_bandwidth(const System& system, const inlay::Runtime& runtime) {
  constexpr int kRepeats = 10;
  const size_t bytes = 12 * system.values.size() + 20 * system.b.size();
  const size_t length = (bytes / 32 / kPiece + 1) * kPiece;
  const std::vector<uint64_t> stream(4 * length, 1);
  inlay::Matrix matrix(runtime, arrays_of(system));
  std::vector<double> y(system.rows());
  const auto multiply = [&] {
    for (int i = 0; i < kRepeats; ++i) matrix.multiply(system.b.data(), y.data());
  };
  const auto read = [&] {
    uint64_t sum = 0;
    for (int repeat = 0; repeat < kRepeats; ++repeat) {
#pragma omp parallel for reduction(+ : sum)
      for (size_t first = 0; first < length; first += kPiece) sum += add_streams(&stream[first], length);
    }
    if (sum != 4 * length * kRepeats) throw std::runtime_error("the stream was not read");
  };
  const std::vector<Times> times = take_turns({multiply, read}, 2 * kRounds + 1);
  const auto speed = [&](int index) { return 1e-9 * static_cast<double>(bytes) * kRepeats / median(times[index]); };
  std::printf("| %s | %d | %.1f | %.1f | %.0f%% |\n", system.name.c_str(), runtime.threads(), speed(0), speed(1),
              100 * ratio(times[1], times[0]));
}

// From the caller's arrays to the solution.
uint64_t solve(const System& system, const inlay::Runtime& runtime, int preconditioner) {
  std::vector<double> x(system.rows());
  return inlay::Solver(inlay::Matrix(runtime, arrays_of(system)), cg_with(preconditioner))
      .solve(system.b.data(), x.data())
      .iterations;
}

void compare_multigrid(const System& system, const inlay::Runtime& runtime) {
  int counts[2] = {};
  const std::vector<Times> times =
      take_turns({[&] { counts[0] = static_cast<int>(solve(system, runtime, INLAY_PRECONDITIONER_JACOBI)); },
                  [&] { counts[1] = static_cast<int>(solve(system, runtime, INLAY_PRECONDITIONER_AMG)); }},
                 3);
  std::printf("| %s | %d | %.2f s, %d | %.2f s, %d | %.2f |\n", system.name.c_str(), runtime.threads(),
              median(times[0]), counts[0], median(times[1]), counts[1], ratio(times[0], times[1]));
}

std::string processor() {
  std::ifstream file("/proc/cpuinfo");
  std::string line;
  while (std::getline(file, line) && !line.starts_with("model name")) {
  }
  return line.substr(std::min(line.find(':') + 2, line.size()));
}

void run(int threads, int side) {
  inlay::RuntimeOptions options;
  options.threads = threads;
  const inlay::Runtime runtime(options);
  const inlay::OpenCL opencl(runtime);
  const System systems[] = {poisson(side), unstructured(side * side * side)};
  std::printf("%s; OpenCL on %s. %d unknowns, float64.\n\n", processor().c_str(), opencl.device_name().c_str(),
              systems[0].rows());
  std::puts(
      "| ms per Jacobi-CG iteration | threads | Inlay | Eigen | ViennaCL | better peer / Inlay | Inlay, OpenCL "
      "| ViennaCL, OpenCL | peer / Inlay |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|");
  for (const System& system : systems) compare_iterations(system, runtime, opencl);
  std::puts("\n| GB/s | threads | product | memory | share |\n|---|--:|--:|--:|--:|");
  for (const System& system : systems) compare_bandwidth(system, runtime);
  std::puts("\n| time and iterations to 1e-8 | threads | Jacobi-CG | AMG-CG | Jacobi / AMG |\n|---|--:|--:|--:|--:|");
  for (const System& system : systems) compare_multigrid(system, runtime);
  if (threads > 1) {
    std::puts("\n| unknowns | AMG-CG's iterations |\n|--:|--:|");
    for (const double factor : {0.47, 1.0, 2.16}) {
      const System system = poisson(static_cast<int>(std::lround(factor * side)));
      std::printf("| %d | %d |\n", system.rows(), static_cast<int>(solve(system, runtime, INLAY_PRECONDITIONER_AMG)));
    }
  }
  std::puts("");
}

}  // namespace
}  // namespace bench

// The peers take their thread counts from the environment, so `./dev bench sparse` starts this once for each.
int main(int argc, char** argv) {
  const int side = argc == 4 && std::strcmp(argv[2], "--side") == 0 ? std::atoi(argv[3]) : argc == 2 ? 100 : 0;
  if (side < 16 || side > 300) {
    std::fputs(
        "usage: ./dev bench sparse [--side N]\nThe systems have N^3 unknowns, for N from 16 to 300. Default: 100\n",
        stderr);
    return 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    bench::run(std::atoi(argv[1]), side);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
