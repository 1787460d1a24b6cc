# The verifier and its back ends for RV32IM, and the firmware of the simulated system.
enable_language(ASM)

hbs_add_verifier(hbs_verify_rv32 OWN_SHA256_BLOCKS)
target_sources(hbs_verify_rv32 PRIVATE
               common/blocks.c
               drivers/accelerator.c drivers/engines.c drivers/leaf.c drivers/masked_hash.c
               drivers/stream.c
               software/compress.S software/backend.c software/sha256_blocks.c)
target_include_directories(hbs_verify_rv32 PUBLIC include PRIVATE .)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

add_executable(firmware.elf firmware/start.S firmware/serve.c firmware/string.c)
target_include_directories(firmware.elf PRIVATE .)
target_link_libraries(firmware.elf PRIVATE hbs_verify_rv32 gcc)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/firmware/link.ld)
target_link_options(firmware.elf PRIVATE -nostdlib -T${script}
                    LINKER:--gc-sections,--no-warn-rwx-segments)
set_target_properties(firmware.elf PROPERTIES LINK_DEPENDS ${script})
set_target_properties(firmware.elf hbs_verify_rv32 PROPERTIES
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# firmware.hex is the contents of RAM, as $readmemh takes them.
add_custom_command(TARGET firmware.elf POST_BUILD WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
                   COMMAND ${CMAKE_OBJCOPY} -O verilog --verilog-data-width 4 firmware.elf firmware.hex
                   BYPRODUCTS ${PROJECT_BINARY_DIR}/firmware.hex)
