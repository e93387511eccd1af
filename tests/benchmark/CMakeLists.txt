# Programs that print ratios. No test depends on a time.
add_executable(do_nothing do_nothing.cc)

add_library(cushim_benchmark_support STATIC measure.cc)
target_link_libraries(cushim_benchmark_support PUBLIC cushim_command)
target_compile_definitions(cushim_benchmark_support PRIVATE CUSHIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

foreach(name admission_benchmark launch_benchmark cache_benchmark audit_benchmark)
  add_executable(${name} ${name}.cc)
  target_link_libraries(${name} PRIVATE cushim_benchmark_support)
  set_target_properties(${name} PROPERTIES CUSHIM_LINK_STATIC "${CUSHIM_STATIC}")
  add_dependencies(${name} cushim do_nothing small_machine)
endforeach()
