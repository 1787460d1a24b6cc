find_package(CLI11 2.1 REQUIRED)
find_package(spdlog 1.9 REQUIRED)

# Everything but main(), so that the manual's generator reads the same command descriptions.
add_library(hbsign_app STATIC
  checking.cpp
  command.cpp
  command_line.cpp
  input.cpp
  interrupt.cpp
  output.cpp
  passphrase.cpp
  printable.cpp
  report.cpp
  resources.cpp
  search_files.cpp
  sign_call.cpp
  sign_target.cpp
  store_access.cpp
  stored_key.cpp
  terminal.cpp
  tuning.cpp
  commands/audit.cpp
  commands/cert.cpp
  commands/commands.cpp
  commands/estimate.cpp
  commands/init.cpp
  commands/inspect.cpp
  commands/key_advance.cpp
  commands/key_import.cpp
  commands/key_passwd.cpp
  commands/key_recover.cpp
  commands/key_retire.cpp
  commands/key_split.cpp
  commands/keygen.cpp
  commands/log.cpp
  commands/params.cpp
  commands/pubkey.cpp
  commands/search.cpp
  commands/sign.cpp
  commands/status.cpp
  commands/verify.cpp
)
target_link_libraries(hbsign_app
  PUBLIC
    hbsign_support
    hbsign_kernels
    hbsign_formats
    hbsign_sign
    hbsign_state
  PRIVATE CLI11::CLI11 spdlog::spdlog nlohmann_json::nlohmann_json)
# None does any work worth optimising, and their templates are slow to compile.
set_source_files_properties(command_line.cpp report.cpp search_files.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(hbsign main.cpp)
target_link_libraries(hbsign PRIVATE hbsign_app)
target_compile_definitions(hbsign PRIVATE HBSIGN_VERSION="${PROJECT_VERSION}")
set_target_properties(hbsign PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
