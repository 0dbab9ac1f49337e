// Versions, element types and runtimes.
#include "api/handles.h"
#include "runtime/peaks.h"

using namespace inlay;
using namespace inlay::api;

namespace {

Runtime::Options runtime_options_from(const inlay_runtime_options* given) {
  const auto options = options_from(given, "inlay_runtime_options");
  check_range("threads", options.threads, Runtime::kMostThreads);
  check_range("max_isa", options.max_isa, INLAY_ISA_NEON);
  check_range("log_level", options.log_level, INLAY_LOG_INFO);
  if (options.max_isa != INLAY_ISA_AUTO && (options.max_isa == INLAY_ISA_NEON) != kBuiltForArm) {
    unsupported(kBuiltForArm ? "this library is built for ARM, so it has only NEON kernels"
                             : "this library is built for x86, so it has no NEON kernels");
  }
  if ((options.allocate == nullptr) != (options.deallocate == nullptr))
    fail(Status::kInvalidArgument, "give both allocate and deallocate, or neither");
  if (options.reserved != nullptr || options.reserved_2 != nullptr)
    fail(Status::kInvalidArgument, "the reserved field of inlay_runtime_options must be zero");
  return {.threads = options.threads,
          .memory_limit = options.memory_limit,
          .highest_isa = options.max_isa == INLAY_ISA_AUTO ? Isa::kNeon : static_cast<Isa>(options.max_isa),
          .allocator = {options.allocate, options.deallocate, options.allocator_user},
          .parallel_for = {options.parallel_for, options.parallel_for_user},
          .log = {options.log, options.log_user,
                  options.log_level == 0 ? LogLevel::kWarning : static_cast<LogLevel>(options.log_level)},
          .blas = options.blas};
}

}  // namespace

uint32_t INLAY_CALL inlay_abi_version() { return INLAY_ABI_VERSION; }

const char* INLAY_CALL inlay_version() { return INLAY_VERSION_TEXT; }

uint32_t INLAY_CALL inlay_dtype_size(int32_t dtype) {
  return static_cast<uint32_t>(element_size(static_cast<DType>(dtype)));
}

const char* INLAY_CALL inlay_dtype_name(int32_t dtype) { return to_text(static_cast<DType>(dtype)); }

inlay_status INLAY_CALL inlay_runtime_create(const inlay_runtime_options* options, inlay_runtime** runtime,
                                             inlay_error** error) {
  const FpScope scope;
  return guarded(error, [&](std::string_view&) {
    inlay_runtime*& made = result(runtime, "runtime");
    made = new inlay_runtime{std::make_shared<Runtime>(runtime_options_from(options), scope.previous())};
  });
}

void INLAY_CALL inlay_runtime_release(inlay_runtime* runtime) { delete runtime; }

int32_t INLAY_CALL inlay_runtime_threads(const inlay_runtime* runtime) {
  return runtime != nullptr ? runtime->runtime->pool().size() : 0;
}

int32_t INLAY_CALL inlay_runtime_isa(const inlay_runtime* runtime) {
  return runtime != nullptr ? static_cast<int32_t>(runtime->runtime->isa()) : 0;
}

uint64_t INLAY_CALL inlay_runtime_memory_used(const inlay_runtime* runtime) {
  return runtime != nullptr ? runtime->runtime->memory().used() : 0;
}

uint64_t INLAY_CALL inlay_runtime_memory_peak(const inlay_runtime* runtime) {
  return runtime != nullptr ? runtime->runtime->memory().peak() : 0;
}

inlay_status INLAY_CALL inlay_runtime_measure_peaks(inlay_runtime* runtime, uint64_t* flops_per_second,
                                                    uint64_t* bytes_per_second, inlay_error** error) {
  return guarded(error, [&](std::string_view&) {
    uint64_t& flops = required(flops_per_second, "flops_per_second");
    uint64_t& bytes = required(bytes_per_second, "bytes_per_second");
    const Peaks peaks = measure_peaks(*required(runtime, "runtime").runtime);
    flops = peaks.flops_per_second;
    bytes = peaks.bytes_per_second;
  });
}
