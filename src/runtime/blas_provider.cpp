#include "runtime/blas_provider.h"

#include "base/file.h"
#include "doctor/loading.h"

namespace inlay {
namespace {

[[noreturn]] void refuse_wide_integers() {
  unsupported("it takes 64-bit integers (ILP64), but Inlay passes 32-bit ones. Use its LP64 build or interface");
}

class Provider final : public Blas {
 public:
  explicit Provider(const std::string& path) : library_(doctor::load_checked(path)) {
    gemm_ = find<Gemm>("cblas_sgemm");
    const auto copy = find<Copy>("scopy_") != nullptr ? find<Copy>("scopy_") : find<Copy>("scopy");
    if (gemm_ == nullptr && find<Gemm>("cblas_sgemm64_") != nullptr) refuse_wide_integers();
    if (gemm_ == nullptr || copy == nullptr)
      unsupported("it is not a BLAS library with cblas_sgemm. Name MKL's mkl_rt, or OpenBLAS");
    set_local_threads_ = library_->find<Setter>("MKL_Set_Num_Threads_Local");
    if (set_local_threads_ != nullptr) keep_mkl_from_missing_layers(real_path(path));

    // Read in 32 bits the count is 1, and in 64 it is negative, which copies nothing.
    const int32_t count[2] = {1, -1};
    const int64_t step = 1;
    const float from = 1;
    float to = 0;
    copy(count, &from, &step, &to, &step);
    if (to != from) refuse_wide_integers();
  }

  void multiply(int threads, int32_t rows, int32_t depth, int32_t columns, const float* a, const float* b, float beta,
                float* c) const override {
    constexpr int32_t kRowMajor = 101;
    constexpr int32_t kAsItIs = 111;
    const int32_t before = set_local_threads_ != nullptr ? set_local_threads_(threads) : 0;
    gemm_(kRowMajor, kAsItIs, kAsItIs, rows, columns, depth, 1, a, depth, b, columns, beta, c, columns);
    if (set_local_threads_ != nullptr) set_local_threads_(before);
  }

 private:
  using Gemm = void(INLAY_CALLBACK*)(int32_t, int32_t, int32_t, int32_t, int32_t, int32_t, float, const float*, int32_t,
                                     const float*, int32_t, float, float*, int32_t);
  using Copy = void(INLAY_CALLBACK*)(const void*, const float*, const void*, float*, const void*);
  using Setter = int32_t(INLAY_CALLBACK*)(int32_t);

  // The OpenBLAS in SciPy's wheels has a prefix.
  template <class Function>
  Function find(const char* name) const {
    const auto plain = library_->find<Function>(name);
    return plain != nullptr ? plain : library_->find<Function>(text("scipy_", name).c_str());
  }

  // The environment may send MKL to layers that were not checked. Choosing the default overrules that, unless the host
  // has used MKL already. The interface layer is left to the host wherever there is a choice.
  void keep_mkl_from_missing_layers(const std::string& path) const {
    constexpr int32_t kDefault = 0;
    if (const auto set = library_->find<Setter>("MKL_Set_Threading_Layer")) set(kDefault);
    const auto is_wide_layer = [](std::string_view name) { return name.starts_with("libmkl_intel_ilp64.so"); };
    const auto set = library_->find<Setter>("MKL_Set_Interface_Layer");
    const bool has_choice =
        kOwnBinaryFormat == BinaryFormat::kPe || !names_in_folder(folder_of(path), is_wide_layer).empty();
    if (set != nullptr && !has_choice) set(kDefault);
  }

  std::unique_ptr<Library> library_;
  Gemm gemm_ = nullptr;
  Setter set_local_threads_ = nullptr;
};

}  // namespace

std::unique_ptr<Blas> load_blas(const std::string& path) {
  try {
    return std::make_unique<Provider>(path);
  } catch (Error& error) {
    error.add_place(path);
    throw;
  }
}

}  // namespace inlay
