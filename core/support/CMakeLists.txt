include(library.cmake)
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)  # The library is loaded at its first use.

hbsign_library(hbsign_support
  SOURCES background.cpp bytes.cpp file.cpp http_client.cpp json.cpp message.cpp numbers.cpp
          printable.cpp secret.cpp
          sha256.cpp shared_library.cpp stream.cpp text.cpp url.cpp)
hbsign_link_into(shared ${PROJECT_SOURCE_DIR}/core)  # Everything may use all of core.
target_include_directories(hbsign_support PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/shared)
target_link_libraries(hbsign_support PUBLIC OpenSSL::Crypto Threads::Threads nlohmann_json::nlohmann_json
                                     PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(hbsign_support SYSTEM PRIVATE ${CURL_INCLUDE_DIR})
target_compile_definitions(hbsign_support PRIVATE HBSIGN_VERSION="${PROJECT_VERSION}")
set_source_files_properties(json.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
