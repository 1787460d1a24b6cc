hbsign_unit_tests(kernels SOURCES backend_test.cpp reference.cpp search_test.cpp trees_test.cpp
                  LIBRARIES hbsign_kernels)
