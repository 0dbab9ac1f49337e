// Runs one model on one engine, as bench/compare/worker.py directs it through standard input:
//
//   call                  starts another set of inputs; a timed run goes through all the calls in turn
//   input TENSOR          adds an input to that call
//   output NAME           adds an output
//   dimension SIZE NAME   gives a named dimension's size
//   bfloat16              lets the engine compute in it
//   load                  loads the engine and the model, and makes the first call; answers NANOSECONDS VERSION
//   time WARM_UP TIMED    runs for so many nanoseconds, at least once in each part; answers each run's NANOSECONDS
//   outputs               answers "ok TENSOR" for each output of each call
//
// A TENSOR is a line "DTYPE BYTES RANK DIMENSION... NAME", then the bytes. An answer starts with "ok". After a failure
// the worker answers "error MESSAGE" and ends.
#include <dlfcn.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <stdexcept>

#include "engines/engine.h"

namespace bench {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::nanoseconds;
using Call = std::vector<Tensor>;  // its inputs

// Engines may print, so answers get standard output to themselves and everything else goes to standard error.
class Answers {
 public:
  Answers() : file_(fdopen(dup(STDOUT_FILENO), "w")) { dup2(STDERR_FILENO, STDOUT_FILENO); }

  void send(const std::string& line, std::span<const std::byte> payload = {}) {
    std::fprintf(file_, "%s\n", line.c_str());
    if (!payload.empty()) std::fwrite(payload.data(), 1, payload.size(), file_);
    std::fflush(file_);
  }

 private:
  std::FILE* file_;
};

std::string read_name(std::istream& words) {
  std::string name;
  std::getline(words.ignore(), name);
  if (!words) throw std::runtime_error("malformed command");
  return name;
}

std::vector<Input> common_inputs(const std::vector<Call>& calls) {
  std::vector<Input> inputs;
  for (const Tensor& first : calls.front()) {
    const size_t index = inputs.size();
    Input& input = inputs.emplace_back(Input{first.name, first.dtype, first.shape});
    for (const Call& call : calls) {
      if (call.size() != calls.front().size() || call[index].name != first.name ||
          call[index].shape.size() != first.shape.size()) {
        throw std::runtime_error("the calls must have the same inputs, of the same ranks");
      }
      for (size_t axis = 0; axis < input.shape.size(); ++axis) {
        if (call[index].shape[axis] != first.shape[axis]) input.shape[axis] = -1;
      }
    }
  }
  return inputs;
}

class Worker {
 public:
  Worker(std::string module_path, Job job, Answers& answers)
      : module_path_(std::move(module_path)), job_(std::move(job)), answers_(answers) {}

  void serve() {
    for (std::string line; std::getline(std::cin, line);) {
      std::istringstream words(line);
      std::string command;
      words >> command;
      if (command == "call" && !engine_) {
        calls_.emplace_back();
        answers_.send("ok");
      } else if (command == "input" && !calls_.empty()) {
        add_input(words);
      } else if (command == "output") {
        add_output(words);
      } else if (command == "dimension") {
        add_dimension(words);
      } else if (command == "bfloat16") {
        job_.bfloat16 = true;
        answers_.send("ok");
      } else if (command == "load" && !calls_.empty()) {
        load();
      } else if (command == "time" && engine_) {
        time(words);
      } else if (command == "outputs" && engine_) {
        send_outputs();
      } else {
        throw std::runtime_error("unexpected command: " + line);
      }
    }
  }

 private:
  // Inputs start on a cache line, as an engine's own tensors would.
  struct alignas(64) CacheLine {
    std::byte bytes[64];
  };

  void add_input(std::istream& words) {
    Tensor& input = calls_.back().emplace_back();
    size_t byte_size = 0;
    size_t rank = 0;
    words >> input.dtype >> byte_size >> rank;
    input.shape.resize(rank);
    for (int64_t& size : input.shape) words >> size;
    input.name = read_name(words);
    auto& storage = input_storage_.emplace_back(byte_size / sizeof(CacheLine) + 1);
    input.data = std::as_writable_bytes(std::span(storage)).first(byte_size);
    if (!std::cin.read(reinterpret_cast<char*>(input.data.data()), static_cast<std::streamsize>(byte_size))) {
      throw std::runtime_error("input '" + input.name + "' is cut short");
    }
    answers_.send("ok");
  }

  void add_output(std::istream& words) {
    job_.output_names.push_back(read_name(words));
    answers_.send("ok");
  }

  void add_dimension(std::istream& words) {
    int64_t size = 0;
    words >> size;
    job_.dimensions[read_name(words)] = size;
    answers_.send("ok");
  }

  void load() {
    job_.inputs = common_inputs(calls_);
    const auto start = Clock::now();
    void* module = dlopen(module_path_.c_str(), RTLD_LAZY | RTLD_LOCAL);
    void* factory = module != nullptr ? dlsym(module, "create_engine") : nullptr;
    if (factory == nullptr) throw std::runtime_error(dlerror());
    engine_.reset(reinterpret_cast<decltype(&create_engine)>(factory)(job_));
    engine_->bind(calls_.front());
    engine_->run();
    const nanoseconds elapsed = Clock::now() - start;
    answers_.send("ok " + std::to_string(elapsed.count()) + " " + engine_->version());
  }

  void time(std::istream& words) {
    int64_t warm_up = 0;
    int64_t timed = 0;
    words >> warm_up >> timed;
    run_for(nanoseconds(warm_up));
    std::string answer = "ok";
    for (const nanoseconds elapsed : run_for(nanoseconds(timed)))
      answer.append(" ").append(std::to_string(elapsed.count()));
    answers_.send(answer);
  }

  std::vector<nanoseconds> run_for(nanoseconds duration) {
    std::vector<nanoseconds> times;
    nanoseconds total{};
    do {
      const auto start = Clock::now();
      for (const Call& call : calls_) run(call);
      total += times.emplace_back(Clock::now() - start);
    } while (total < duration);
    return times;
  }

  // A lone call's inputs stay bound.
  void run(const Call& call) {
    if (calls_.size() > 1) engine_->bind(call);
    engine_->run();
  }

  // A lone call is not repeated, so that the first run's results can be checked too.
  void send_outputs() {
    for (const Call& call : calls_) {
      if (calls_.size() > 1) run(call);
      send_last_results();
    }
  }

  void send_last_results() {
    for (const std::string& name : job_.output_names) {
      const Tensor output = engine_->output(name);
      std::ostringstream line;
      line << "ok " << output.dtype << ' ' << output.data.size() << ' ' << output.shape.size() << ' ';
      for (const int64_t size : output.shape) line << size << ' ';
      answers_.send(line.str() + name, output.data);
    }
  }

  std::string module_path_;
  Job job_;
  Answers& answers_;
  std::vector<std::vector<CacheLine>> input_storage_;
  std::vector<Call> calls_;
  std::unique_ptr<Engine> engine_;
};

std::string on_one_line(std::string text) {
  for (char& letter : text) {
    if (letter == '\n') letter = ' ';
  }
  return text;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  if (argc != 4 && argc != 5) {
    std::cerr << "usage: bench_worker ENGINE.so MODEL THREADS [ISA]\n";
    return 2;
  }
  // A worker is stopped between its turns, so it would not notice its input closing if the driver died.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Otherwise ONNX Runtime starts threads that report to its maker.
  setenv("ORT_DISABLE_TELEMETRY", "1", 1);

  bench::Answers answers;
  try {
    bench::Job job;
    job.model_path = argv[2];
    job.threads = std::stoi(argv[3]);
    if (argc == 5) job.isa = argv[4];
    bench::Worker(argv[1], std::move(job), answers).serve();
    return 0;
  } catch (const std::exception& error) {
    answers.send("error " + bench::on_one_line(error.what()));
    return 1;
  }
}
