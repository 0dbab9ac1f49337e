# The `inlay` command. It sees only the library's public headers.

include(dependencies.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
add_executable(inlay_cli ${sources})
inlay_group_by_folder(inlay_cli)
set_target_properties(inlay_cli PROPERTIES OUTPUT_NAME inlay)
target_include_directories(inlay_cli PRIVATE .)
target_compile_definitions(inlay_cli PRIVATE ZLIB_CONST)
target_link_libraries(inlay_cli PRIVATE inlay::inlay inlay_cli_dependencies)

# CLI11 is slow to optimise, and its speed does not matter.
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O1>")
endif()

if(NOT WIN32 AND NOT INLAY_SANITIZE)
  target_link_options(inlay_cli PRIVATE -static-libstdc++ -static-libgcc)
endif()
if(WIN32)
  include(${PROJECT_SOURCE_DIR}/cmake/windows_image.cmake)
  inlay_make_windows_image(inlay_cli inlay.exe)
  target_compile_definitions(inlay_cli PRIVATE NOMINMAX _WIN32_WINNT=0x0601)
endif()
if(MINGW)
  # wmain as the entry point.
  target_link_options(inlay_cli PRIVATE -municode)
endif()

if(INLAY_BUILD_TESTS)
  add_subdirectory("${PROJECT_SOURCE_DIR}/tests/cli" tests)
endif()
