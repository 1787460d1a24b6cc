find_package(Catch2 REQUIRED)

add_library(hbsign_test_support STATIC unit/support/main.cpp unit/support/vectors.cpp)
target_link_libraries(hbsign_test_support PUBLIC Catch2::Catch2 hbsign_support
                                          PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(hbsign_test_support PRIVATE -O0)

# hbsign_unit_tests(AREA SOURCES files... LIBRARIES targets...) builds and registers test_AREA.
# The files compile as one unoptimised unit, since parsing Catch2 dominates their build time.
function(hbsign_unit_tests area)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LIBRARIES")
  add_executable(test_${area} ${ARG_SOURCES})
  target_link_libraries(test_${area} PRIVATE hbsign_test_support ${ARG_LIBRARIES})
  target_compile_options(test_${area} PRIVATE -O0)
  set_target_properties(test_${area} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${area} COMMAND test_${area} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt
     device/kernels/CMakeLists.txt device/variants/CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
