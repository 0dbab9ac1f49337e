# find_package(inlay) gives the targets inlay::inlay, which is shared, and inlay::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/inlay-targets.cmake)
