# The images of the cortex-m4 preset. The library alone needs only library.cmake.
enable_language(ASM)

option(HBS_METER_VARIANTS "Also build meter-variants.elf, with the experimental sets" OFF)

# hbs_add_cortex_m4_image(NAME LIBRARY target SOURCES files... [SCRIPT name] [ENTRY symbol]) links
# NAME.elf. One with an ENTRY of its own gets no start-up code.
function(hbs_add_cortex_m4_image name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "LIBRARY;SCRIPT;ENTRY" "SOURCES")
  set(runtime ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/runtime)
  if(NOT ARG_ENTRY)
    set(ARG_ENTRY board_reset)
    list(APPEND ARG_SOURCES ${runtime}/board.c)
  endif()
  if(NOT ARG_SCRIPT)
    set(ARG_SCRIPT loader)
  endif()
  file(GLOB scripts ${runtime}/*.ld)
  add_executable(${name} ${ARG_SOURCES} ${runtime}/memory.c)
  target_include_directories(${name} PRIVATE ${runtime})
  target_compile_options(${name} PRIVATE -Os -ffunction-sections -fdata-sections)
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARY})
  target_link_options(${name} PRIVATE -nostdlib -L${runtime} -T${ARG_SCRIPT}.ld
                      LINKER:--gc-sections,--entry=${ARG_ENTRY},-z,max-page-size=4)
  set_target_properties(${name} PROPERTIES SUFFIX .elf C_STANDARD 99 LINK_DEPENDS "${scripts}"
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

set_target_properties(hbs_verify PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# meter-NAME.elf and its library hbs_verify_NAME, with exactly the listed HBS_ options on.
function(add_meter name)
  foreach(option WITH_LMS WITH_XMSS WITH_SHA512 WITH_SHAKE WITH_BACKEND WITH_EXTRA_SETS
                 WITH_WATCHDOG SMALL)
    set(HBS_${option} OFF)
    if(option IN_LIST ARGN)
      set(HBS_${option} ON)
    endif()
  endforeach()
  hbs_add_cortex_m4_verifier(hbs_verify_${name})
  hbs_add_cortex_m4_image(meter-${name} LIBRARY hbs_verify_${name} SOURCES meter.c
                          ENTRY meter_verify)
endfunction()

add_meter(all WITH_LMS WITH_XMSS WITH_SHA512 WITH_SHAKE WITH_BACKEND)
add_meter(lms-fast WITH_LMS WITH_BACKEND)
add_meter(xmss-fast WITH_XMSS WITH_BACKEND)
add_meter(lms-small WITH_LMS SMALL)
add_meter(xmss-small WITH_XMSS SMALL)
if(HBS_METER_VARIANTS)
  add_meter(variants WITH_LMS WITH_XMSS WITH_SHAKE WITH_BACKEND WITH_EXTRA_SETS)
  hbs_add_variants(hbs_variants_meter hbs_verify_variants)
  target_compile_options(hbs_variants_meter PRIVATE -O2 -ffunction-sections -fdata-sections)
  target_link_libraries(meter-variants PRIVATE hbs_variants_meter)
endif()

include(boot/keys.cmake)

# The loader has its own copy of the library, so that all of its indirect jumps are checked.
hbs_add_cortex_m4_verifier(hbs_verify_boot)
set(checks -fno-jump-tables -Wa,--defsym,CODE_LIMIT=0x20000 # As in checked_loader.ld.
           -Xassembler ${CMAKE_CURRENT_SOURCE_DIR}/runtime/checked_jumps.inc)
target_compile_options(hbs_verify_boot PUBLIC ${checks})
hbs_add_cortex_m4_image(boot LIBRARY hbs_verify_boot SCRIPT checked_loader SOURCES boot/main.c
                        ${CMAKE_CURRENT_BINARY_DIR}/keys.c)

hbs_add_cortex_m4_image(sample LIBRARY hbs_verify SOURCES sample/main.c SCRIPT application)
add_custom_command(TARGET sample POST_BUILD BYPRODUCTS ${PROJECT_BINARY_DIR}/sample.bin
                   COMMAND ${CMAKE_OBJCOPY} -O binary $<TARGET_FILE:sample>
                           ${PROJECT_BINARY_DIR}/sample.bin)

if(HBSIGN_TESTS)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/device/firmware tests)
endif()
