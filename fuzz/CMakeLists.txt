# libFuzzer's targets. They link only in the preset "fuzz"; elsewhere they are for the linter.

function(inlay_add_fuzzer name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endfunction()
add_custom_target(fuzzers)

file(GLOB readers CONFIGURE_DEPENDS ../cli/arrays/*.cpp ../cli/matrices/*.cpp ../cli/support/*.cpp)
add_library(inlay_cli_readers STATIC EXCLUDE_FROM_ALL ${readers})
inlay_group_by_folder(inlay_cli_readers)
target_include_directories(inlay_cli_readers PUBLIC ../cli)
target_compile_definitions(inlay_cli_readers PRIVATE ZLIB_CONST)
target_link_libraries(inlay_cli_readers PUBLIC inlay::static inlay_cli_dependencies)

inlay_add_fuzzer(model inlay::static)
target_sources(fuzz_model PRIVATE model_mutator.cpp)
inlay_add_fuzzer(xml inlay::static inlay_settings)
inlay_add_fuzzer(binary inlay::static)
inlay_add_fuzzer(arrays inlay_cli_readers)
inlay_add_fuzzer(matrix inlay_cli_readers)
