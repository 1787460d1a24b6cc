# The OpenSSL provider: C99 over the verifier. It is built twice, for two kinds of user.
find_package(OpenSSL 3.0 REQUIRED COMPONENTS Crypto)

function(hbs_add_provider target kind verifier)
  add_library(${target} ${kind} hashes.c key_info.c keys.c message.c provider.c signature.c ${ARGN})
  target_include_directories(${target} PUBLIC include)
  target_link_libraries(${target} PUBLIC ${verifier} OpenSSL::Crypto)
  set_target_properties(${target} PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON)
endfunction()

# For hbsign itself, which so needs no module on disk.
if(HBSIGN_SIGNER)
  hbs_add_provider(hbs_provider STATIC hbs_verify)
endif()

# For every other program, as a module that exports its entry point alone.
if(HBSIGN_PROVIDER)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(CMAKE_C_VISIBILITY_PRESET hidden)
  set(HBS_WITH_BACKEND ON)
  set(HBS_WITH_EXTRA_SETS OFF)
  set(HBS_WITH_WATCHDOG OFF)
  add_compile_options(-ffunction-sections -fdata-sections
                      $<$<CONFIG:MinSizeRel>:-fno-asynchronous-unwind-tables>)
  hbs_add_verifier(hbs_verify_for_module)
  hbs_add_provider(hbsign_module MODULE hbs_verify_for_module module.c)
  target_link_options(hbsign_module PRIVATE LINKER:--gc-sections)
  set_target_properties(hbsign_module PROPERTIES OUTPUT_NAME hbsign PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/ossl-modules)

  include(GNUInstallDirs)
  install(TARGETS hbsign_module DESTINATION ${CMAKE_INSTALL_LIBDIR}/ossl-modules COMPONENT provider)
endif()
