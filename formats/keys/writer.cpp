#include <algorithm>
#include <cctype>

#include "core/support/sha256.hpp"
#include "formats/codec/armour.hpp"
#include "formats/codec/asn1.hpp"
#include "formats/codec/text.hpp"
#include "formats/format.hpp"
#include "formats/keys/public_key.hpp"
#include "hbs/key_set.h"

namespace hbsign::formats {
namespace {

std::string c_identifier(std::string_view name) {
  std::string identifier;
  for (const char character : name) {
    identifier += std::isalnum(static_cast<unsigned char>(character)) != 0 ? character : '_';
  }
  const bool starts_well = std::isalpha(static_cast<unsigned char>(identifier[0])) != 0;
  return starts_well ? identifier : "key_" + identifier;
}

void check_key_table(const std::vector<PublicKey>& keys) {
  if (keys.size() > HBS_MAX_KEYS)
    throw Error{Failure::usage, "a table holds at most 32 keys", "name fewer"};
  for (const PublicKey& key : keys) {
    if (std::ranges::count(keys, key) == 1) continue;
    throw Error{Failure::usage,
                "one key is named twice, and would sign on after it was revoked once",
                "name each key once; the ranges of a key share its public half"};
  }
}

}  // namespace

Bytes to_der(const PublicKey& key) {
  const PublicKey named = with_hss_prefix(key);
  return asn1::sequence({asn1::algorithm_identifier(named.scheme), asn1::bit_string(named.bytes)});
}

std::string to_pem(const PublicKey& key) { return armour("PUBLIC KEY", to_der(key)); }

std::string to_mcuboot_pem(const PublicKey& key) {
  check_format_fits(Format::mcuboot_lms, key);
  return armour(mcuboot_key_label, key_for(Format::mcuboot_lms, key).bytes);
}

std::string to_c_header(const std::vector<PublicKey>& keys, std::string_view symbol,
                        std::optional<std::size_t> signature_size) {
  constexpr std::size_t bytes_per_line = 12;
  check_key_table(keys);
  const bool is_table = keys.size() > 1;
  const std::string prefix = upper_case(c_identifier(symbol));
  const std::string macro = prefix + (is_table ? "_KEYS" : "_KEY");

  std::string body;
  std::string initialisers;
  for (std::size_t at = 0; at < keys.size(); ++at) {
    const auto& [scheme, bytes] = keys[at];
    const std::string array =
        c_identifier(symbol) + "_public_key" + (is_table ? "_" + std::to_string(at) : "");
    body += "/* " + title_of(scheme) + ", with the SHA-256 " + to_hex(sha256(bytes)) + ". */\n";
    body += "static const uint8_t " + array + "[" + std::to_string(bytes.size()) + "] = {";
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      body += i % bytes_per_line == 0 ? "\n    0x" : " 0x";
      body += to_hex({&bytes[i], 1}) + ",";
    }
    body += "\n};\n\n";
    std::string key = "{HBS_" + upper_case(name_of(scheme));
    key.append(", ").append(array).append(", sizeof ").append(array).append("}");
    initialisers += is_table ? "    " + key + ", \\\n" : key;
  }
  if (is_table) {
    body += "/* Initialises the array of hbs_key in an hbs_key_set of hbs/key_set.h. */\n";
    body += "#define " + macro + " { \\\n" + initialisers + "}\n";
    body += "#define " + prefix + "_KEY_COUNT " + std::to_string(keys.size()) + "\n";
  } else {
    body += "/* Initialises an hbs_key of hbs/verify.h. */\n";
    body += "#define " + macro + " " + initialisers + "\n";
  }

  // Different names can give one symbol, so the guard names the keys, and other keys are an error.
  const std::string guard =
      macro + "_" + upper_case(to_hex(sha256(bytes_of(body))).substr(0, 16)) + "_H";
  if (is_table && signature_size) {
    body += "#define " + prefix + "_SIGNATURE_SIZE " + std::to_string(*signature_size) +
            " /* The longest. */\n";
  }
  return "/* Written by hbsign. */\n#ifndef " + guard + "\n#define " + guard +
         "\n\n#include <stdint.h>\n\n#ifdef " + macro + "\n#error \"" + macro +
         " is taken: write this header again with another --symbol\"\n#endif\n\n" + body +
         "\n#endif\n";
}

}  // namespace hbsign::formats
