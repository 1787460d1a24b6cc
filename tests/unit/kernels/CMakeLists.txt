hbsign_unit_tests(kernels LIBRARIES hbsign_kernels
                  SOURCES backend_test.cpp cuda_test.cpp race_test.cpp reference.cpp search_test.cpp
                          side_by_side_test.cpp streams_test.cpp trees_test.cpp)
# Its vectors are wider than the registers, and never leave that file.
set_source_files_properties(streams_test.cpp PROPERTIES COMPILE_OPTIONS -Wno-psabi)

# The CUDA module on a stand-in runtime. Unoptimised, since it holds twenty unrolled kernels.
set(module_source ${PROJECT_SOURCE_DIR}/core/kernels/cuda/module.cu)
set_source_files_properties(${module_source} PROPERTIES LANGUAGE CXX)
add_library(fake_cuda MODULE ${module_source})
target_include_directories(fake_cuda PRIVATE fake_cuda ${PROJECT_SOURCE_DIR})
target_compile_options(fake_cuda PRIVATE -O0)
set_target_properties(fake_cuda PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(test_kernels fake_cuda)
target_compile_definitions(test_kernels PRIVATE FAKE_CUDA_MODULE="$<TARGET_FILE:fake_cuda>")
