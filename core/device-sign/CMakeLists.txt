# The signer for devices: freestanding C99 on the verifier's engine.

# hbs_add_signer(TARGET VERIFIER) adds a library of it for that verifier, whose options it follows.
# Nothing is compiled unless some target links it.
function(hbs_add_signer target verifier)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(sources derive.c hierarchy.c journal.c key.c sign.c storage.c tree.c)
  list(TRANSFORM sources PREPEND ${here}/src/)
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${target} PUBLIC ${here}/include PRIVATE ${here}/../verify/src)
  target_link_libraries(${target} PUBLIC ${verifier})
  set_target_properties(${target} PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
  if(HBS_CORTEX_M4) # Nearly all of its time is the verifier's hashing.
    target_compile_options(${target} PRIVATE -Os -ffunction-sections -fdata-sections)
  endif()
  if(HBS_CORTEX_M4 AND HBS_WITH_LMS AND NOT HBS_SMALL)
    target_sources(${target} PRIVATE ${here}/../ports/cortex-m4/signer/backend.c)
    target_compile_definitions(${target} PUBLIC HBS_DEFAULT_SIGN_BACKEND=hbs_cortex_m4_sign_backend)
  endif()
endfunction()

hbs_add_signer(hbs_sign hbs_verify)
add_library(hbsign::sign ALIAS hbs_sign)

# hbs_add_signer_runner(TARGET) compiles runner/runner.c into a program that tests and benchmarks drive.
function(hbs_add_signer_runner target)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  target_sources(${target} PRIVATE ${here}/runner/runner.c)
  target_include_directories(${target} PRIVATE ${here}/runner ${here}/../verify/src)
endfunction()

if(PROJECT_IS_TOP_LEVEL AND HBSIGN_DEVICE_SIGNER AND NOT CMAKE_CROSSCOMPILING)
  add_executable(signer-runner runner/hosted.c)
  hbs_add_signer_runner(signer-runner)
  target_link_libraries(signer-runner PRIVATE hbs_sign hbs_variants)
  set_target_properties(signer-runner PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
