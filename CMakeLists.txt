cmake_minimum_required(VERSION 3.21)
project(cushim VERSION 0.4.0 LANGUAGES CXX
        DESCRIPTION "Compiler launcher that supplies dropped cuDNN and CUDA library paths")

option(BUILD_TESTING "Build the tests and benchmarks" ON)
option(CUSHIM_WERROR "Treat warnings as errors" OFF)
option(CUSHIM_SANITIZE "Build with ASan and UBSan; with clang, build the fuzz targets too" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Most of a file's compile time is Abseil's headers, so this makes a whole build several times faster.
option(CMAKE_UNITY_BUILD "Compile the files of each folder together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Structs are written with designated initializers that leave members to their defaults.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections
                    -fdata-sections $<$<BOOL:${CUSHIM_WERROR}>:-Werror>)
if(CUSHIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
                      $<$<CXX_COMPILER_ID:Clang>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=address,undefined)
endif()
include_directories(${PROJECT_SOURCE_DIR})

include(lib/packages.cmake)
include(lib/dependencies.cmake)
if(SKBUILD AND NOT CUSHIM_STATIC)
  message(FATAL_ERROR "A wheel needs a static executable, and so the static libraries of Abseil, "
                      "re2, xxHash, minizip and zlib. Debian's and Ubuntu's -dev packages have them.")
endif()
add_subdirectory(lib)
add_subdirectory(shim)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(integration)
endif()
