#include "api/boundary.h"

#include <algorithm>
#include <new>

struct inlay_error {
  inlay_status status;
  const char* message;  // in the same allocation, right after this
};

namespace inlay::api {
namespace {

static_assert(static_cast<int>(Status::kInvalidArgument) == INLAY_ERROR_INVALID_ARGUMENT &&
              static_cast<int>(Status::kDevice) == INLAY_ERROR_DEVICE);

// For when not even an error can be allocated. They are never written, and never freed.
constexpr const char* kNoMemory = "out of memory, even for this error's message";
constinit const inlay_error kBareErrors[] = {{1, kNoMemory}, {2, kNoMemory},  {3, kNoMemory},  {4, kNoMemory},
                                             {5, kNoMemory}, {6, kNoMemory},  {7, kNoMemory},  {8, kNoMemory},
                                             {9, kNoMemory}, {10, kNoMemory}, {11, kNoMemory}, {12, kNoMemory}};
static_assert(std::size(kBareErrors) == INLAY_ERROR_DEVICE);

// No struct will ever be this large; a size beyond it is an uninitialised one.
constexpr uint32_t kLargestStruct = 4096;

inlay_status report(inlay_error** error, inlay_status status, std::string_view place, const char* cause) noexcept {
  if (error == nullptr) return status;
  try {
    const std::string message = printable(text(place, place.empty() ? "" : ": ", cause));
    char* memory = new char[sizeof(inlay_error) + message.size() + 1];
    std::memcpy(memory + sizeof(inlay_error), message.c_str(), message.size() + 1);
    *error = new (memory) inlay_error{status, memory + sizeof(inlay_error)};
  } catch (...) {
    *error = const_cast<inlay_error*>(&kBareErrors[status - 1]);
  }
  return status;
}

uint32_t struct_size_of(const void* given, const char* type) {
  uint32_t size = 0;
  std::memcpy(&size, given, sizeof size);
  if (size < sizeof size || size > kLargestStruct || size % 4 != 0) {
    fail(Status::kInvalidArgument, "struct_size is ", size, ". Zero the ", type,
         ", then set struct_size to its sizeof");
  }
  return size;
}

}  // namespace

inlay_status report_exception(inlay_error** error, std::string_view place) noexcept {
  try {
    throw;
  } catch (const Error& caught) {
    return report(error, static_cast<inlay_status>(caught.status()), place, caught.what());
  } catch (const std::bad_alloc&) {
    return report(error, INLAY_ERROR_OUT_OF_MEMORY, place, "out of memory");
  } catch (const std::exception& caught) {
    return report(error, INLAY_ERROR_INTERNAL, place, caught.what());
  } catch (...) {
    return report(error, INLAY_ERROR_INTERNAL, place, "a callback threw an exception");
  }
}

void read_options(const void* given, void* known, size_t known_size, const char* type) {
  if (given == nullptr) return;
  const size_t size = struct_size_of(given, type);
  const auto* bytes = static_cast<const unsigned char*>(given);
  for (size_t offset = known_size; offset < size; ++offset) {
    if (bytes[offset] != 0)
      fail(Status::kInvalidArgument, type, " sets an option at offset ", offset,
           " that this version of Inlay does not have");
  }
  std::memcpy(known, given, std::min(size, known_size));
}

void write_info(void* to, const void* known, size_t known_size) {
  const uint32_t size = struct_size_of(&required(static_cast<char*>(to), "info"), "struct");
  std::memset(to, 0, size);
  std::memcpy(to, known, std::min<size_t>(size, known_size));
  std::memcpy(to, &size, sizeof size);
}

void check_range(const char* option, int64_t value, int64_t most) {
  if (value < 0 || value > most)
    fail(Status::kInvalidArgument, "the option ", option, " is ", value, ", but must lie between 0 and ", most);
}

void check_flags(uint32_t flags, uint32_t known, const char* type) {
  if ((flags & ~known) != 0)
    fail(Status::kInvalidArgument, type, " sets a flag that this version of Inlay does not have");
}

void check_index(uint32_t index, size_t count, const char* what) {
  if (index >= count) fail(Status::kInvalidArgument, "there is no ", what, " ", index, ": there are ", count);
}

}  // namespace inlay::api

const char* INLAY_CALL inlay_error_message(const inlay_error* error) { return error != nullptr ? error->message : ""; }

inlay_status INLAY_CALL inlay_error_status(const inlay_error* error) {
  return error != nullptr ? error->status : INLAY_OK;
}

void INLAY_CALL inlay_error_release(inlay_error* error) {
  if (error != nullptr && error->message != inlay::api::kNoMemory) delete[] reinterpret_cast<char*>(error);
}
