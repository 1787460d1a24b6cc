# hbsign_library(TARGET SOURCES files... PUBLISHES headers...) makes a static library of the current
# folder. Its own sources see the whole folder, and its users only the published headers, since each
# is given a folder of links in place of the source tree. The sources compile as one unit, because
# parsing the same headers again for each small file would take most of the build's time.
function(hbsign_library target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;PUBLISHES")
  add_library(${target} STATIC ${ARG_SOURCES})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

  file(REMOVE_RECURSE ${CMAKE_CURRENT_BINARY_DIR}/public)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/public)
  hbsign_link_into(private ${CMAKE_CURRENT_SOURCE_DIR})
  foreach(header IN LISTS ARG_PUBLISHES)
    hbsign_link_into(public ${CMAKE_CURRENT_SOURCE_DIR}/${header})
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/private
                                       INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/public)
endfunction()

# Links a path of the source tree into the current binary folder, under `view` and its own name.
function(hbsign_link_into view path)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${path})
  set(link ${CMAKE_CURRENT_BINARY_DIR}/${view}/${name})
  cmake_path(GET link PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${path} ${link} SYMBOLIC)
endfunction()
