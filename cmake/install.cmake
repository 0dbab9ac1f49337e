# What `cmake --install` puts under its prefix. Nothing there names the prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)

install(TARGETS inlay inlay_static EXPORT inlay INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/inlay TYPE INCLUDE)
if(WIN32)
  install(FILES ${PROJECT_BINARY_DIR}/lib/inlay.def TYPE LIB)
endif()

if(TARGET inlay_cli)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(inlay_cli PROPERTIES INSTALL_RPATH $ORIGIN/${to_libraries})
  install(TARGETS inlay_cli)
endif()

# In folders of their own, since they have the names of other projects' files.
if(INLAY_BUILD_COMPAT)
  set(drop_ins ${CMAKE_INSTALL_LIBDIR}/inlay/compat)
  install(TARGETS mxnet tensorflow
    LIBRARY DESTINATION ${drop_ins} ARCHIVE DESTINATION ${drop_ins} RUNTIME DESTINATION ${drop_ins})
  # The links by which programs ask for them.
  install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/compat/ DESTINATION ${drop_ins}
    FILES_MATCHING REGEX "(_predict|_framework|\\.so\\.[0-9])[^/]*$")
  if(WIN32)
    install(FILES ${PROJECT_BINARY_DIR}/lib/mxnet.def ${PROJECT_BINARY_DIR}/lib/tensorflow.def DESTINATION ${drop_ins})
  endif()
  install(DIRECTORY compat/mxnet/include/ compat/tensorflow/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/inlay/compat)
endif()
install(DIRECTORY bindings/csharp bindings/pascal DESTINATION ${CMAKE_INSTALL_DATADIR}/inlay)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/inlay)
install(EXPORT inlay NAMESPACE inlay:: FILE inlay-targets.cmake DESTINATION ${package_folder})
# The ABI only grows, so any later release serves.
write_basic_package_version_file(inlay-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/inlay-config.cmake ${PROJECT_BINARY_DIR}/inlay-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(inlay_install_pkg_config name definitions libraries)
  configure_file(cmake/inlay.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
list(TRANSFORM CMAKE_DL_LIBS PREPEND " -l" OUTPUT_VARIABLE loader)
inlay_install_pkg_config(inlay "" -linlay)
inlay_install_pkg_config(inlay-static -DINLAY_STATIC "-linlay_static -lstdc++ -lm -pthread${loader}")

# The licences of what is compiled in, as Debian's packages state them.
install(FILES LICENSE cmake/THIRD-PARTY.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT notices)
string(REGEX MATCH "^[0-9]+" compiler_release ${CMAKE_CXX_COMPILER_VERSION})
set(packages rapidjson-dev opencl-c-headers libcli11-dev libstb-dev zlib1g-dev gcc-${compiler_release}-base)
if(MINGW)
  list(APPEND packages mingw-w64-common)
endif()
foreach(package ${packages})
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party
    RENAME ${package}.txt COMPONENT notices OPTIONAL)
endforeach()
