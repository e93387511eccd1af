# Puts cushim in front of every compile and link of a CMake project, CUDA-language links included,
# and in front of any launcher that the project sets itself.
#
#   cmake -B build -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES="$(cushim cmake-hook)"
#
# Before CMake 3.24, give it as CMAKE_PROJECT_INCLUDE. CUSHIM_SETTINGS is an optional list of
# key=value words.

get_property(_cushim_role GLOBAL PROPERTY CMAKE_ROLE)
get_property(_cushim_done GLOBAL PROPERTY _CUSHIM_LAUNCHER SET)
if(_cushim_done OR NOT _cushim_role STREQUAL "PROJECT")
  return()
endif()
if(CMAKE_VERSION VERSION_LESS 3.19)
  message(WARNING "cushim: the hook needs CMake 3.19 or later; building without it")
  return()
endif()
if(NOT DEFINED _cushim_launcher)
  get_filename_component(_cushim_launcher "${CMAKE_CURRENT_LIST_DIR}/../../bin/cushim" ABSOLUTE)
endif()

# The same text goes to a shell, to make or ninja, and to CMake's own reader of link scripts. No
# quoting of these characters suits them all.
set(_cushim_command "")
foreach(_cushim_word IN LISTS _cushim_launcher CUSHIM_SETTINGS)
  if(_cushim_word MATCHES "[$\\\\<>\n]")
    message(WARNING "cushim: a launch rule cannot carry the \"${CMAKE_MATCH_0}\" in "
                    "${_cushim_word}; building without the hook")
    return()
  elseif(NOT _cushim_word MATCHES "^[-A-Za-z0-9_./=+]+$")
    string(REPLACE "'" "'\"'\"'" _cushim_word "${_cushim_word}")
    set(_cushim_word "'${_cushim_word}'")
  endif()
  string(APPEND _cushim_command "${_cushim_word} ")
endforeach()
set_property(GLOBAL PROPERTY _CUSHIM_LAUNCHER "${_cushim_command}")
set_property(GLOBAL PROPERTY _CUSHIM_WORDS ${_cushim_launcher} ${CUSHIM_SETTINGS})

# The arguments are a property scope: GLOBAL, DIRECTORY <dir> or TARGET <name>.
function(_cushim_prepend)
  get_property(launcher GLOBAL PROPERTY _CUSHIM_LAUNCHER)
  foreach(rule RULE_LAUNCH_COMPILE RULE_LAUNCH_LINK)
    get_property(own ${ARGN} PROPERTY ${rule})
    string(FIND "${own}" "${launcher}" at)
    if(ARGC EQUAL 1 OR (DEFINED own AND NOT at EQUAL 0))
      set_property(${ARGN} PROPERTY ${rule} "${launcher}${own}")
    endif()
  endforeach()
endfunction()

# The old FindCUDA runs nvcc from a script for each object, which CMake makes from these files.
function(_cushim_cover_find_cuda directory)
  get_property(words GLOBAL PROPERTY _CUSHIM_WORDS)
  string(REPLACE "\"" "\\\"" words "${words}")
  get_property(binary_dir DIRECTORY "${directory}" PROPERTY BINARY_DIR)
  file(GLOB_RECURSE scripts "${binary_dir}/CMakeFiles/*.cmake.pre-gen")
  foreach(script IN LISTS scripts)
    file(READ "${script}" text)
    set(start "set(CUDA_NVCC_EXECUTABLE \"")
    string(FIND "${text}" "${start}${words};" at)
    if(at EQUAL -1)
      string(REPLACE "${start}" "${start}${words};" text "${text}")
      file(WRITE "${script}" "${text}")
    endif()
  endforeach()
endfunction()

# An external CMake project is configured later, by another cmake. It finds the hook in its cache.
function(_cushim_cover_external_project target)
  foreach(key BINARY_DIR SOURCE_DIR CONFIGURE_COMMAND)
    get_property(${key} TARGET ${target} PROPERTY _EP_${key})
  endforeach()
  get_property(has_command TARGET ${target} PROPERTY _EP_CONFIGURE_COMMAND SET)
  if(NOT BINARY_DIR OR BINARY_DIR STREQUAL SOURCE_DIR OR (has_command AND NOT CONFIGURE_COMMAND MATCHES "cmake"))
    return()
  endif()
  set(cache "${BINARY_DIR}/CMakeCache.txt")
  set(entries "")
  if(EXISTS "${cache}")
    file(STRINGS "${cache}" entries REGEX "^CMAKE_PROJECT_INCLUDE_BEFORE:")
  endif()
  if(NOT entries)
    file(APPEND "${cache}" "CMAKE_PROJECT_INCLUDE_BEFORE:FILEPATH=${CMAKE_CURRENT_FUNCTION_LIST_FILE}\n"
                           "CUSHIM_SETTINGS:STRING=${CUSHIM_SETTINGS}\n")
  endif()
endfunction()

# A directory's or a target's own rule replaces the global one.
function(_cushim_visit directory)
  _cushim_prepend(DIRECTORY "${directory}")
  if(DEFINED CACHE{CUDA_NVCC_EXECUTABLE})
    _cushim_cover_find_cuda("${directory}")
  endif()
  get_property(targets DIRECTORY "${directory}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    _cushim_prepend(TARGET ${target})
    _cushim_cover_external_project(${target})
  endforeach()
  get_property(children DIRECTORY "${directory}" PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _cushim_visit("${child}")
  endforeach()
endfunction()

function(_cushim_apply)
  _cushim_prepend(GLOBAL)
  _cushim_visit("${CMAKE_SOURCE_DIR}")
endfunction()

# Deferred twice, to come after the calls that the project defers.
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL cmake_language DEFER CALL _cushim_apply)
