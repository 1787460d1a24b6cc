#include "formats/codec/armour.hpp"

#include <openssl/pem.h>

#include <algorithm>

#include "formats/codec/asn1.hpp"
#include "formats/codec/text.hpp"

namespace hbsign::formats {
namespace {

constexpr std::string_view pem_begin = "-----BEGIN ";
constexpr std::string_view dashes = "-----";
constexpr std::size_t nowhere = std::string_view::npos;

Error damaged(const std::string& cause) {
  return Error{Failure::usage, cause, "copy the file again from where it came, whole and unedited"};
}

// What libcrypto reads from the one block that `pem` is.
std::optional<Bytes> read_pem(std::string_view pem, const std::string& label) {
  const auto in =
      asn1::own(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all);
  unsigned char* data = nullptr;
  long size = 0;
  if (PEM_bytes_read_bio(&data, &size, nullptr, label.c_str(), in.get(), nullptr, nullptr) != 1)
    return std::nullopt;
  Bytes bytes{data, data + size};
  OPENSSL_free(data);
  return bytes;
}

// libcrypto would pass over a block that it cannot read, and another tool might take that one.
Block block_at(std::string_view text, std::size_t at, const std::string& subject) {
  const std::string_view line = text.substr(at, text.find('\n', at) - at).substr(pem_begin.size());
  const std::string label{line.substr(0, line.find(dashes))};
  if (label.ends_with("PRIVATE KEY")) {
    throw Error{Failure::usage, subject + " holds a private key",
                "give a file with the public part alone"};
  }
  const std::string_view before = text.substr(0, at);  // Joined files keep their byte-order marks.
  if (!(at == 0 || before.ends_with('\n') || before.ends_with("\n\ufeff")) ||
      line.substr(label.size()) != dashes) {
    throw damaged(subject + " has a BEGIN line that does not stand alone, as when it is " +
                  "commented out or the line ends were lost");
  }
  const std::size_t end = text.find("\n-----END " + label + "-----\n", at);
  if (end == nowhere) throw damaged(subject + " is cut short: it has no END " + label + " line");
  if (text.find(pem_begin, at + 1) < end)
    throw damaged(subject + " has another marker inside its " + label + " block");
  std::optional<Bytes> bytes = read_pem(text.substr(at, text.find('\n', end + 1) - at), label);
  if (!bytes) throw damaged(subject + " has a " + label + " block that is not valid base64");
  return {label, std::move(*bytes)};
}

// Keys and containers start with small numbers, so their base64 never passes for hexadecimal.
Bytes from_hex_or_base64(std::string text, const std::string& subject) {
  if (text.find("-----END ") != nowhere)
    throw damaged(subject + " has an END line but no BEGIN line");
  std::erase_if(text, [](char character) { return character == ' ' || character == '\n'; });
  if (text.empty()) throw damaged(subject + " is empty");

  std::string digits;  // As `xxd -p`, `xxd -i` and `openssl x509 -text` print them.
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.compare(at, 2, "0x") == 0) at += 2;
    if (text[at] != ':' && text[at] != ',') digits += text[at];
  }
  if (std::optional<Bytes> bytes = from_hex(digits)) return std::move(*bytes);
  if (from_hex(digits + '0')) throw damaged(subject + " has an odd number of hexadecimal digits");

  std::ranges::replace(text, '-', '+');  // The second alphabet of RFC 4648, which has no padding.
  std::ranges::replace(text, '_', '/');
  text.append((4 - text.size() % 4) % 4, '=');
  const auto bytes = read_pem("-----BEGIN X-----\n" + text + "\n-----END X-----", "X");
  if (!bytes) throw damaged(subject + " is text, but neither PEM, hexadecimal nor base64");
  if (!text_of(*bytes).starts_with(pem_begin)) return *bytes;
  throw Error{Failure::usage, subject + " is a PEM file wrapped in base64",
              "unwrap it with base64 -d"};
}

std::vector<Block> blocks_in(ByteView file, const std::string& subject) try {
  const std::optional<std::string> text = as_text(file);
  // Other tools would take a PEM block in ASCII, and we the binary data or UTF-16 around it.
  if (contains_pem(file) && (!text || std::ranges::count(file, 0) != 0))
    throw damaged(subject + " mixes a PEM block with binary data or control characters");
  if (!text) {
    if (const std::optional<Error> fault = misspelling(file, subject)) throw Error{*fault};
    return {{"", to_bytes(file)}};
  }
  std::vector<Block> blocks;
  for (std::size_t at = text->find(pem_begin); at != nowhere; at = text->find(pem_begin, at + 1))
    blocks.push_back(block_at(*text, at, subject));
  if (blocks.empty()) blocks.push_back({"", from_hex_or_base64(*text, subject)});
  return blocks;
} catch (const Error& error) {
  throw misspelling(file, subject).value_or(error);
}

}  // namespace

bool is_text(ByteView file) { return as_text(file).has_value(); }

bool contains_pem(ByteView file) { return text_of(file).find(pem_begin) != nowhere; }

std::vector<Block> unarmour(ByteView file, const std::string& subject) {
  std::vector<Block> blocks = blocks_in(file, subject);
  if (std::ranges::none_of(blocks, contains_pem, &Block::bytes)) return blocks;
  throw Error{Failure::usage, subject + " has a PEM block inside",
              "do not use it: other tools would show that block in its place"};
}

Bytes unarmour_signed(Bytes file, const std::string& subject) {
  // The tag of a SEQUENCE with a long or indefinite length starts no text.
  if (file.size() >= 2 && file[0] == 0x30 && file[1] >= 0x80) return file;
  std::vector<Block> blocks;
  try {
    blocks = blocks_in(file, subject);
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
