include(library.cmake)

hbsign_library(hbsign_support
  SOURCES bytes.cpp file.cpp message.cpp secret.cpp sha256.cpp stream.cpp text.cpp url.cpp)
hbsign_link_into(shared ${PROJECT_SOURCE_DIR}/core)  # Everything may use all of core.
target_include_directories(hbsign_support PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/shared)
target_link_libraries(hbsign_support PUBLIC OpenSSL::Crypto)
