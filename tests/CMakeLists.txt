find_package(Catch2 REQUIRED)
include_directories(${PROJECT_SOURCE_DIR})  # Tests may see private headers.

add_library(hbsign_test_support STATIC unit/support/main.cpp unit/support/vectors.cpp)
target_link_libraries(hbsign_test_support PUBLIC Catch2::Catch2 hbsign_support
                                          PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(hbsign_test_support PRIVATE -O0)

# hbsign_unit_tests(AREA [THIRD_PARTY] SOURCES files... LIBRARIES targets...) builds and registers
# test_AREA. With THIRD_PARTY, the cases tagged [third-party] are a test of their own, which CTest
# reports as skipped when those vectors are absent.
# The files compile as one unoptimised unit, since parsing Catch2 dominates their build time.
function(hbsign_unit_tests area)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "THIRD_PARTY" "" "SOURCES;LIBRARIES")
  add_executable(test_${area} ${ARG_SOURCES})
  target_link_libraries(test_${area} PRIVATE hbsign_test_support ${ARG_LIBRARIES})
  target_compile_options(test_${area} PRIVATE -O0)
  set_target_properties(test_${area} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  set(tests ${area})
  if(ARG_THIRD_PARTY)
    add_test(NAME ${area} COMMAND test_${area} "~[third-party]")
    add_test(NAME ${area}_third_party COMMAND test_${area} "[third-party]")
    list(APPEND tests ${area}_third_party)
  else()
    add_test(NAME ${area} COMMAND test_${area})
  endif()
  set_tests_properties(${tests} PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} SKIP_RETURN_CODE 77)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt
     device/kernels/CMakeLists.txt device/variants/CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
