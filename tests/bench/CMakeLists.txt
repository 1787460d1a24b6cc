add_executable(bench_hbsign host/hbsign.cpp)
target_link_libraries(bench_hbsign PRIVATE hbsign_sign)
set_target_properties(bench_hbsign PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
