#include <cctype>

#include "core/support/sha256.hpp"
#include "formats/codec/armour.hpp"
#include "formats/codec/asn1.hpp"
#include "formats/format.hpp"
#include "formats/keys/public_key.hpp"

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

std::string upper_case(std::string text) {
  for (char& character : text) {
    character = static_cast<char>(std::toupper(static_cast<unsigned char>(character)));
  }
  return text;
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

std::string to_c_header(const PublicKey& key, std::string_view symbol) {
  constexpr std::size_t bytes_per_line = 12;
  const std::string array = c_identifier(symbol) + "_public_key";
  const std::string macro = upper_case(c_identifier(symbol)) + "_KEY";
  // Different names can give one symbol, so the guard names the key, and a second key is an error.
  const std::string guard = upper_case(array + "_" + name_of(key.scheme) + "_" +
                                       to_hex(sha256(key.bytes)).substr(0, 16) + "_H");

  std::string text = "/* An " + title_of(key.scheme) + " public key, written by hbsign. */\n";
  text += "#ifndef " + guard + "\n#define " + guard + "\n\n#include <stdint.h>\n\n";
  text += "#ifdef " + macro + "\n#error \"" + macro +
          " is taken: write this header again with another --symbol\"\n#endif\n\n";
  text += "static const uint8_t " + array + "[" + std::to_string(key.bytes.size()) + "] = {";
  for (std::size_t i = 0; i < key.bytes.size(); ++i) {
    text += i % bytes_per_line == 0 ? "\n    0x" : " 0x";
    text += to_hex({&key.bytes[i], 1}) + ",";
  }
  text += "\n};\n\n/* Initialises an hbs_key of hbs/verify.h. */\n";
  text += "#define " + macro + " {HBS_" + upper_case(name_of(key.scheme)) + ", " + array +
          ", sizeof " + array + "}\n";
  return text + "\n#endif\n";
}

}  // namespace hbsign::formats
