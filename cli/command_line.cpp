#include "command_line.h"

#include <CLI/CLI.hpp>

#include "commands/commands.h"
#include "commands/job.h"
#include "option_values.h"
#include "support/failure.h"
#include "support/files.h"
#include "support/text.h"

namespace inlay::cli {
namespace {

using Text = const std::string&;
using Store = std::function<void(Text)>;

constexpr const char* kOverview = R"(Examples:
  inlay inspect model.onnx
  inlay run model.onnx --input cat.jpg --scale 1/255 --labels classes.txt
  inlay run model.onnx --inputs in.npz --save out.npz
  inlay bench model.onnx --threads 1 --profile
  inlay solve A.mtx --rhs b.mtx --save x.mtx
  inlay doctor plugin.dll --host app.exe

'inlay COMMAND --help' lists a command's options.
Exit status: 0 fine, 1 the job failed, 2 wrong usage.)";

constexpr const char* kRunNotes =
    R"(A picture is turned upright and resized, and each value from 0 to 255 becomes (value - mean) * scale.
An input that names an inner value or a weight takes its place: the graph is cut there.

Examples:
  inlay run model.onnx --inputs in.npz --save out.npz
  inlay run model.onnx --input ids=ids.npy --input mask=mask.npy --output pooled
  inlay run resnet.onnx --input cat.jpg --mean 123.7,116.3,103.5 --scale 1/58.4,1/57.1,1/57.4 --labels classes.txt)";

constexpr const char* kInspectNotes = R"(Examples:
  inlay inspect model.onnx
  inlay inspect saved_model --signature classify
  inlay inspect model.onnx --dot | dot -Tsvg -o model.svg)";

constexpr const char* kBenchNotes =
    R"(Inputs that are not given are made up: seeded floats from 0 to 1, and ones for integers.

Examples:
  inlay bench model.onnx --threads 1
  inlay bench model.onnx --shape image=1x3x224x224 --profile)";

constexpr const char* kSolveNotes = R"(Examples:
  inlay solve A.mtx --rhs b.mtx --save x.mtx
  inlay solve poisson.npz --precond amg --device opencl --plot residuals.svg)";

constexpr const char* kDoctorNotes = R"(Examples:
  inlay doctor plugin.dll --host app.exe --also mkl_rt.2.dll
  inlay doctor libplugin.so --path /opt/app/lib --json)";

// CLI11 only splits the arguments: its own conversions read the locale, and take "010" for 8.
CLI::Option* add_value(CLI::App& command, Text flag, Text value_name, Text help, const Store& store) {
  const auto store_each = [flag, store](const CLI::results_t& values) {
    for (Text value : values) {
      try {
        if (value.empty()) throw UsageError("the value is empty");
        store(value);
      } catch (const UsageError& error) {
        throw UsageError(flag + ": " + error.what());
      }
    }
    return true;
  };
  return command.add_option(flag, store_each, help)->type_name("value")->option_text(value_name);
}

CLI::Option* add_text(CLI::App& command, Text flag, Text value_name, Text help, std::string& text) {
  return add_value(command, flag, value_name, help, [&text](Text value) { text = value; });
}

void add_repeated(CLI::App& command, Text flag, Text value_name, Text help, const Store& store) {
  add_value(command, flag, value_name, help, store)->take_all();
}

void add_model(CLI::App& command, ModelSource& model) {
  add_text(command, "MODEL", " ",
           "An ONNX file, a TensorFlow graph, a SavedModel's folder, an MXNet -symbol.json or an OpenVINO .xml",
           model.path)
      ->required();
  add_text(command, "--weights", "PATH", "A TensorFlow checkpoint's prefix, an MXNet .params file or an OpenVINO .bin",
           model.weights)
      ->group("Model");
  add_text(command, "--signature", "NAME", "Of a SavedModel. Default: serving_default, or the only one",
           model.signature)
      ->group("Model");
  add_value(command, "--tag", "TAG", "Of a SavedModel's graph; repeatable. Default: serve, or the only graph's",
            [&](Text tag) { model.tags += (model.tags.empty() ? "" : ",") + tag; })
      ->take_all()
      ->group("Model");
  add_value(command, "--extension", "FILE", "A library of custom operators; repeatable",
            [&](Text path) { model.extensions.push_back(path); })
      ->take_all()
      ->group("Model");
}

std::string chosen(Text text, const std::vector<std::string>& choices) { return choices[parse_choice(text, choices)]; }

void add_picture_options(CLI::App& command, PictureOptions& picture) {
  const auto add = [&command](Text flag, Text value_name, Text help, const Store& store) {
    add_value(command, flag, value_name, help, store)->group("Pictures");
  };
  add("--resize", "WxH", "Default: the model's size, or the picture's where the model leaves it free",
      [&](Text value) { picture.size = parse_size(value); });
  add("--mean", "M[,M,M]", "Subtracted first; one number, or one for each channel. Default: 0",
      [&](Text value) { picture.mean = parse_numbers(value); });
  add("--scale", "S[,S,S]", "Multiplies next; may be a fraction such as 1/255. Default: 1",
      [&](Text value) { picture.scale = parse_numbers(value); });
  add("--channels", "ORDER", "rgb, bgr, rgba, bgra or grey. Default: grey, rgb or rgba, by the model's input",
      [&](Text value) {
        picture.channels = lower_case(value) == "gray" ? "grey" : chosen(value, {"rgb", "bgr", "rgba", "bgra", "grey"});
      });
  add("--layout", "AXES", "nchw, nhwc, chw, hwc, nhw or hw. Default: told from the model's input", [&](Text value) {
    picture.layout = chosen(value, {"nchw", "nhwc", "chw", "hwc", "nhw", "hw"});
  });
  add("--background", "COLOUR", "Behind transparent pixels: white, black, or none to ignore alpha. Default: white",
      [&](Text value) {
        picture.background = static_cast<Background>(parse_choice(value, {"white", "black", "none"}));
      });
}

void add_runtime_options(CLI::App& command, RuntimeChoice& runtime) {
  add_value(command, "--threads", "N", "Default: the available cores, up to 16", [&](Text value) {
    runtime.threads = static_cast<std::int32_t>(parse_count(value, 1, 256));
  })->group("Runtime");
  add_value(command, "--isa", "NAME", "sse2, avx2, avx512 or neon. Default: the CPU's best", [&](Text value) {
    runtime.isa = static_cast<std::int32_t>(parse_choice(value, isa_names()));
  })->group("Runtime");
  add_value(command, "--memory-limit", "SIZE", "Fail if the job needs more, as in 512M or 2G", [&](Text value) {
    runtime.memory_limit = parse_byte_count(value);
  })->group("Runtime");
}

void add_job_options(CLI::App& command, JobOptions& job) {
  add_model(command, job.model);
  add_text(command, "--inputs", "IN.npz", "Arrays named after the model's inputs, from numpy.savez", job.archive);
  add_repeated(command, "--input", "[NAME=]FILE",
               "A .npy, PNG or JPEG; repeatable. A model's only input needs no NAME=", [&](Text value) {
                 job.input_files.push_back(value);
               });
  add_repeated(command, "--output", "NAME",
               "A value to compute, inner ones too; repeatable. Default: the model's outputs",
               [&](Text value) { job.outputs.push_back(value); });
  add_runtime_options(command, job.runtime);
  add_text(command, "--blas", "PATH", "Send large matrix products to this MKL (mkl_rt) or OpenBLAS", job.runtime.blas)
      ->group("Runtime");
  command
      .add_flag("--bfloat16", job.bfloat16,
                "Trade accuracy for speed in large products, where the CPU has AVX-512 BF16")
      ->group("Runtime");
  add_picture_options(command, job.picture);
}

CLI::App& add_run(CLI::App& app, RunOptions& options) {
  CLI::App& command = *app.add_subcommand("run", "Run a model on arrays or pictures")->footer(kRunNotes);
  add_job_options(command, options.job);
  add_value(command, "--save", "OUT.npz", "Write the outputs instead of printing them; a .npy holds one",
            [&](Text path) {
              if (!has_extension(path, ".npz") && !has_extension(path, ".npy")) {
                throw UsageError("expected a name that ends in .npz or .npy, but got " + in_quotes(path));
              }
              options.save = path;
            });
  add_text(command, "--labels", "FILE", "The classes' names, one on each line", options.labels);
  add_value(command, "--top", "K", "How many classes to print; 0 prints first values instead. Default: 5",
            [&](Text value) { options.top = parse_count(value, 0, 1'000'000); });
  return command;
}

CLI::App& add_inspect(CLI::App& app, InspectOptions& options) {
  CLI::App& command =
      *app.add_subcommand("inspect", "List a model's inputs, outputs, operators and nodes")->footer(kInspectNotes);
  add_model(command, options.model);
  CLI::Option* json = command.add_flag("--json", options.json, "Print JSON");
  command.add_flag("--dot", options.dot, "Print the graph for Graphviz")->excludes(json);
  return command;
}

CLI::App& add_bench(CLI::App& app, BenchOptions& options) {
  CLI::App& command = *app.add_subcommand("bench", "Time a model")->footer(kBenchNotes);
  add_job_options(command, options.job);
  add_repeated(command, "--shape", "[NAME=]1x3x224x224", "The shape of a made-up input; repeatable",
               [&](Text value) { options.shapes.push_back(parse_shape(value)); });
  CLI::Option* seconds =
      add_value(command, "--seconds", "S", "Keep running for this long. Default: 2",
                [&](Text value) { options.seconds = parse_positive(value, "a number of seconds above 0"); });
  add_value(command, "--runs", "N", "Time exactly this many runs instead", [&](Text value) {
    options.runs = parse_count(value, 1, kMostRuns);
  })->excludes(seconds);
  command.add_flag("--profile", options.profile, "Also time each step");
  command.add_flag("--json", options.json, "Print JSON");
  return command;
}

CLI::App& add_solve(CLI::App& app, SolveCommand& options) {
  CLI::App& command = *app.add_subcommand("solve", "Solve a sparse linear system")->footer(kSolveNotes);
  add_text(command, "MATRIX", " ", "A Matrix Market file, perhaps gzipped, or a .npz from scipy", options.matrix)
      ->required();
  add_text(command, "--rhs", "FILE", "The right-hand side, as .mtx or .npy. Default: the matrix times ones",
           options.rhs);
  add_text(command, "--guess", "FILE", "The solution to start from. Default: zeros", options.guess);
  add_value(command, "--method", "NAME", "cg, bicgstab or gmres. Default: chosen from the matrix", [&](Text value) {
    options.solver.method = static_cast<std::int32_t>(parse_choice(value, method_names()));
  });
  add_value(command, "--precond", "NAME", "none, jacobi, ic0, ilu0 or amg. Default: jacobi, if the diagonal allows",
            [&](Text value) {
              options.solver.preconditioner = static_cast<std::int32_t>(parse_choice(value, preconditioner_names()));
            });
  add_value(command, "--tol", "T", "Stop once |b - A x| <= T |b|. Default: 1e-8, or 1e-5 in float32",
            [&](Text value) { options.tolerance = parse_positive(value, "a tolerance above 0, such as 1e-8"); });
  add_value(command, "--max-iterations", "N", "Default: ten times the rows, from 1000 to 100000",
            [&](Text value) { options.max_iterations = parse_count(value, 1, 2'000'000'000); });
  add_value(command, "--restart", "N", "Of GMRES. Default: 30",
            [&](Text value) { options.solver.restart = static_cast<std::uint32_t>(parse_count(value, 1, 1000)); });
  add_value(command, "--dtype", "TYPE", "float64 or float32. Default: float64", [&](Text value) {
    options.is_float32 = chosen(value, {"float64", "float32"}) == "float32";
  });
  add_value(command, "--device", "NAME", "cpu, opencl, or opencl:N for another than the first. Default: cpu",
            [&](Text value) {
              if (lower_case(value).starts_with("opencl:")) {
                options.opencl_device =
                    static_cast<std::uint32_t>(parse_count(value.substr(value.find(':') + 1), 0, 4095));
              } else if (chosen(value, {"cpu", "opencl"}) == "opencl") {
                options.opencl_device = 0;
              }
            });
  add_text(command, "--save", "X.mtx", "Write the solution, or the best that was found; or a .npy", options.save);
  add_text(command, "--plot", "FILE.svg", "Draw the residuals", options.plot);
  command.add_flag("--json", options.json, "Print JSON");
  add_runtime_options(command, options.runtime);
  return command;
}

CLI::App& add_doctor(CLI::App& app, DoctorCommand& options) {
  CLI::App& command =
      *app.add_subcommand("doctor", "Find out why a program or a library would not load")->footer(kDoctorNotes);
  DoctorOptions& machine = options.machine;
  add_text(command, "FILE", " ", "A Windows or Linux program or library. It is read, never run", options.file)
      ->required();
  add_text(command, "--host", "EXE", "The program that loads it", machine.host);
  add_repeated(command, "--path", "DIR",
               "A folder of the target's PATH or LD_LIBRARY_PATH; repeatable. Default: this machine's",
               [&](Text value) { machine.paths.push_back(value); });
  add_repeated(command, "--also", "LIBRARY", "One that it loads later by name; repeatable",
               [&](Text value) { machine.also.push_back(value); });
  add_text(command, "--system", "DIR", "The target's Windows folder, or the root of its Linux", machine.system);
  command.add_flag_callback(
      "--altered-search", [&] { machine.flags |= INLAY_DOCTOR_ALTERED_SEARCH; },
      "The host loads it with LOAD_WITH_ALTERED_SEARCH_PATH");
  command.add_flag("--json", options.json, "Print JSON");
  return command;
}

std::function<void()> printing(const std::string& text) {
  return [text] { print(text); };
}

std::string command_names(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  return joined(names, ", ");
}

}  // namespace

std::function<void()> parse_command_line(const std::vector<std::string>& arguments) {
  CLI::App app("Inlay runs neural networks and solves sparse systems.", "inlay");
  app.allow_windows_style_options(false);  // "/models/a.onnx" is a path on every system
  app.require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->column_width(32);
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("--version", std::string("inlay ") + inlay_version(), "Print the version");
  app.group("Commands");

  RunOptions run_options;
  InspectOptions inspect_options;
  BenchOptions bench_options;
  SolveCommand solve_options;
  DoctorCommand doctor_options;
  const CLI::App& run_command = add_run(app, run_options);
  const CLI::App& inspect_command = add_inspect(app, inspect_options);
  const CLI::App& bench_command = add_bench(app, bench_options);
  const CLI::App& solve_command = add_solve(app, solve_options);
  const CLI::App& doctor_command = add_doctor(app, doctor_options);
  app.footer(kOverview);

  std::string problem = "a command is missing";
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    if (run_command.parsed()) return [run_options] { run(run_options); };
    if (inspect_command.parsed()) return [inspect_options] { inspect(inspect_options); };
    if (bench_command.parsed()) return [bench_options] { bench(bench_options); };
    if (solve_command.parsed()) return [solve_options] { solve(solve_options); };
    if (doctor_command.parsed()) return [doctor_options] { doctor(doctor_options); };
  } catch (const CLI::CallForHelp&) {
    return printing(app.help());
  } catch (const CLI::CallForVersion& version) {
    return printing(version.what() + std::string("\n"));
  } catch (const CLI::ExtrasError&) {
    problem = "unexpected " + quoted_list(app.remaining(true));
  } catch (const std::runtime_error& error) {  // CLI11's or a UsageError
    problem = error.what();
  }
  if (app.get_subcommands().empty()) {
    throw UsageError(problem + "; the commands are " + command_names(app) + " (see 'inlay --help')");
  }
  throw UsageError(problem + " (see 'inlay " + app.get_subcommands().front()->get_name() + " --help')");
}

}  // namespace inlay::cli
