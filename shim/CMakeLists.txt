add_executable(cushim main.cc cli.cc output.cc reports.cc setups.cc)
target_link_libraries(cushim PRIVATE cushim_audit CLI11::CLI11)
target_compile_definitions(cushim PRIVATE CUSHIM_VERSION="${PROJECT_VERSION}")
set_target_properties(cushim PROPERTIES CUSHIM_LINK_STATIC "${CUSHIM_STATIC}")
target_link_options(cushim PRIVATE -Wl,--gc-sections)

# The hook finds the executable by this layout, in the build tree as in any prefix.
configure_file(cushim.cmake ${PROJECT_BINARY_DIR}/share/cushim/cushim.cmake COPYONLY)
install(TARGETS cushim DESTINATION bin)
install(FILES cushim.cmake DESTINATION share/cushim)
