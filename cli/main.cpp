// The `inlay` command: runs what the arguments ask for, and turns a failure into a message and an exit status.

#include <csignal>
#include <inlay/inlay.hpp>
#include <new>

#include "command_line.h"
#include "support/failure.h"
#include "support/system.h"
#include "support/unicode.h"

namespace inlay::cli {
namespace {

constexpr int kJobFailed = 1;
constexpr int kWrongUsage = 2;

int complain(const std::string& message, int exit_status) {
  write_text(stderr, "inlay: " + printable(message) + '\n');
  return exit_status;
}

int run_program(const std::vector<std::string>& arguments) {
  try {
    parse_command_line(arguments)();
    return 0;
  } catch (const UsageError& error) {
    return complain(error.what(), kWrongUsage);
  } catch (const Error& error) {
    const std::string hint = error.status() == INLAY_ERROR_MEMORY_LIMIT ? " (see --memory-limit)" : "";
    return complain(error.what() + hint, kJobFailed);
  } catch (const std::bad_alloc&) {
    return complain("there is not enough memory for these files", kJobFailed);
  } catch (const std::exception& error) {
    return complain(error.what(), kJobFailed);
  }
}

}  // namespace
}  // namespace inlay::cli

#ifdef _WIN32

int wmain(int argc, wchar_t** argv) {
  std::vector<std::string> arguments;
  for (int index = 1; index < argc; ++index) arguments.push_back(inlay::cli::to_utf8(argv[index]));
  return inlay::cli::run_program(arguments);
}

#else

int main(int argc, char** argv) {
  // A closed pipe or a file size limit then fails the write, so we can say so and remove a half-written file.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  return inlay::cli::run_program({argv + (argc > 0 ? 1 : 0), argv + argc});
}

#endif
