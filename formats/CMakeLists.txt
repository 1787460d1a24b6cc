find_package(PkgConfig REQUIRED)
pkg_check_modules(libcbor REQUIRED IMPORTED_TARGET libcbor>=0.8)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)

hbsign_library(hbsign_formats
  PUBLISHES format.hpp envelope.hpp verify.hpp codec/armour.hpp keys/public_key.hpp raw/raw.hpp x509/certificate.hpp
            x509/trust.hpp
  SOURCES
    envelope.cpp format.cpp reading.cpp verify.cpp
    cms/certified.cpp cms/reader.cpp cms/writer.cpp
    codec/armour.cpp codec/asn1.cpp codec/cbor.cpp codec/fields.cpp codec/text.cpp
    cose/cose.cpp
    firmware/elf.cpp firmware/file_types.cpp firmware/firmware.cpp firmware/firmware_files.cpp
    firmware/flashing.cpp firmware/intel_hex.cpp firmware/records.cpp firmware/s_record.cpp
    image/added_signature.cpp image/layout.cpp image/reader.cpp image/slot.cpp image/writer.cpp
    keys/reader.cpp keys/scheme.cpp keys/writer.cpp
    raw/other_uses.cpp raw/raw.cpp
    wolfboot/reader.cpp wolfboot/writer.cpp
    x509/certificate.cpp x509/extensions.cpp x509/name.cpp x509/path.cpp x509/reader.cpp
    x509/revocation.cpp x509/trust.cpp x509/writer.cpp)
target_link_libraries(hbsign_formats PUBLIC hbsign_support hbs_verify
                      PRIVATE hbs_provider hbsign_sign PkgConfig::libcbor PkgConfig::libelf)
