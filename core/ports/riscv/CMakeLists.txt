# The verifier, the signer and their back ends for RV32IM, and the firmware of the simulated system.
enable_language(ASM)

hbs_add_verifier(hbs_verify_rv32 OWN_SHA256_BLOCKS)
target_sources(hbs_verify_rv32 PRIVATE
               common/blocks.c
               drivers/accelerator.c drivers/engines.c drivers/leaf.c drivers/masked_hash.c
               drivers/stream.c
               software/compress.S software/backend.c software/sha256_blocks.c)
target_include_directories(hbs_verify_rv32 PUBLIC include PRIVATE .)

if(HBSIGN_DEVICE_SIGNER)
  hbs_add_signer(hbs_sign_rv32 hbs_verify_rv32)
  target_sources(hbs_sign_rv32 PRIVATE drivers/signer.c)
  target_include_directories(hbs_sign_rv32 PRIVATE .)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# add_firmware(NAME MAIN LIBRARY) links NAME.elf, and writes NAME.hex: the contents of RAM, as
# $readmemh takes them.
function(add_firmware name main library)
  add_executable(${name}.elf firmware/start.S ${main} firmware/string.c)
  target_include_directories(${name}.elf PRIVATE .)
  target_link_libraries(${name}.elf PRIVATE ${library} gcc)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/firmware/link.ld)
  target_link_options(${name}.elf PRIVATE -nostdlib -T${script}
                      LINKER:--gc-sections,--no-warn-rwx-segments)
  set_target_properties(${name}.elf PROPERTIES LINK_DEPENDS ${script})
  set_target_properties(${name}.elf ${library} PROPERTIES
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_custom_command(TARGET ${name}.elf POST_BUILD WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
                     COMMAND ${CMAKE_OBJCOPY} -O verilog --verilog-data-width 4 ${name}.elf ${name}.hex
                     BYPRODUCTS ${PROJECT_BINARY_DIR}/${name}.hex)
endfunction()

add_firmware(firmware firmware/serve.c hbs_verify_rv32)

if(HBSIGN_DEVICE_SIGNER)
  add_firmware(signer firmware/signer.c hbs_sign_rv32)
  hbs_add_signer_runner(signer.elf)
  hbs_add_variants(hbs_variants_rv32 hbs_verify_rv32)
  target_include_directories(hbs_variants_rv32 PRIVATE firmware) # For <string.h>.
  target_link_libraries(signer.elf PRIVATE hbs_variants_rv32)
endif()
