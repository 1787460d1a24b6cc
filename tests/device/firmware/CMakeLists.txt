foreach(build all lms-fast lms-small xmss-fast xmss-small)
  hbs_add_cortex_m4_image(vectors-${build} LIBRARY hbs_verify_${build} SOURCES vectors.c)
endforeach()
hbs_add_cortex_m4_image(confined LIBRARY hbs_verify SOURCES confined.c)
hbs_add_cortex_m4_image(tested-once LIBRARY hbs_verify SOURCES tested_once.c)

foreach(build lms-fast lms-small)
  hbs_add_cortex_m4_image(meter-mapped-${build} LIBRARY hbs_verify_${build} SOURCES mapped.c
                          ENTRY meter_verify)
endforeach()
hbs_add_cortex_m4_image(meter-mapped-preset LIBRARY hbs_verify SOURCES mapped.c ENTRY meter_verify)

hbs_add_cortex_m4_image(meter-mapped-key-set LIBRARY hbs_verify_lms-small SOURCES mapped.c
                        ENTRY meter_verify)
target_compile_definitions(meter-mapped-key-set PRIVATE KEY_SET)

function(add_watchdog_meter)
  set(HBS_WITH_WATCHDOG ON)
  hbs_add_cortex_m4_verifier(hbs_verify_watchdog)
  hbs_add_cortex_m4_image(meter-mapped-watchdog LIBRARY hbs_verify_watchdog SOURCES mapped.c
                          ENTRY meter_verify)
endfunction()
add_watchdog_meter()

if(HBS_METER_VARIANTS)
  hbs_add_cortex_m4_image(meter-primitives LIBRARY hbs_variants_meter SOURCES primitives.c
                          ENTRY meter_verify)
endif()
