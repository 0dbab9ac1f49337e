include_guard()

# Makes a header-only package's folder, such as CL in CL/cl.h, visible to a target. Such packages serve any system, so a
# cross build may take the host's. It fails on the host's include folder as a whole, so it sees only a link to this one.
function(inlay_use_headers target scope folder file package)
  string(TOUPPER INLAY_${folder}_DIR variable)
  find_path(${variable} ${file} PATH_SUFFIXES ${folder} PATHS /usr/local/include /usr/include CMAKE_FIND_ROOT_PATH_BOTH)
  if(NOT ${variable})
    # Not fatal, so that the rest of the project gets to name what it lacks too.
    message(SEND_ERROR "Inlay needs ${folder}/${file}. On Debian or Ubuntu: apt install ${package}")
    return()
  endif()
  set(links ${PROJECT_BINARY_DIR}/third_party)
  file(MAKE_DIRECTORY ${links})
  file(CREATE_LINK ${${variable}} ${links}/${folder} SYMBOLIC)
  target_include_directories(${target} SYSTEM ${scope} ${links})
endfunction()
