# The model is read millions of times, so it is optimised, unlike the tests.
add_library(hbsign_nor_flash STATIC nor_flash.cpp)
target_link_libraries(hbsign_nor_flash PUBLIC hbs_sign hbsign_support)

hbsign_unit_tests(
  device_sign
  SOURCES chips_test.cpp damage_test.cpp host_test.cpp journal_test.cpp limits_test.cpp
          power_test.cpp
  LIBRARIES hbsign_nor_flash hbsign_sign)
