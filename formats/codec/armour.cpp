#include "formats/codec/armour.hpp"

#include <openssl/pem.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "formats/codec/asn1.hpp"
#include "formats/codec/text.hpp"

namespace hbsign::formats {
namespace {

constexpr const char* pem_begin = "-----BEGIN ";
constexpr const char* pem_end = "-----END ";
constexpr const char* dashes = "-----";
constexpr std::size_t nowhere = std::string_view::npos;

Error damaged(const std::string& cause) {
  return Error{Failure::usage, cause, "copy the file again from where it came, whole and unedited"};
}

std::string without(std::string_view text, std::string_view unwanted) {
  std::string kept{text};
  std::erase_if(kept, [&](char character) { return unwanted.find(character) != nowhere; });
  return kept;
}

// libcrypto reads only the strict form, so this first undoes what CI variables and URLs do to one:
// lost line ends, lost padding, and the second alphabet of RFC 4648.
std::optional<Bytes> read_pem(const std::string& label, std::string_view body) {
  std::string digits = without(body, " \n");
  std::ranges::replace(digits, '-', '+');
  std::ranges::replace(digits, '_', '/');
  digits.resize(digits.find_last_not_of('=') + 1);
  digits.append((4 - digits.size() % 4) % 4, '=');
  const std::string strict =
      pem_begin + label + "-----\n" + digits + '\n' + pem_end + label + dashes;

  const auto in =
      asn1::own(BIO_new_mem_buf(strict.data(), static_cast<int>(strict.size())), BIO_free_all);
  unsigned char* data = nullptr;
  long size = 0;
  if (PEM_bytes_read_bio(&data, &size, nullptr, label.c_str(), in.get(), nullptr, nullptr) != 1) {
    return std::nullopt;
  }
  Bytes bytes{data, data + size};
  OPENSSL_free(data);
  return bytes;
}

// Line ends do not matter here, since CI variables often turn them into spaces or lose them.
std::vector<Block> pem_blocks(std::string_view text, const std::string& subject) {
  constexpr std::size_t max_label_size = 64;
  std::vector<Block> blocks;
  for (std::size_t at = text.find(pem_begin); at != nowhere; at = text.find(pem_begin)) {
    const std::string_view passed = text.substr(0, at);
    if (trim(passed.substr(passed.rfind('\n') + 1)).starts_with('#')) {
      throw Error{Failure::usage, subject + " has a BEGIN line that is commented out",
                  "remove that whole block, or the #"};
    }
    text.remove_prefix(at + std::strlen(pem_begin));
    const std::size_t label_size = text.substr(0, max_label_size).find(dashes);
    if (label_size == nowhere) throw damaged(subject + " has a broken BEGIN line");
    const std::string label{text.substr(0, label_size)};
    if (label.ends_with("PRIVATE KEY")) {
      throw Error{Failure::usage, subject + " holds a private key",
                  "give a file with the public part alone"};
    }
    text.remove_prefix(label_size + std::strlen(dashes));

    const auto fault = [&](const char* before, const char* after) {
      return damaged(std::string{subject}.append(before).append(label).append(after));
    };
    const std::size_t end = text.find(pem_end + label + dashes);
    if (end == nowhere) throw fault(" is cut short: it has no END ", " line");
    const std::string_view body = text.substr(0, end);
    // These would pass for digits of base64url, while other tools read the block that they mark.
    if (body.find(dashes) != nowhere) throw fault(" has another marker inside its ", " block");
    std::optional<Bytes> bytes = read_pem(label, body);
    if (!bytes) throw fault(" has a ", " block that is not valid base64");
    blocks.push_back({label, std::move(*bytes)});
    text.remove_prefix(end);
  }
  return blocks;
}

// As `xxd -p`, `xxd -i` and `openssl x509 -text` print it.
std::optional<std::string> hex_digits_of(std::string_view text) {
  std::string digits;
  for (const char character : without(text, " \n:,\"'")) {
    if ((character == 'x' || character == 'X') && digits.size() % 2 == 1 && digits.back() == '0') {
      digits.pop_back();
    } else if (std::isxdigit(static_cast<unsigned char>(character)) != 0) {
      digits += character;
    } else {
      return std::nullopt;
    }
  }
  return digits;
}

Error not_spelled(std::string_view text, const std::string& subject) {
  if (hex_digits_of(text)) return damaged(subject + " has an odd number of hexadecimal digits");
  if (text.find(pem_end) != nowhere) return damaged(subject + " has an END line but no BEGIN line");
  return damaged(subject + " is text, but neither PEM, hexadecimal nor base64");
}

}  // namespace

// Keys and containers start with small numbers, so their base64 never passes for hexadecimal.
std::optional<Bytes> from_hex_or_base64(std::string_view text) {
  const std::optional<std::string> digits = hex_digits_of(text);
  return digits ? from_hex(*digits) : read_pem("DATA", without(text, "\"'"));
}

bool is_text(ByteView file) { return as_text(file).has_value(); }

bool contains_pem(ByteView file) { return text_of(file).find(pem_begin) != nowhere; }

std::vector<Block> unarmour(ByteView file, const std::string& subject) {
  const std::optional<std::string> text = as_text(file);
  if (!text && is_utf16(file) && file[0] >= 0xfe) {
    throw Error{Failure::usage, subject + " is binary data that was rewritten as UTF-16 text",
                "PowerShell's > does that; let the program write the file itself, or use PEM"};
  }
  // Other tools would take the PEM block, and we the binary data around it.
  if (!text && contains_pem(file)) {
    throw damaged(subject + " mixes a PEM block with binary data or control characters");
  }
  if (!text) return {{"", to_bytes(file)}};
  // Text with a zero byte is UTF-16. We would pass over such a block, and other tools take it.
  if (contains_pem(file) && std::ranges::count(file, 0) != 0) {
    throw damaged(subject + " mixes UTF-16 text with a PEM block in ASCII");
  }
  if (text->find(pem_begin) != nowhere) return pem_blocks(*text, subject);

  std::optional<Bytes> bytes = from_hex_or_base64(*text);
  if (!bytes) throw not_spelled(*text, subject);
  if (bytes->empty()) throw damaged(subject + " is empty");
  // A whole PEM file is often wrapped in base64 to fit one line of a CI variable.
  const std::optional<std::string> inner = as_text(*bytes);
  if (inner && inner->find(pem_begin) != nowhere) return pem_blocks(*inner, subject);
  return {{"", std::move(*bytes)}};
}

Bytes unarmour_signed(Bytes file, const std::string& subject) {
  // The tag of a SEQUENCE with a long or indefinite length starts no text.
  if (file.size() >= 2 && file[0] == 0x30 && file[1] >= 0x80) return file;
  std::vector<Block> blocks;
  try {
    blocks = unarmour(file, subject);
  } catch (const Error& error) {
    throw Error{Failure::invalid, error.what(), error.hint()};
  }
  if (blocks.size() > 1) {
    throw Error{Failure::usage, subject + " holds " + std::to_string(blocks.size()) + " PEM blocks",
                "put each in a file of its own"};
  }
  return std::move(blocks.front().bytes);
}

std::string armour(const std::string& label, ByteView der) {
  return asn1::printed([&](BIO* out) {
    asn1::must(PEM_write_bio(out, label.c_str(), "", der.data(), static_cast<long>(der.size())) >
               0);
  });
}

}  // namespace hbsign::formats
