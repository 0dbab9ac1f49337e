# Tests of the library's insides and of what inlay.h promises. Operators are tested from Python, in tests/onnx.

add_subdirectory(../support support)
inlay_add_kernels(portable)

# The suite of packages compiles this against the archives. Here it is for the linter.
add_library(inlay_package_client OBJECT EXCLUDE_FROM_ALL ../package/client.c)
target_link_libraries(inlay_package_client PRIVATE inlay::inlay)

# inlay_add_unit_test(NAME FILE...) builds inlay_<name>_test, which ctest calls NAME.
function(inlay_add_unit_test name)
  string(TOLOWER inlay_${name}_test target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE inlay::static inlay_settings inlay_test_support GTest::gtest_main)
  if(NOT MSVC)
    # Optimising GoogleTest's macros takes far longer than running them.
    list(FILTER ARGN INCLUDE REGEX "_test\\.cpp$")
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O0)
  endif()
  if(MINGW)
    target_link_options(${target} PRIVATE -static)
  endif()
  add_test(NAME ${name} COMMAND ${target} --gtest_brief=1)
endfunction()

inlay_add_unit_test(Kernels
  kernels/elementwise_test.cpp
  kernels/fixture.cpp
  kernels/gemm_test.cpp
  kernels/guarded_pages.cpp
  kernels/integers_test.cpp
  kernels/rearrange_test.cpp
  kernels/reduce_test.cpp
  kernels/reference.cpp
  kernels/window_test.cpp
  kernels/winograd_test.cpp
  $<TARGET_OBJECTS:inlay_kernels_portable>
)
inlay_add_unit_test(Base
  base/arena_test.cpp
  base/fp_state_test.cpp
  base/half_test.cpp
  base/loops_test.cpp
  base/memory_test.cpp
  base/names_test.cpp
  base/shape_test.cpp
  base/text_test.cpp
  base/tiling_test.cpp
)

add_library(inlay_test_rig OBJECT api/rig.cpp)
target_link_libraries(inlay_test_rig PRIVATE inlay::static inlay_test_support)

add_library(inlay_header_in_c OBJECT api/header.c)
set_target_properties(inlay_header_in_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(inlay_header_in_c PRIVATE inlay::static)
if(NOT MSVC)
  target_compile_options(inlay_header_in_c PRIVATE -pedantic-errors -Wstrict-prototypes -Werror)
endif()

inlay_add_unit_test(Api
  api/arguments_test.cpp
  api/feed_back_test.cpp
  api/runner_test.cpp
  api/runtime_test.cpp
  $<TARGET_OBJECTS:inlay_header_in_c>
  $<TARGET_OBJECTS:inlay_test_rig>
)
inlay_add_unit_test(Allocation api/allocation_test.cpp $<TARGET_OBJECTS:inlay_test_rig>)
# The run under ThreadSanitizer selects tests whose names contain "Thread".
inlay_add_unit_test(Threads threads/models_test.cpp threads/pool_test.cpp $<TARGET_OBJECTS:inlay_test_rig>)
