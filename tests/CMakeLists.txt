find_package(GTest REQUIRED)
include(GoogleTest)

add_library(cushim_test_support STATIC support/sandbox.cc support/fake_install.cc)
target_link_libraries(cushim_test_support PUBLIC cushim_command GTest::gmock GTest::gtest_main)
target_compile_definitions(cushim_test_support PRIVATE CUSHIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(cushim_test_support PUBLIC -O0) # Tests wait on other programs, not on themselves.

add_executable(small_machine support/small_machine.cc)
target_link_libraries(small_machine PRIVATE cushim_os)

add_library(cushim_fuzz_targets STATIC fuzz/targets.cc)
target_link_libraries(cushim_fuzz_targets PUBLIC cushim_reports)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cc)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE cushim_fuzz_targets cushim_test_support)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES LABELS unit TIMEOUT 120)

if(CUSHIM_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(fuzz fuzz/main.cc)
  target_link_libraries(fuzz PRIVATE cushim_fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()

if(NOT CUSHIM_SANITIZE)
  add_subdirectory(benchmark)
endif()
