# Installs the verifier: headers, library, CMake package and pkg-config file, all relocatable.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set_target_properties(hbs_verify PROPERTIES EXPORT_NAME verify)
install(TARGETS hbs_verify EXPORT hbsign INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/core/verify/include/hbs TYPE INCLUDE)

# The verifier depends on nothing, so its exported target is the whole package.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hbsign)
install(EXPORT hbsign NAMESPACE hbsign:: FILE hbsignConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(hbsignConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hbsignConfigVersion.cmake DESTINATION ${package_folder})

# The build options change the size of the verifier's structures, so callers must share them.
set(definitions "$<TARGET_PROPERTY:hbs_verify,INTERFACE_COMPILE_DEFINITIONS>")
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE pc_to_prefix)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE prefix_to_include)
configure_file(${CMAKE_CURRENT_LIST_DIR}/hbsign-verify.pc.in hbsign-verify.pc.in @ONLY)
file(GENERATE OUTPUT hbsign-verify.pc INPUT ${CMAKE_CURRENT_BINARY_DIR}/hbsign-verify.pc.in)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hbsign-verify.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The same verifier as two files, and the customers' check as one.
set(amalgamation hbs_verify.c hbs_verify.h hbsverify.c)
list(TRANSFORM amalgamation PREPEND ${PROJECT_BINARY_DIR}/amalgamation/)
file(GLOB_RECURSE parts core/verify/*.[ch] app/hbsverify/* formats/image/*.inc)
add_custom_command(OUTPUT ${amalgamation} DEPENDS ${parts} ${CMAKE_CURRENT_LIST_DIR}/amalgamate.cmake
                   COMMAND ${CMAKE_COMMAND} -DOUT=${PROJECT_BINARY_DIR}/amalgamation
                           -DVERSION=${PROJECT_VERSION} -P ${CMAKE_CURRENT_LIST_DIR}/amalgamate.cmake
                   COMMENT "Joining the verifier's sources" VERBATIM)
add_custom_target(amalgamation_files ALL DEPENDS ${amalgamation})
install(FILES ${amalgamation} DESTINATION ${CMAKE_INSTALL_DATADIR}/hbsign/amalgamation)
