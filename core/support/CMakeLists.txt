add_library(hbsign_support STATIC bytes.cpp file.cpp message.cpp secret.cpp sha256.cpp stream.cpp
                                  url.cpp)
target_include_directories(hbsign_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(hbsign_support PUBLIC OpenSSL::Crypto)
