enable_language(ASM)

# hbs_add_cortex_m4_verifier(TARGET) is hbs_add_verifier() with Thumb-2 assembly: the small profile
# if HBS_SMALL is set in the caller's scope, and otherwise the fast one, which has SHAKE's too.
function(hbs_add_cortex_m4_verifier target)
  set(port ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  if(HBS_SMALL)
    hbs_add_verifier(${target} OWN_SHA256_BLOCKS)
  else()
    hbs_add_verifier(${target} OWN_SHA256_BLOCKS OWN_SHAKE)
  endif()
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
  if(HBS_SMALL)
    target_sources(${target} PRIVATE ${port}/sha256_small.S)
    target_compile_options(${target} PRIVATE -Os)
    return()
  endif()

  if(NOT HBS_WITH_BACKEND)
    message(FATAL_ERROR "The fast profile is a back end: turn on HBS_WITH_BACKEND, or HBS_SMALL.")
  endif()
  target_sources(${target} PRIVATE ${port}/sha256_fast.S ${port}/backend.c
                 $<$<BOOL:${HBS_WITH_LMS}>:${port}/lms_fast.S>
                 $<$<BOOL:${HBS_WITH_XMSS}>:${port}/xmss_fast.S>)
  if(HBS_WITH_SHAKE)
    target_sources(${target} PRIVATE ${port}/shake_fast.c ${port}/keccak1600.S)
  endif()
  target_compile_definitions(${target} PUBLIC HBS_DEFAULT_BACKEND=hbs_cortex_m4_backend)
  target_compile_options(${target} PRIVATE -O2)
endfunction()
