# Host programs that hold Inlay to its contract as a guest, and the plug-ins that they load. The pytest files here run
# them. The target `hosts` builds them all, into hosts/.

set(folder ${PROJECT_BINARY_DIR}/hosts)
set(CMAKE_C_STANDARD 11)
if(WIN32)
  set(system windows)
else()
  set(system posix)
endif()
add_custom_target(hosts)

add_library(hosts_support STATIC support/host.c support/job.c support/report.c support/system_${system}.c)
target_include_directories(hosts_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
# Without dllimport, calls go through symbols that the linker can wrap.
target_compile_definitions(hosts_support PUBLIC _GNU_SOURCE INLAY_API=)
target_link_libraries(hosts_support PUBLIC ${CMAKE_DL_LIBS} m)
if(WIN32)
  target_compile_options(hosts_support PUBLIC -msse2 -mfpmath=sse)
  target_link_options(hosts_support PUBLIC -static)
else()
  find_package(Threads REQUIRED)
  target_link_libraries(hosts_support PUBLIC Threads::Threads)
endif()

add_library(hosts_faults OBJECT support/faults.c)
target_link_libraries(hosts_faults PUBLIC hosts_support)
foreach(function runtime_create runtime_release model_load_file runner_run runner_cancel)
  target_link_options(hosts_faults INTERFACE LINKER:--wrap=inlay_${function})
endforeach()

function(inlay_place_in_hosts name)
  set_target_properties(hosts_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/hosts LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/hosts)
  target_link_libraries(hosts_${name} PRIVATE hosts_support ${ARGN})
  add_dependencies(hosts hosts_${name})
endfunction()

# inlay_add_plugin(NAME ENGINE_SOURCE LIBRARY...)
function(inlay_add_plugin name source)
  add_library(hosts_${name} MODULE ${PROJECT_SOURCE_DIR}/tests/hosts/plugin/plugin.c ${source})
  set_target_properties(hosts_${name} PROPERTIES C_VISIBILITY_PRESET hidden)
  target_link_options(hosts_${name} PRIVATE LINKER:--exclude-libs,ALL)
  inlay_place_in_hosts(${name} ${ARGN})
endfunction()

# add_host(NAME SOURCE LIBRARY...)
function(add_host name source)
  add_executable(hosts_${name} programs/${source})
  inlay_place_in_hosts(${name} ${ARGN})
endfunction()

# A host that links Inlay itself, and a twin with the faults in between.
function(add_linked_host name source library)
  add_host(${name} ${source} ${library})
  add_host(${name}_faulty ${source} hosts_faults ${library})
endfunction()

# The tests build this with clang. It is named here so that the linter has a command for it.
add_library(hosts_foreign_extension OBJECT EXCLUDE_FROM_ALL plugin/foreign_extension.cpp)
target_include_directories(hosts_foreign_extension PRIVATE ${PROJECT_SOURCE_DIR}/include)

inlay_add_plugin(shared_plugin plugin/inlay.c inlay::inlay)
inlay_add_plugin(shared_plugin_faulty plugin/inlay.c hosts_faults inlay::inlay)
inlay_add_plugin(static_plugin plugin/inlay.c inlay::static)

foreach(name affinity copies cycles idle output pascal run runners small_stack unload)
  add_host(${name} ${name}.c)
endforeach()
add_library(hosts_solver_plugin MODULE plugin/solver.c)
inlay_place_in_hosts(solver_plugin inlay::inlay)
add_host(opencl opencl.c)
inlay_use_headers(hosts_opencl PRIVATE CL cl.h opencl-c-headers)

add_host(exit exit.cpp)
add_host(real_time real_time_${system}.c)
foreach(name ambient callbacks cancel memory_limit)
  add_linked_host(${name} ${name}.c inlay::inlay)
endforeach()
add_linked_host(no_memory no_memory.cpp inlay::static)

set(libraries inlay)
if(TARGET tensorflow)
  inlay_add_plugin(tensorflow_plugin plugin/tensorflow.c tensorflow)
  add_host(tensor_info tensor_info.c tensorflow)
  list(APPEND libraries tensorflow)
endif()
if(TARGET mxnet)
  inlay_add_plugin(mxnet_plugin plugin/mxnet.c mxnet)
  add_host(predict predict.c mxnet)
  target_sources(hosts_predict PRIVATE plugin/mxnet.c)
  list(APPEND libraries mxnet)
endif()

if(WIN32)
  # Windows looks for a DLL beside the program.
  foreach(library ${libraries})
    add_custom_target(hosts_${library}_dll ALL DEPENDS ${library}
      COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
      COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:${library}> ${folder})
    add_dependencies(hosts hosts_${library}_dll)
  endforeach()
else()
  foreach(name container fork signals)
    add_host(${name} ${name}.c)
  endforeach()
  # These take the place of functions of the C library, for libraries that are loaded later too.
  set_target_properties(hosts_container hosts_real_time PROPERTIES ENABLE_EXPORTS ON)
endif()
