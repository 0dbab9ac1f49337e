// Adding extensions to a runtime.
#include "api/custom_op.h"
#include "api/handles.h"
#include "doctor/loading.h"

using namespace inlay;
using namespace inlay::api;

namespace {

class HostExtension final : public Extension {
 public:
  HostExtension(const inlay_extension& table, std::unique_ptr<Library> library) : library_(std::move(library)) {
    if (table.abi_version == 0 || table.abi_version > INLAY_EXTENSION_ABI_VERSION) {
      unsupported("it is built for version ", table.abi_version, " of the extension ABI, and this Inlay has version ",
                  INLAY_EXTENSION_ABI_VERSION, ". Build it with this Inlay's extension.h, or use a newer Inlay");
    }
    // Its operators may be older and shorter than ours.
    const auto* next = reinterpret_cast<const char*>(table.operators);
    for (uint32_t i = 0; i < table.operator_count; ++i) {
      const auto* given = reinterpret_cast<const inlay_operator*>(&required(next, "operators"));
      const inlay_operator known = options_from(given, "inlay_operator");
      if (known.op_type == nullptr || known.shape == nullptr || known.compute == nullptr)
        fail(Status::kInvalidArgument, "its operator ", i, " lacks an op_type, a shape function or a compute function");
      operators_.emplace_back(known);
      next += known.struct_size;
    }
  }

  const CustomOperator* find(std::string_view op_type) const override {
    const auto found = std::ranges::find(operators_, op_type, &HostOperator::name);
    return found != operators_.end() ? &*found : nullptr;
  }

 private:
  std::unique_ptr<Library> library_;
  std::vector<HostOperator> operators_;
};

}  // namespace

inlay_status INLAY_CALL inlay_runtime_add_extension(inlay_runtime* runtime, const inlay_extension* extension,
                                                    inlay_error** error) {
  return guarded(error, [&](std::string_view& place) {
    Runtime& owner = *required(runtime, "runtime").runtime;
    const inlay_extension& table = required(extension, "extension");
    place = "the extension";
    owner.extensions().add(std::make_unique<HostExtension>(table, nullptr));
  });
}

inlay_status INLAY_CALL inlay_runtime_load_extension(inlay_runtime* runtime, const char* path, inlay_error** error) {
  const FpScope scope;
  return guarded(error, [&](std::string_view& place) {
    Runtime& owner = *required(runtime, "runtime").runtime;
    place = required_text(path, "path");
    auto library = doctor::load_explained(path, Library::Stay::kWhileHeld);
    const auto entry = library->find<inlay_extension_entry_fn>("inlay_extension_entry");
    if (entry == nullptr) {
      unsupported(library->find<void*>("CreateExtension") != nullptr
                      ? "this is an extension for OpenVINO's old engine. The layers of cpu_extension are built into "
                        "Inlay, so leave it out"
                      : "it is not an extension for Inlay: it does not export inlay_extension_entry");
    }
    const inlay_extension* table = entry(INLAY_EXTENSION_ABI_VERSION);
    if (table == nullptr)
      unsupported("it declines to work with version ", INLAY_EXTENSION_ABI_VERSION, " of the extension ABI");
    owner.extensions().add(std::make_unique<HostExtension>(*table, std::move(library)));
  });
}
