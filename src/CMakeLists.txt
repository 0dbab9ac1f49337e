# The library, shared and static, from one set of objects.

find_package(Threads REQUIRED)

# What every object inside the library is compiled with.
add_library(inlay_settings INTERFACE)
target_include_directories(inlay_settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(inlay_settings INTERFACE _FILE_OFFSET_BITS=64)
if(WIN32)
  target_compile_definitions(inlay_settings INTERFACE NOMINMAX WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0601)
endif()
if(NOT MSVC)
  # No contraction: a result must not depend on which code path happened to compute it.
  target_compile_options(inlay_settings INTERFACE
    -fvisibility=hidden -fvisibility-inlines-hidden -ffunction-sections -fdata-sections -ffp-contract=off -fno-math-errno
    $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  if(CMAKE_SIZEOF_VOID_P EQUAL 4)
    # 32-bit hosts keep the stack aligned to four bytes only.
    target_compile_options(inlay_settings INTERFACE -msse2 -mfpmath=sse -mstackrealign)
  endif()
endif()

# Compiles the kernels into the object library inlay_kernels_<isa>.
function(inlay_add_kernels isa)
  set(sources blend depthwise elementwise gemm integers rearrange reduce table winograd)
  if(isa MATCHES "avx512|portable")
    list(APPEND sources bfloat16)
  else()
    list(APPEND sources sparse)
  endif()
  list(TRANSFORM sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/kernels/simd/\\0.cpp")
  add_library(inlay_kernels_${isa} OBJECT ${sources})
  string(TOUPPER ${isa} upper)
  target_compile_definitions(inlay_kernels_${isa} PRIVATE INLAY_ISA_${upper})
  target_link_libraries(inlay_kernels_${isa} PRIVATE inlay_settings)
  target_compile_options(inlay_kernels_${isa} PRIVATE ${ARGN})
  if(INLAY_SANITIZE)
    # The rest is barely optimised there, to build quickly. Without inlining, kernels would take all day.
    target_compile_options(inlay_kernels_${isa} PRIVATE -O1)
    # They have no branches worth a fuzzer's counting.
    target_compile_options(inlay_kernels_${isa} PRIVATE $<$<BOOL:${INLAY_BUILD_FUZZERS}>:-fno-sanitize=fuzzer-no-link>)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC 12's own AVX-512 headers set off these warnings.
    target_compile_options(inlay_kernels_${isa} PRIVATE -Wno-maybe-uninitialized -Wno-uninitialized)
  endif()
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT isa STREQUAL "portable")
    # GCC cannot align Win64 stack slots beyond 16 bytes, yet spills vectors with aligned moves.
    target_compile_options(inlay_kernels_${isa} PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
endfunction()

if(INLAY_ARM)
  set(isas neon)
  set(other_processor x86)
  inlay_add_kernels(neon)
else()
  set(isas sse2 avx2 avx512)
  set(other_processor arm)
  inlay_add_kernels(sse2)
  if(MSVC)
    inlay_add_kernels(avx2 /arch:AVX2)
    inlay_add_kernels(avx512 /arch:AVX512)
  else()
    inlay_add_kernels(avx2 -mavx2 -mfma)
    inlay_add_kernels(avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma)
    set(in_avx512 "$<STREQUAL:$<TARGET_PROPERTY:NAME>,inlay_kernels_avx512>")
    set_source_files_properties(kernels/simd/integers.cpp PROPERTIES COMPILE_OPTIONS "$<${in_avx512}:-mavx512vnni>")
    set_source_files_properties(kernels/simd/bfloat16.cpp PROPERTIES COMPILE_OPTIONS "$<${in_avx512}:-mavx512bf16>")
  endif()
endif()

# Every file below these folders, but for the kernels and those of another system.
set(folders api base doctor formats ir ops passes runtime sparse)
list(TRANSFORM folders APPEND /*.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folders})
list(FILTER sources EXCLUDE REGEX "_(linux|posix|windows|${other_processor})\\.cpp$")
add_library(inlay_objects OBJECT kernels/dispatch.cpp ${sources})
inlay_group_by_folder(inlay_objects)
if(WIN32)
  target_sources(inlay_objects PRIVATE base/file_windows.cpp base/library_windows.cpp base/os_windows.cpp)
else()
  target_sources(inlay_objects PRIVATE base/cores_linux.cpp base/file_posix.cpp base/library_posix.cpp base/os_posix.cpp)
endif()
include(${PROJECT_SOURCE_DIR}/cmake/headers.cmake)
inlay_use_headers(inlay_objects PRIVATE rapidjson reader.h rapidjson-dev)
inlay_use_headers(inlay_objects PRIVATE CL cl.h opencl-c-headers)
target_link_libraries(inlay_objects PRIVATE inlay_settings)
# Parsing these is nearly half of the build's time.
target_precompile_headers(inlay_objects PRIVATE
  <algorithm> <atomic> <cmath> <functional> <map> <memory> <optional> <span> <string> <unordered_map> <unordered_set> <vector>)
target_compile_definitions(inlay_objects PRIVATE INLAY_VERSION_TEXT="${PROJECT_VERSION}" INLAY_STATIC)
if(NOT WIN32)
  # On Windows a module definition file exports instead, so that a DLL which links the static library exports nothing.
  target_compile_definitions(inlay_objects PRIVATE "INLAY_API=__attribute__((visibility(\"default\")))")
endif()

list(TRANSFORM isas PREPEND kernels_ OUTPUT_VARIABLE objects)
list(PREPEND objects objects)
list(TRANSFORM objects REPLACE ".+" "$<TARGET_OBJECTS:inlay_\\0>")

add_library(inlay_static STATIC ${objects})
add_library(inlay::static ALIAS inlay_static)
target_include_directories(inlay_static INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_definitions(inlay_static INTERFACE INLAY_STATIC)
target_link_libraries(inlay_static PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
if(NOT MSVC)
  # For a project that has only C enabled.
  target_link_libraries(inlay_static INTERFACE $<$<LINK_LANGUAGE:C>:stdc++> $<$<LINK_LANGUAGE:C>:m>)
endif()
set_target_properties(inlay_static PROPERTIES LINKER_LANGUAGE CXX EXPORT_NAME static)

add_library(inlay SHARED ${objects})
add_library(inlay::inlay ALIAS inlay)
target_include_directories(inlay INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(inlay PROPERTIES LINKER_LANGUAGE CXX SOVERSION 1)
include(${PROJECT_SOURCE_DIR}/cmake/self_contained.cmake)
set(headers doctor.h inlay.h opencl.h sparse.h)
list(TRANSFORM headers PREPEND ${PROJECT_SOURCE_DIR}/include/inlay/)
inlay_make_self_contained(inlay "${headers}" "inlay_")
