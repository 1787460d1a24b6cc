// Binary data spelled as text: PEM (RFC 7468), base64 or hexadecimal.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/support/bytes.hpp"

namespace hbsign::formats {

struct Block {
  std::string label;  // Such as "CERTIFICATE"; empty unless the block was PEM.
  Bytes bytes;
};

// What `file` holds: its PEM blocks, or else one block of what its hexadecimal or base64 spells, or
// else, if it is not text, itself. Never empty. Throws Error, which calls the file `subject`.
std::vector<Block> unarmour(ByteView file, const std::string& subject);

// The same for a signed object, of which there must be one. It may enclose PEM, as signed
// content may be anything. Damage here is Failure::invalid.
Bytes unarmour_signed(Bytes file, const std::string& subject);

std::string armour(const std::string& label, ByteView der);

bool is_text(ByteView file);

// Whether a BEGIN line stands anywhere in `file`, in ASCII.
bool contains_pem(ByteView file);

}  // namespace hbsign::formats
