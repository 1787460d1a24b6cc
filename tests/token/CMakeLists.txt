# The tests' PKCS #11 token: the signer for devices behind the standard's calls. It is never installed.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
hbs_add_verifier(hbs_verify_for_token)
hbs_add_signer(hbs_sign_for_token hbs_verify_for_token)

add_library(test-token MODULE calls.cpp folder.cpp keys.cpp)
target_include_directories(test-token SYSTEM PRIVATE ${P11_KIT_INCLUDE_DIR})
target_link_libraries(test-token PRIVATE hbs_sign_for_token)
target_compile_options(test-token PRIVATE -O0)
set_target_properties(test-token PROPERTIES PREFIX "" UNITY_BUILD ON
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
