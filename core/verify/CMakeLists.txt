# The verifier: freestanding C99. See include/hbs/config.h for what the options do.
option(HBS_WITH_LMS "Verify LMS and HSS" ON)
option(HBS_WITH_XMSS "Verify XMSS and XMSS^MT" ON)
option(HBS_WITH_SHA512 "Verify the sets with n = 64" ON)
option(HBS_WITH_SHAKE "Verify the SHAKE sets" ON)
option(HBS_WITH_BACKEND "Let a back end do the hashing" ON)
option(HBS_WITH_EXTRA_SETS "Accept parameter sets that the caller hands in" ON)
option(HBS_WITH_WATCHDOG "Call hbs_feed_watchdog(), which the program supplies" OFF)
option(HBS_SMALL "Prefer less flash to speed" OFF)
option(HBS_CORTEX_M4 "Use the Thumb-2 assembly of core/ports/cortex-m4" OFF)

# hbs_add_verifier(TARGET [OWN_SHA256_BLOCKS] [OWN_SHAKE]) adds a library, with the options as they
# are in the caller's scope. With OWN_SHA256_BLOCKS the caller adds sources in place of
# hash/sha256_blocks.c, and with OWN_SHAKE in place of hash/shake.c.
function(hbs_add_verifier target)
  set(sources hash/sha256.c src/engine.c src/image.c src/inspect.c src/key_set.c src/params.c
              src/stream.c src/verify.c)
  if(NOT "OWN_SHA256_BLOCKS" IN_LIST ARGN)
    list(APPEND sources hash/sha256_blocks.c)
  endif()
  if(HBS_WITH_LMS)
    list(APPEND sources src/hss.c src/lms.c)
  endif()
  if(HBS_WITH_XMSS)
    list(APPEND sources src/xmss.c src/xmssmt.c)
  endif()
  if(HBS_WITH_SHA512)
    list(APPEND sources hash/sha512.c)
  endif()
  if(HBS_WITH_SHAKE AND NOT "OWN_SHAKE" IN_LIST ARGN)
    list(APPEND sources hash/shake.c)
  endif()
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/)

  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC
                             $<BUILD_INTERFACE:${CMAKE_CURRENT_FUNCTION_LIST_DIR}/include>)
  set_target_properties(${target} PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
  foreach(name WITH_LMS WITH_XMSS WITH_SHA512 WITH_SHAKE WITH_BACKEND WITH_EXTRA_SETS
               WITH_WATCHDOG SMALL)
    target_compile_definitions(${target} PUBLIC HBS_${name}=$<BOOL:${HBS_${name}}>)
  endforeach()
endfunction()

if(HBS_CORTEX_M4)
  include(../ports/cortex-m4/library.cmake)
  hbs_add_cortex_m4_verifier(hbs_verify)
else()
  hbs_add_verifier(hbs_verify)
endif()
add_library(hbsign::verify ALIAS hbs_verify)
