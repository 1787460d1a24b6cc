# Installs and packages the command. verifier.cmake does the same for the verifier.
install(TARGETS hbsign)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(FILES hbsign.service DESTINATION lib/systemd/system)

# The generator has to run here, so a cross build needs an emulator to get these.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_executable(hbsign_reference completions.cpp generate.cpp manual.cpp)
  target_link_libraries(hbsign_reference PRIVATE hbsign_app)
  target_include_directories(hbsign_reference SYSTEM PRIVATE ${BEAST_INCLUDE_DIR})
  target_compile_options(hbsign_reference PRIVATE -O0)
  set_target_properties(hbsign_reference PROPERTIES UNITY_BUILD ON)

  set(reference ${PROJECT_BINARY_DIR}/reference)
  add_custom_command(OUTPUT ${reference}/hbsign.fish DEPENDS hbsign_reference
                     COMMAND ${CMAKE_COMMAND} -E rm -rf ${reference}
                     COMMAND hbsign_reference ${reference} ${PROJECT_VERSION}
                     COMMENT "Writing manual pages and completions" VERBATIM)
  add_custom_target(hbsign_manual ALL DEPENDS ${reference}/hbsign.fish)

  set(data ${CMAKE_INSTALL_DATADIR})
  install(DIRECTORY ${reference}/man1 TYPE MAN)
  install(FILES ${reference}/hbsign DESTINATION ${data}/bash-completion/completions)
  install(FILES ${reference}/_hbsign DESTINATION ${data}/zsh/site-functions)
  install(FILES ${reference}/hbsign.fish DESTINATION ${data}/fish/vendor_completions.d)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME hbsign-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
string(TOLOWER ${CPACK_PACKAGE_FILE_NAME} CPACK_PACKAGE_FILE_NAME)
set(CPACK_PACKAGE_VENDOR hbsign)
set(CPACK_PACKAGE_CONTACT "The hbsign project" CACHE STRING "The maintainer that packages name")
set(CPACK_PACKAGE_DESCRIPTION
    "Makes keys, signs and verifies firmware, and hands out each one-time key once.
Includes the headers and static library of a freestanding C99 verifier.")
set(CPACK_PACKAGE_CHECKSUM SHA256)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian.cmake)
set(CPACK_HBSIGN_MULTIARCH ${CMAKE_LIBRARY_ARCHITECTURE})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# libpq is loaded only when a store or witness names PostgreSQL, and p11-kit only for an HSM.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libpq5, libp11-kit0")
# These are loaded too, so dpkg-shlibdeps does not find them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcjose0, libcurl4")
include(CPack)
