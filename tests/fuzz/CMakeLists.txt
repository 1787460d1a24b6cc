# Built by the preset "fuzz", and run by test_fuzzers.py.
if(NOT HBSIGN_FUZZ)
  return()
endif()

# Nothing steers a fuzzer through a hash function, and tracing one slows it down many times.
file(GLOB hashes ${PROJECT_SOURCE_DIR}/core/verify/hash/*.c)
set_source_files_properties(${hashes} TARGET_DIRECTORY hbs_verify PROPERTIES
                            COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)

# The parsers outside formats/, without the kernels and databases that their libraries bring along
# and that would take minutes to instrument. What only their other functions call stays unresolved;
# a target that reached it would crash, not pass.
foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
  get_target_property(libraries hbsign_formats ${property})
  list(FILTER libraries EXCLUDE REGEX hbsign_sign)
  set_target_properties(hbsign_formats PROPERTIES ${property} "${libraries}")
endforeach()
set(parsers core/kernels/blocks.cpp core/kernels/contracts.cpp core/kernels/midstate.cpp core/kernels/side_by_side.cpp
            state/protocol/search_files.cpp core/sign/engine.cpp core/sign/hashes.cpp core/sign/parameters.cpp
            core/sign/search_job.cpp core/sign/set_names.cpp core/sign/tuning_model.cpp core/sign/verification.cpp
            state/secret/bundle.cpp state/store/sql/encoding.cpp state/store/key_record.cpp state/secret/legacy_key.cpp
            state/secret/seal.cpp state/secret/cipher.cpp state/store/store_id.cpp state/store/sql/database.cpp state/witness/head.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/)

add_executable(fuzz main.cpp containers.cpp device.cpp inputs.cpp loaders.cpp signer_files.cpp ${parsers})
target_link_libraries(fuzz PRIVATE hbsign_formats hbs_variants nlohmann_json::nlohmann_json)
target_compile_definitions(fuzz PRIVATE SAMPLES="${PROJECT_SOURCE_DIR}/tests/cli/formats/samples/")
target_link_options(fuzz PRIVATE -fsanitize=fuzzer -no-pie -Wl,--unresolved-symbols=ignore-in-object-files)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
