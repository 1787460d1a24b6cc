# Zephyr's signing script for an application: its own, and then our signature on each image that
# imgtool writes. The images keep their names, under which west and sysbuild find them.
include(${ZEPHYR_BASE}/cmake/mcuboot.cmake)

# Appends to `steps` what adds our signature to the output of one command of imgtool.
function(hbsign_sign_output_of)
  set(imgtool ${ARGN})
  list(POP_BACK imgtool image)
  cmake_path(GET image EXTENSION LAST_ONLY suffix)
  cmake_path(REPLACE_EXTENSION image LAST_ONLY .classical${suffix} OUTPUT_VARIABLE classical)
  separate_arguments(options UNIX_COMMAND "${CONFIG_HBSIGN_SIGN_OPTIONS}")

  if("--encrypt" IN_LIST imgtool AND NOT "--clear" IN_LIST imgtool)
    cmake_path(REPLACE_EXTENSION image LAST_ONLY .clear${suffix} OUTPUT_VARIABLE twin)
    list(APPEND steps COMMAND ${imgtool} ${twin} --clear)
    list(APPEND options --plain ${twin})
  endif()
  list(APPEND steps COMMAND ${HBSIGN} sign --key ${CONFIG_HBSIGN_KEY} --format image
       --add-signature ${options} ${classical} -o ${image})
  # All are moved first, so that a failure leaves no image under its name without our signature.
  list(PREPEND steps COMMAND ${CMAKE_COMMAND} -E rename ${image} ${classical})
  set(steps ${steps} PARENT_SCOPE)
endfunction()

function(hbsign_sign_images)
  find_program(HBSIGN hbsign REQUIRED)
  get_property(words GLOBAL PROPERTY extra_post_build_commands)
  set(steps)
  set(command)
  foreach(word IN LISTS words ITEMS COMMAND)
    if(NOT word STREQUAL "COMMAND")
      list(APPEND command "${word}")
      continue()
    endif()
    if("${IMGTOOL}" IN_LIST command AND "sign" IN_LIST command)
      hbsign_sign_output_of(${command})
    endif()
    set(command)
  endforeach()
  if(NOT steps)
    message(FATAL_ERROR "CONFIG_HBSIGN_KEY is set, but Zephyr makes no image for it to sign. Set "
                        "CONFIG_MCUBOOT_SIGNATURE_KEY_FILE or CONFIG_MCUBOOT_GENERATE_UNSIGNED_IMAGE.")
  endif()
  set_property(GLOBAL APPEND PROPERTY extra_post_build_commands ${steps})
endfunction()

hbsign_sign_images()
