# Zephyr reads this file once for the loader's build, and once for each application's.

if(NOT "${CONFIG_HBSIGN_KEY}" STREQUAL "")
  zephyr_get(sysbuild_script VAR SIGNING_SCRIPT SYSBUILD)
  if(sysbuild_script) # Zephyr would prefer it to ours, and the images would lack our signature.
    message(FATAL_ERROR "CONFIG_HBSIGN_KEY is set, but sysbuild signs with ${sysbuild_script}. "
                        "Unset it, and run hbsign sign --add-signature after the build.")
  endif()
  set_target_properties(zephyr_property_target PROPERTIES
                        SIGNING_SCRIPT ${CMAKE_CURRENT_LIST_DIR}/sign.cmake)
endif()

if(NOT CONFIG_HBSIGN)
  return()
endif()

zephyr_get(APP_DIR SYSBUILD GLOBAL) # The main application's folder.
string(CONFIGURE "${CONFIG_HBSIGN_KEYS_SOURCE}" keys_source)
if(NOT IS_ABSOLUTE "${keys_source}" OR NOT EXISTS "${keys_source}")
  message(FATAL_ERROR "Set CONFIG_HBSIGN_KEYS_SOURCE to the absolute path of the C file that "
                      "defines hbs_mcuboot_keys(). It is \"${keys_source}\".")
endif()

# The verifier's options, in place of their defaults.
foreach(option LMS XMSS SHAKE SHA512)
  set(HBS_WITH_${option} "${CONFIG_HBSIGN_${option}}")
endforeach()
set(HBS_SMALL "${CONFIG_HBSIGN_SMALL}")
set(HBS_WITH_EXTRA_SETS OFF)
set(HBS_CORTEX_M4 "${CONFIG_ARMV7_M_ARMV8_M_MAINLINE}")
set(HBS_WITH_BACKEND OFF)
if(HBS_CORTEX_M4 AND NOT HBS_SMALL) # The fast assembly is a back end.
  set(HBS_WITH_BACKEND ON)
endif()
add_subdirectory(../../../verify verify)
target_link_libraries(hbs_verify PRIVATE zephyr_interface)
add_dependencies(hbs_verify zephyr_generated_headers)

zephyr_library_named(hbs_mcuboot)
zephyr_library_sources(../hbs_mcuboot.c ${keys_source})
zephyr_library_include_directories(${ZEPHYR_MCUBOOT_MODULE_DIR}/boot/bootutil/src)
zephyr_library_link_libraries(MCUBOOT_BOOTUTIL hbs_verify)
zephyr_library_compile_definitions(
  HBS_MCUBOOT_ALONE=$<BOOL:${CONFIG_HBSIGN_ALONE}>
  HBS_MCUBOOT_MAPPED=$<BOOL:${CONFIG_HBSIGN_MAPPED}>
  HBS_MCUBOOT_OWN_HOOKS=$<BOOL:${CONFIG_HBSIGN_OWN_HOOKS}>
  HBS_MCUBOOT_SIGNATURE_SIZE=${CONFIG_HBSIGN_SIGNATURE_SIZE})

# Hooks that other code defines need the headers too, with the verifier's options.
zephyr_include_directories(../include ../../../verify/include)
get_target_property(verifier_options hbs_verify INTERFACE_COMPILE_DEFINITIONS)
zephyr_compile_definitions(${verifier_options})
