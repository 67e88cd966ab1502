# Fails if the sources under ROOT break the order of folders.cmake, or if a folder has grown too large.
cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/folders.cmake)

set(max_files 40)

# Checks folders that are given lowest first. All of them may include from `lower`.
function(check_folders lower)
  set(allowed ${lower})
  foreach(folder IN LISTS ARGN)
    string(APPEND allowed "|${folder}")
    file(GLOB sources RELATIVE ${ROOT} ${ROOT}/${folder}/*.cc ${ROOT}/${folder}/*.h)
    list(LENGTH sources count)
    if(count GREATER max_files)
      message(SEND_ERROR "${folder} has ${count} files, more than ${max_files}; split it by job")
    endif()
    foreach(source IN LISTS sources)
      file(STRINGS ${ROOT}/${source} includes REGEX "^#include \"")
      list(FILTER includes EXCLUDE REGEX "^#include \"(${allowed})/[^/\"]+\"")
      foreach(include IN LISTS includes)
        message(SEND_ERROR "${source} has ${include}, whose folder is not below it in cmake/folders.cmake")
      endforeach()
    endforeach()
  endforeach()
endfunction()

check_folders("pinstripe|proto" ${library_folders})
check_folders(pinstripe ${tool_folders})
check_folders(pinstripe ${python_folders})
