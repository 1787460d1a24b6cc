foreach(build all lms-fast lms-small xmss-fast xmss-small)
  hbs_add_cortex_m4_image(vectors-${build} LIBRARY hbs_verify_${build} SOURCES vectors.c)
endforeach()
hbs_add_cortex_m4_image(confined LIBRARY hbs_verify SOURCES confined.c)
