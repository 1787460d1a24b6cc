// Distinguished names as text, by RFC 4514.
#include <openssl/err.h>

#include <algorithm>
#include <vector>

#include "formats/codec/text.hpp"
#include "formats/x509/x509.hpp"

namespace hbsign::formats {
namespace {

Error refusal(std::string_view part, const std::string& why) {
  return {Failure::usage,
          "the subject cannot have the part " + in_quotes(std::string{part}) + ": " + why,
          "write it like \"CN=Boot root,O=Example\\, Inc.,C=DE\""};
}

// At each separator that no backslash escapes. The parts keep their escapes.
std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); at += text[at] == '\\' ? 2U : 1U) {
    if (text[at] != separator) continue;
    parts.push_back(text.substr(start, at - start));
    start = at + 1;
  }
  parts.push_back(text.substr(start));
  return parts;
}

// RFC 4514, Section 2.4. Spaces around the value count only if they are escaped.
std::string unescaped_value(std::string_view text) {
  std::string value;
  std::size_t significant = 0;
  for (std::size_t at = text.find_first_not_of(' '); at < text.size(); ++at) {
    const bool escape = text[at] == '\\' && at + 1 < text.size();
    const std::optional<Bytes> byte = escape ? from_hex(text.substr(at + 1, 2)) : std::nullopt;
    if (escape) at += byte ? 2U : 1U;
    value += byte ? static_cast<char>(byte->front()) : text[at];
    if (escape || text[at] != ' ') significant = value.size();
  }
  return value.substr(0, significant);
}

void add_entry(X509_NAME* name, std::string type, const std::string& value, std::string_view part) {
  if (value.empty()) throw refusal(part, "it has no value");
  if (value.find('\0') != std::string::npos) throw refusal(part, "it has a zero byte");
  if (OBJ_txt2nid(type.c_str()) == NID_undef) type = upper_case(type);
  ERR_clear_error();
  if (X509_NAME_add_entry_by_txt(name, type.c_str(), MBSTRING_UTF8, bytes_of(value).data(),
                                 static_cast<int>(value.size()), -1, 0) != 1) {
    const std::string reason = asn1::failure_reason();
    throw refusal(part, OBJ_txt2nid(type.c_str()) == NID_undef ? "its type is unknown" : reason);
  }
}

void add_part(X509_NAME* name, std::string_view part) {
  const std::size_t equals = part.find('=');
  if (equals == std::string_view::npos) throw refusal(part, "it has no \"=\"");
  const std::string_view value = part.substr(equals + 1);
  if (split(value, '+').size() > 1) {
    throw refusal(part, "a part has one value here, and a plus sign is written \\+");
  }
  if (trim(value).starts_with('#')) {
    throw refusal(part, "a value cannot be given as DER here, and a leading # is written \\#");
  }
  add_entry(name, std::string{trim(part.substr(0, equals))}, unescaped_value(value), part);
}

}  // namespace

Bytes parse_name(const std::string& text) {
  auto name = asn1::own(X509_NAME_new(), X509_NAME_free);
  if (text.starts_with('/')) {
    for (const auto part : split(std::string_view{text}.substr(1), '/')) add_part(name.get(), part);
  } else if (text.find('=') == std::string::npos) {
    add_entry(name.get(), "CN", std::string{trim(text)}, text);
  } else {
    std::vector<std::string_view> parts = split(text, ',');
    std::ranges::reverse(parts);  // RFC 4514 starts with what is encoded last.
    for (const auto part : parts) add_part(name.get(), part);
  }
  return asn1::encode(name.get(), i2d_X509_NAME);
}

std::string name_text(const X509_NAME* name) {
  return asn1::printed([&](BIO* out) {
    if (X509_NAME_print_ex(out, name, 0, XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB) < 0) {
      throw malformed("a name in the certificate or request is malformed");
    }
  });
}

}  // namespace hbsign::formats
