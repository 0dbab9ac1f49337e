#include "sparse/matrix.h"

namespace inlay::sparse {

uint64_t Matrix::version() const {
  if (!is_usable_) fail(Status::kInvalidInput, "the matrix's values were refused. Correct them, and update it again");
  return version_;
}

void Matrix::accept_values(const CsrView& host, bool are_in_use) {
  is_usable_ = is_usable_ && !are_in_use;
  check_values(host);
  is_usable_ = true;
  ++version_;
}

Backend& Matrix::backend() {
  if (backend_ == nullptr) {
    std::unique_ptr<Backend> made = make_backend(heap_);
    made->reserve_slots(kFirstFreeSlot);
    made->restart();
    backend_ = std::move(made);
  }
  return *backend_;
}

void Matrix::multiply(Vector x, Vector y) {
  version();
  backend().run({.length = layout_.rows, .out = y, .matrix = &as_operator(), .first = {x}});
  backend().finish();
}

void Matrix::multiply_on_host(const void* x, void* y) {
  multiply(x_.place(backend(), x, layout_.columns, true), y_.place(backend(), y, layout_.rows, false));
  y_.fetch(backend(), y, layout_.rows);
}

}  // namespace inlay::sparse
