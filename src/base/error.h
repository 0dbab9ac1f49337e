// The one exception type. src/api turns it into a status and a message.
#pragma once

#include <exception>
#include <utility>

#include "base/text.h"

namespace inlay {

// The numbers are the public INLAY_ERROR_* codes.
enum class Status : int32_t {
  kInvalidArgument = 1,
  kFile = 2,
  kInvalidModel = 3,
  kUnsupported = 4,
  kInvalidInput = 5,
  kOutOfMemory = 6,
  kMemoryLimit = 7,
  kCancelled = 8,
  kInternal = 9,
  kNotConverged = 10,
  kBreakdown = 11,
  kDevice = 12,
};

class Error : public std::exception {
 public:
  Error(Status status, std::string message) : status_(status), message_(std::move(message)) {}

  Status status() const { return status_; }
  const char* what() const noexcept override { return message_.c_str(); }

  // Puts where it happened in front, as the error travels outwards.
  void add_place(std::string_view place) { message_ = text(place, ": ", message_); }
  // The same rule that faults the model at load time faults the inputs at run time.
  void blame_inputs() {
    if (status_ == Status::kInvalidModel) status_ = Status::kInvalidInput;
  }

 private:
  Status status_;
  std::string message_;
};

[[noreturn]] void throw_error(Status status, std::initializer_list<TextPiece> pieces);

template <class... Parts>
[[noreturn]] void fail(Status status, const Parts&... parts) {
  throw_error(status, {TextPiece(parts)...});
}

template <class... Parts>
[[noreturn]] void invalid(const Parts&... parts) {
  throw_error(Status::kInvalidModel, {TextPiece(parts)...});
}

template <class... Parts>
[[noreturn]] void unsupported(const Parts&... parts) {
  throw_error(Status::kUnsupported, {TextPiece(parts)...});
}

}  // namespace inlay
