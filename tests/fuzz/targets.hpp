// The fuzz targets. Each may throw Error; any other exception, and any failed require(), is a bug.
#pragma once

#include <cstdlib>

#include "core/support/public_key.hpp"

namespace hbsign::fuzz {

void signature(ByteView input);
void image(ByteView input);

void cms(ByteView input);
void cose(ByteView input);
void x509(ByteView input);
void published(ByteView input);

void wolfboot(ByteView input);
void added_signature(ByteView input);
void intel_hex(ByteView input);
void s_record(ByteView input);
void elf(ByteView input);
void hex_output(ByteView input);

void public_key(ByteView input);
void option_text(ByteView input);

void search_job(ByteView input);
void search_result(ByteView input);
void bundle(ByteView input);
void legacy_key(ByteView input);
void lms_private_key(ByteView input);
void witness(ByteView input);

// A file of tests/cli/formats/samples.
Bytes sample(const char* name);
PublicKey sample_key(const char* name);

inline void require(bool property) {
  if (!property) std::abort();
}

}  // namespace hbsign::fuzz
