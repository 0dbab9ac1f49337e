# The Python package's extension, for every CPython from 3.11 on. pyproject.toml makes the wheel.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

Python_add_library(inlay_python MODULE native/arrays.cpp native/model.cpp native/module.cpp native/solve.cpp)
target_compile_definitions(inlay_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(inlay_python PRIVATE inlay::inlay)
target_link_options(inlay_python PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
set_target_properties(inlay_python PROPERTIES
  OUTPUT_NAME _native SUFFIX .abi3.so CXX_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})

install(TARGETS inlay_python LIBRARY DESTINATION . COMPONENT python)
install(TARGETS inlay inlay_cli LIBRARY COMPONENT python NAMELINK_SKIP RUNTIME COMPONENT python)
