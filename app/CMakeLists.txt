find_package(CLI11 2.1 REQUIRED)
find_package(spdlog 1.9 REQUIRED)

# Everything but main(), so that the manual's generator reads the same command descriptions.
hbsign_library(hbsign_app
  PUBLISHES cli packaging wire
  SOURCES
    cli/changes.cpp
    cli/checking.cpp
    cli/command.cpp
    cli/command_line.cpp
    cli/exported_log.cpp
    cli/log_options.cpp
    cli/input.cpp
    cli/interrupt.cpp
    cli/output.cpp
    cli/output_batch.cpp
    cli/output_files.cpp
    cli/passphrase.cpp
    cli/project_file.cpp
    cli/report.cpp
    cli/resources.cpp
    cli/sign_outputs.cpp
    cli/sign_request.cpp
    cli/signers.cpp
    cli/store_access.cpp
    cli/temporary.cpp
    cli/terminal.cpp
    client/remote.cpp
    client/remote_signer.cpp
    commands/approvals.cpp
    commands/audit.cpp
    commands/cert.cpp
    commands/cert_crl.cpp
    commands/cert_issue.cpp
    commands/cert_signing.cpp
    commands/commands.cpp
    commands/estimate.cpp
    commands/init.cpp
    commands/inspect.cpp
    commands/key_advance.cpp
    commands/key_import.cpp
    commands/key_pin.cpp
    commands/key_recover.cpp
    commands/key_witness.cpp
    commands/key_retire.cpp
    commands/key_seal.cpp
    commands/key_split.cpp
    commands/keygen.cpp
    commands/log.cpp
    commands/params.cpp
    commands/pubkey.cpp
    commands/search.cpp
    commands/serve.cpp
    commands/sign.cpp
    commands/status.cpp
    commands/unlock.cpp
    commands/verify.cpp
    wire/certificate_form.cpp
    wire/earlier_tries.cpp
    wire/evidence_text.cpp
    wire/fields.cpp
    wire/request_json.cpp
    wire/wire.cpp
)
target_link_libraries(hbsign_app
  PUBLIC
    hbsign_support
    hbsign_kernels
    hbsign_formats
    hbsign_sign
    hbsign_state
    spdlog::spdlog
  PRIVATE CLI11::CLI11)
# It does no work worth optimising, and CLI11's templates are slow to compile.
set_source_files_properties(cli/command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
add_subdirectory(server)

# Of each template's copies the linker keeps the first, so the optimised ones come before the app's.
add_executable(hbsign main.cpp $<TARGET_OBJECTS:hbsign_support> $<TARGET_OBJECTS:hbsign_state>
                      $<TARGET_OBJECTS:hbsign_formats> $<TARGET_OBJECTS:hbsign_sign>)
target_link_libraries(hbsign PRIVATE hbsign_app)
target_compile_definitions(hbsign PRIVATE HBSIGN_VERSION="${PROJECT_VERSION}")
set_target_properties(hbsign PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
