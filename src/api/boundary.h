// What every exported function shares: argument checks, and the wall that no exception passes.
#pragma once

#include <inlay/inlay.h>

#include <cstring>

#include "base/error.h"

namespace inlay::api {

// Inside a catch block: the status and error for the exception in flight. `place` is what the message starts with.
inlay_status report_exception(inlay_error** error, std::string_view place) noexcept;

// `place` may be changed by the body, once it has checked its arguments.
template <class Body>
inlay_status guarded(inlay_error** error, const Body& body) noexcept {
  if (error != nullptr) *error = nullptr;
  std::string_view place;
  try {
    body(place);
    return INLAY_OK;
  } catch (...) {
    return report_exception(error, place);
  }
}

template <class T>
T& required(T* pointer, const char* argument) {
  if (pointer == nullptr) fail(Status::kInvalidArgument, "the argument ", Quoted{argument}, " is NULL");
  return *pointer;
}

inline std::string_view required_text(const char* pointer, const char* argument) {
  return &required(pointer, argument);
}

// Clears a returned handle before anything can fail.
template <class Handle>
Handle*& result(Handle** pointer, const char* argument) {
  return required(pointer, argument) = nullptr;
}

void read_options(const void* given, void* known, size_t known_size, const char* type);

// The caller's struct may be older and shorter than ours, or newer and longer.
template <class Options>
Options options_from(const Options* given, const char* type) {
  Options options{};
  read_options(given, &options, sizeof options, type);
  return options;
}

void write_info(void* to, const void* known, size_t known_size);

template <class Info>
void fill_info(Info* to, const Info& info) {
  write_info(to, &info, sizeof info);
}

void check_range(const char* option, int64_t value, int64_t most);
void check_flags(uint32_t flags, uint32_t known, const char* type);
void check_index(uint32_t index, size_t count, const char* what);

}  // namespace inlay::api
