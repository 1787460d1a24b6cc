# Run by CPack on the staged files: gives the .deb the layout that Debian expects.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)

file(GLOB pages ${share}/man/man1/*.1)
if(pages)
  execute_process(COMMAND gzip -9 --no-name ${pages} COMMAND_ERROR_IS_FATAL ANY)
endif()

# Debian's zsh looks in site-functions only under /usr/local.
if(EXISTS ${share}/zsh/site-functions)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()

# Debian's OpenSSL looks for providers under the architecture's own folder.
set(lib ${CPACK_TEMPORARY_DIRECTORY}/usr/lib)
if(CPACK_HBSIGN_MULTIARCH AND EXISTS ${lib}/ossl-modules)
  file(MAKE_DIRECTORY ${lib}/${CPACK_HBSIGN_MULTIARCH})
  file(RENAME ${lib}/ossl-modules ${lib}/${CPACK_HBSIGN_MULTIARCH}/ossl-modules)
endif()
