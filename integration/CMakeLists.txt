find_package(GTest REQUIRED)
include(GoogleTest)

set(sysroot ${CMAKE_CURRENT_BINARY_DIR}/sysroot)
add_test(NAME MakeSysroot COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scripts/make-sysroot.sh ${sysroot})
set_tests_properties(MakeSysroot PROPERTIES FIXTURES_SETUP sysroot)

file(GLOB sources CONFIGURE_DEPENDS tests/*.cc)
add_executable(integration_tests ${sources})
target_link_libraries(integration_tests PRIVATE cushim_explain cushim_test_support nlohmann_json::nlohmann_json)
target_compile_definitions(integration_tests PRIVATE CUSHIM_BUILD_DIR="${PROJECT_BINARY_DIR}")
add_dependencies(integration_tests cushim small_machine)
gtest_discover_tests(integration_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "-Slow*"
                     PROPERTIES LABELS integration FIXTURES_REQUIRED sysroot TIMEOUT 300)
gtest_discover_tests(integration_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "Slow*"
                     PROPERTIES LABELS slow FIXTURES_REQUIRED sysroot TIMEOUT 3600)
