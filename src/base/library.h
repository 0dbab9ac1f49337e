// A shared library that the caller named: library_posix.cpp or library_windows.cpp.
#pragma once

#include <cstdint>
#include <string>

namespace inlay {

class Library {
 public:
  // Drivers leave threads and handlers behind, so they must never be unloaded.
  enum class Stay : uint8_t { kWhileHeld, kForGood };

  // Loads exactly this file, never searching for it. An error gives the cause only.
  explicit Library(const std::string& path, Stay stay = Stay::kWhileHeld);
  // The one of that name that the process has, or else the system's. It stays for good.
  static Library of_the_system(const char* elf_name, const char* dll_name);
  // The file that this process has under that name, or "".
  static std::string path_if_loaded(const std::string& name);
  // The same, or else the one that its loader would find.
  static std::string path_in_this_process(const std::string& name);
  // "" on other systems.
  static std::string windows_folder();
  ~Library();
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  // Null if it exports no such function.
  template <class Function>
  Function find(const char* name) const {
    return reinterpret_cast<Function>(address_of(name));
  }

 private:
  explicit Library(void* handle) : handle_(handle) {}
  void* address_of(const char* name) const;

  void* handle_ = nullptr;
};

enum class BinaryFormat : uint8_t { kElf, kPe };
#ifdef _WIN32
constexpr BinaryFormat kOwnBinaryFormat = BinaryFormat::kPe;
#else
constexpr BinaryFormat kOwnBinaryFormat = BinaryFormat::kElf;
#endif

// Such as "64-bit x86 Linux", from the header's number for the processor.
std::string architecture_name(BinaryFormat format, uint32_t machine);
std::string own_architecture();

// Throws unless the file is a library for the same system and processor as this code.
void check_loadable(const std::string& path);

}  // namespace inlay
