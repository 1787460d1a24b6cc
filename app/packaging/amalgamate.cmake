# cmake -DOUT=FOLDER -DVERSION=... -P amalgamate.cmake joins the portable verifier into hbs_verify.h
# and hbs_verify.c, and all of that and app/hbsverify into hbsverify.c.
cmake_minimum_required(VERSION 3.21)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)
set(verifier ${root}core/verify)

# join(OUTPUT FILES...) gives the files' text, with each of our own includes in place of its line.
# No file is taken twice, even by separate calls.
function(join output)
  set(joined "")
  foreach(file IN LISTS ARGN)
    file(REAL_PATH ${file} file)
    get_property(taken GLOBAL PROPERTY taken)
    if(file IN_LIST taken)
      continue()
    endif()
    set_property(GLOBAL APPEND PROPERTY taken ${file})
    file(READ ${file} text)
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(GET file FILENAME name)
    string(PREPEND text "\n/* ---- ${name} ---- */\n")
    while(text MATCHES "\n#include \"([^\"]+)\"")
      set(line "${CMAKE_MATCH_0}")
      unset(path)
      find_file(path ${CMAKE_MATCH_1} PATHS ${folder} ${verifier}/include ${root}
                NO_DEFAULT_PATH NO_CACHE REQUIRED)
      join(included ${path})
      string(REPLACE "${line}" "${included}" text "${text}")
    endwhile()
    string(APPEND joined "${text}")
  endforeach()
  set(${output} "${joined}" PARENT_SCOPE)
endfunction()

file(GLOB headers ${verifier}/include/hbs/*.h)
file(GLOB sources ${verifier}/hash/*.c ${verifier}/src/*.c)
join(header ${headers})
join(library ${sources})
join(program ${root}app/hbsverify/main.c)

set(origin "Generated from the sources of hbsign ${VERSION}. Do not edit.")
file(WRITE ${OUT}/hbs_verify.h "/* The portable verifier. ${origin} */\n${header}")
file(WRITE ${OUT}/hbs_verify.c "/* ${origin} */\n#include \"hbs_verify.h\"\n${library}")

# With names of its own, it still builds if hbs_verify.c is compiled beside it, as by `cc *.c`.
string(REPLACE "hbs_" "hbsv_" whole "${header}${library}${program}")
file(WRITE ${OUT}/hbsverify.c "/* hbsverify KEY FILE [SIGNATURE] checks a file that hbsign signed.
 * Build it with: cc -O2 -o hbsverify hbsverify.c
 * ${origin} */
#define _FILE_OFFSET_BITS 64 /* Lets a 32-bit POSIX system open large files. */
${whole}")
