# The sparse benchmark. Its peers are compiled for this very CPU.
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED)
add_executable(bench_sparse eigen.cpp main.cpp systems.cpp viennacl.cpp)
target_include_directories(bench_sparse PRIVATE ..)
target_compile_options(bench_sparse PRIVATE -O3 -march=native -w)
target_link_libraries(bench_sparse PRIVATE inlay::inlay Eigen3::Eigen OpenMP::OpenMP_CXX -l:libOpenCL.so.1)
set_target_properties(bench_sparse PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bench)
