hbsign_unit_tests(verify THIRD_PARTY
  SOURCES backend_test.cpp hash_test.cpp image_test.cpp inspect_test.cpp key_set_test.cpp
          lms_model.cpp malformed_test.cpp params_test.cpp signed_message.cpp
          streaming_test.cpp vectors_test.cpp
  LIBRARIES hbs_verify nlohmann_json::nlohmann_json)
