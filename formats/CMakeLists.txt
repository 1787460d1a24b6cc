find_package(PkgConfig REQUIRED)
pkg_check_modules(libcbor REQUIRED IMPORTED_TARGET libcbor>=0.8)

add_library(hbsign_formats STATIC
  armour.cpp asn1.cpp cbor.cpp certificate.cpp claim.cpp
  cms_reader.cpp cms_writer.cpp container.cpp cose.cpp envelope.cpp extensions.cpp
  firmware.cpp image_reader.cpp image_writer.cpp intel_hex.cpp key_reader.cpp
  key_writer.cpp name.cpp scheme.cpp text.cpp x509.cpp)
hbsign_link_into(public ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(hbsign_formats PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/public)
target_link_libraries(hbsign_formats PUBLIC hbsign_support hbs_verify PRIVATE PkgConfig::libcbor)
