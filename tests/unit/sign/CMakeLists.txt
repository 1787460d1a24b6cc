hbsign_unit_tests(
  sign THIRD_PARTY
  SOURCES background_test.cpp keygen_test.cpp levels_test.cpp parameters_test.cpp release_test.cpp search_test.cpp
          signed_message_test.cpp trust_test.cpp
          tuning_test.cpp variants_test.cpp
  LIBRARIES hbsign_sign nlohmann_json::nlohmann_json)
