# Only the headers of cjose and libssl: those libraries are loaded at their first use.
find_path(CJOSE_INCLUDE_DIR cjose/jws.h REQUIRED)
find_path(BEAST_INCLUDE_DIR boost/beast/http/parser.hpp REQUIRED)

# A part of hbsign_app that compiles beside the rest.
add_library(hbsign_server OBJECT
  answers.cpp
  approvals.cpp
  granted_call.cpp
  issuing.cpp
  keyring.cpp
  metrics.cpp
  notifier.cpp
  policy.cpp
  policy_checks.cpp
  received_call.cpp
  routes.cpp
  signing.cpp
  spool.cpp
  unlocking.cpp
  http/exchange.cpp
  http/media_types.cpp
  http/server.cpp
  http/timed_socket.cpp
  identity/caller.cpp
  identity/issuer.cpp
  identity/jws.cpp
)
set_target_properties(hbsign_server PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(http/exchange.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(hbsign_server PRIVATE $<TARGET_PROPERTY:hbsign_app,INCLUDE_DIRECTORIES>)
target_include_directories(hbsign_server SYSTEM PRIVATE
                           ${CJOSE_INCLUDE_DIR} ${BEAST_INCLUDE_DIR})
target_link_libraries(hbsign_server PRIVATE hbsign_state OpenSSL::Crypto spdlog::spdlog)
target_sources(hbsign_app PRIVATE $<TARGET_OBJECTS:hbsign_server>)
