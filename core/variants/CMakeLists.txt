if(HBS_CORTEX_M4)
  enable_language(ASM)
endif()

# hbs_add_variants(TARGET VERIFIER) adds a library of the research variants for that verifier.
# Nothing is compiled unless some target links it.
function(hbs_add_variants target verifier)
  set(sources src/gimli.c src/keccak800.c src/sets.c src/sponge.c src/xmss_simple.c)
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/)
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/include)
  target_link_libraries(${target} PUBLIC ${verifier})
  set_target_properties(${target} PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
  if(HBS_CORTEX_M4 AND NOT HBS_SMALL)
    set(port ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../ports/cortex-m4)
    target_sources(${target} PRIVATE ${port}/gimli.S ${port}/keccak800.S)
    target_compile_definitions(${target} PRIVATE HBS_OWN_PERMUTATIONS)
  endif()
endfunction()

hbs_add_variants(hbs_variants hbs_verify)
