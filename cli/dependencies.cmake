# Finds CLI11, stb and zlib, as the target inlay_cli_dependencies.

# Header-only packages serve any target system, so a cross build may take the host's.
set(host_headers PATHS /usr/local/include /usr/include CMAKE_FIND_ROOT_PATH_BOTH)
find_path(INLAY_CLI11_DIR CLI.hpp PATH_SUFFIXES CLI ${host_headers})
find_path(INLAY_STB_DIR stb_image.h PATH_SUFFIXES stb ${host_headers})
# Linked in where that can be, so that the command runs on a bare system.
find_library(ZLIB_LIBRARY NAMES libz.a z zlib)
find_package(ZLIB QUIET)

set(missing "")
if(NOT INLAY_CLI11_DIR)
  list(APPEND missing "libcli11-dev")
endif()
if(NOT INLAY_STB_DIR)
  list(APPEND missing "libstb-dev")
endif()
if(NOT ZLIB_FOUND AND MINGW)
  list(APPEND missing "libz-mingw-w64-dev")
elseif(NOT ZLIB_FOUND)
  list(APPEND missing "zlib1g-dev")
endif()
if(missing)
  list(JOIN missing " " missing)
  # Not fatal, so that the rest of the project gets to name what it lacks too.
  message(SEND_ERROR "The inlay command needs packages that are missing. On Debian or Ubuntu: apt install ${missing}")
  add_library(inlay_cli_dependencies INTERFACE)
  return()
endif()

# A cross compiler fails on the host's include folder as a whole, so it sees only what is linked in here.
set(linked_headers "${CMAKE_CURRENT_BINARY_DIR}/third_party")
file(MAKE_DIRECTORY "${linked_headers}")
file(CREATE_LINK "${INLAY_CLI11_DIR}" "${linked_headers}/CLI" SYMBOLIC)
file(CREATE_LINK "${INLAY_STB_DIR}/stb_image.h" "${linked_headers}/stb_image.h" SYMBOLIC)

add_library(inlay_cli_dependencies INTERFACE)
target_include_directories(inlay_cli_dependencies SYSTEM INTERFACE "${linked_headers}")
target_link_libraries(inlay_cli_dependencies INTERFACE ZLIB::ZLIB)
