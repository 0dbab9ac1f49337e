#include "doctor/knowledge.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace inlay::doctor {
namespace {

using enum LazyPart::Need;

// Stems of file names, with a blank on each side. One that ends in '*' stands for all that start so.
struct Family {
  std::string_view stems;
  Facts facts;
};

constexpr const char* kRedistributable = "Microsoft's Visual C++ Redistributable";

constexpr Family kWindowsFamilies[] = {
    {" api-ms-win-crt-* ", {Kind::kApiSet, true}},
    {" api-ms-* ext-ms-* ", {Kind::kApiSet}},
    {" msvcrt ", {Kind::kKnownDll, true}},
    {" ucrtbase ", {Kind::kPartOfSystem, true}},
    {" advapi32 clbcatq combase comdlg32 coml2 difxapi gdi32 gdiplus imagehlp imm32 kernel32 kernelbase msctf normaliz "
     "nsi "
     "ntdll ole32 oleaut32 psapi rpcrt4 sechost setupapi shcore shell32 shlwapi user32 wldap32 ws2_32 ",
     {Kind::kKnownDll}},
    {" activeds authz avicap32 avifil32 avrt bcrypt bcryptprimitives bthprops.cpl cabinet cfgmgr32 comctl32 credui "
     "crypt32 "
     "cryptbase cryptnet cryptsp cryptui d2d1 d3d8 d3d9 d3d10 d3d10_1 d3d11 d3d12 d3dcompiler_47 dbgcore dbgeng "
     "dbghelp dcomp "
     "ddraw dhcpcsvc dinput dinput8 directml dnsapi dsound dwmapi dwrite dxcore dxgi dxva2 evr fontsub glu32 hid "
     "hhctrl.ocx "
     "httpapi icu iphlpapi ktmw32 mf mfplat mfreadwrite mmdevapi mpr msacm32 mscms mscoree msi msimg32 msvcp_win "
     "msvfw32 "
     "mswsock ncrypt netapi32 newdev ntdsapi odbc32 odbccp32 oleacc oledlg olepro32 opengl32 pdh powrprof propsys "
     "quartz "
     "rasapi32 rstrtmgr secur32 shfolder sspicli tdh uiautomationcore urlmon userenv usp10 uxtheme version virtdisk "
     "websocket "
     "wer wevtapi win32u windowscodecs winhttp wininet winmm winscard winspool.drv wintrust winusb wlanapi wsock32 "
     "wtsapi32 "
     "xinput1_4 xinput9_1_0 xmllite ",
     {Kind::kPartOfSystem}},
    {" ucrtbased vcruntime140d vcruntime140_1d vcruntime140_threadsd msvcp140d msvcp140d_* msvcp140_1d msvcp140_2d "
     "concrt140d "
     "vcomp140d mfc140d mfc140ud msvcrtd msvcr71d msvcr80d msvcr90d msvcr100d msvcr110d msvcr120d msvcp71d msvcp80d "
     "msvcp90d "
     "msvcp100d msvcp110d msvcp120d ",
     {Kind::kDebugRuntime}},
    {" vcomp90 vcomp100 vcomp110 vcomp120 vcomp140 ", {Kind::kInstalled, false, "Microsoft's", kRedistributable}},
    {" vcruntime140 vcruntime140_* msvcp140 msvcp140_* concrt140 mfc140 mfc140u msvcr80 msvcr90 msvcr100 msvcr110 "
     "msvcr120 "
     "msvcp80 msvcp90 msvcp100 msvcp110 msvcp120 ",
     {Kind::kInstalled, true, nullptr, kRedistributable}},
    {" opencl vulkan-1 nvcuda nvml ze_loader ", {Kind::kInstalled, false, nullptr, "the graphics driver"}},
    {" python3* ", {Kind::kInstalled, false, nullptr, "Python", true}},
    {" libiomp5md* libomp libomp-* libomp140* ", {.openmp_vendor = kJealousOpenMp.data()}},
    {" libgomp* ", {.openmp_vendor = "GNU's"}},
    {" vcomp140-* ", {.openmp_vendor = "Microsoft's"}},
};

constexpr Family kLinuxFamilies[] = {
    {" ld-linux* libc libdl libm libmvec libpthread libresolv librt libutil libgcc_s libstdc++ ",
     {Kind::kPartOfSystem}},
    {" libiomp5 libiomp5-* libomp libomp-* ", {.openmp_vendor = kJealousOpenMp.data()}},
    {" libgomp libgomp-* ", {.openmp_vendor = "GNU's"}},
};

// A part's name is its stem, in the manner of the library that loads it: libSTEM.so.3 or STEM.2.dll.
struct PartRule {
  std::string_view loader;
  std::string_view stem;
  const char* role;
  LazyPart::Need need;
  enum class Naming : uint8_t { kVersioned, kPlain, kForeign } naming = Naming::kVersioned;
  enum class On : uint8_t { kBoth, kLinux, kWindows } on = On::kBoth;
};
using Naming = PartRule::Naming;
using On = PartRule::On;

constexpr PartRule kPartRules[] = {
    {"mkl_rt", "mkl_core", "its core", kVital},
    {"mkl_rt", "mkl_intel_thread", "its threading layer", kVital},
    {"mkl_rt", "mkl_intel_lp64", "its interface layer", kVital, Naming::kVersioned, On::kLinux},
    {"mkl_rt", "iomp5", "its OpenMP runtime", kVital, Naming::kForeign, On::kLinux},
    {"mkl_intel_thread", "libiomp5md", "its OpenMP runtime", kVital, Naming::kForeign, On::kWindows},
    {"mkl_rt", "mkl_sequential", "another threading layer", kAlternative},
    {"mkl_core", "mkl_def", "its kernels for any CPU, which AMD's need", kVital},
    {"mkl_core", "mkl_avx2", "its kernels for Intel's CPUs with AVX2", kPreferred},
    {"mkl_core", "mkl_avx512", "its kernels for Intel's CPUs with AVX-512", kPreferred},
    {"mkl_core", "mkl_vml_def", "its vector functions, such as vsExp", kPreferred},
    {"openvino", "openvino_intel_cpu_plugin", "its plug-in for the CPU", kVital, Naming::kPlain},
    {"openvino", "openvino_ir_frontend", "its reader of .xml models", kPreferred},
    {"inference_engine", "MKLDNNPlugin", "its plug-in for the CPU", kVital, Naming::kPlain},
};

// "libmkl_rt" and ".so.3", or "mkl_rt" and ".2.dll".
std::pair<std::string, std::string> stem_and_ending(BinaryFormat format, std::string_view name) {
  const std::string plain = format == BinaryFormat::kPe ? lower_case(name) : std::string(name);
  size_t dot = format == BinaryFormat::kElf ? plain.find(".so")
               : plain.ends_with(".dll")    ? plain.find('.')
                                            : plain.size();
  dot = std::min(dot, plain.size());
  return {plain.substr(0, dot), plain.substr(dot)};
}

bool lists(std::string_view stems, std::string_view stem) {
  if (stem.find(' ') == std::string_view::npos && stems.find(text(" ", stem, " ")) != std::string_view::npos)
    return true;
  for (size_t star = stems.find('*'); star != std::string_view::npos; star = stems.find('*', star + 1)) {
    const size_t first = stems.rfind(' ', star) + 1;
    if (stem.starts_with(stems.substr(first, star - first))) return true;
  }
  return false;
}

}  // namespace

Facts facts_about(BinaryFormat format, std::string_view name) {
  const std::string stem = stem_and_ending(format, name).first;
  for (const Family& family :
       format == BinaryFormat::kPe ? std::span<const Family>(kWindowsFamilies) : kLinuxFamilies) {
    if (lists(family.stems, stem)) return family.facts;
  }
  return {};
}

std::vector<LazyPart> lazy_parts_of(BinaryFormat format, std::string_view name) {
  const bool is_elf = format == BinaryFormat::kElf;
  const auto [stem, ending] = stem_and_ending(format, name);
  const char* prefix = is_elf ? "lib" : "";
  std::vector<LazyPart> parts;
  for (const PartRule& rule : kPartRules) {
    if (rule.on == (is_elf ? On::kWindows : On::kLinux) || stem != text(prefix, rule.loader)) continue;
    const std::string_view own_ending = rule.naming == Naming::kVersioned ? std::string_view(ending)
                                        : is_elf                          ? ".so"
                                                                          : ".dll";
    parts.push_back({text(prefix, rule.stem, own_ending), rule.loader.starts_with("mkl") ? "MKL" : "OpenVINO",
                     rule.role, rule.need, rule.naming != Naming::kForeign});
  }
  return parts;
}

std::vector<std::string> wheel_folders(const std::string& path) {
  std::vector<std::string> folders;
  if (!lower_case(path).ends_with(".pyd")) return folders;
  for (std::string folder = folder_of(real_path(path)); folder.size() > 3; folder = folder_of(folder)) {
    folder.pop_back();
    if (kind_of_path(folder + "/__init__.py") != PathKind::kFile) continue;
    for (const char* ending : {".libs/", "/.libs/", "/libs/", "/lib/"}) {
      if (kind_of_path(folder + ending) == PathKind::kFolder) folders.push_back(folder + ending);
    }
  }
  return folders;
}

}  // namespace inlay::doctor
