#include "formats/armour.hpp"

#include <openssl/evp.h>

#include <algorithm>
#include <cctype>

#include "core/support/error.hpp"
#include "formats/text.hpp"

namespace hbsign::formats {
namespace {

constexpr std::string_view kBegin = "-----BEGIN ";
constexpr std::string_view kEnd = "-----END ";
constexpr std::string_view kDashes = "-----";
constexpr std::size_t kNowhere = std::string_view::npos;

Error damaged(const std::string& cause) {
  return Error{Failure::usage, cause, "copy the file again from where it came, whole and unedited"};
}

std::string without(std::string_view text, std::string_view unwanted) {
  std::string kept{text};
  std::erase_if(kept, [&](char character) { return unwanted.find(character) != kNowhere; });
  return kept;
}

// Line ends do not matter here, since CI variables often turn them into spaces or lose them.
std::vector<Block> pem_blocks(std::string_view text, const std::string& subject) {
  constexpr std::size_t kMaxLabelSize = 64;
  std::vector<Block> blocks;
  for (std::size_t at = text.find(kBegin); at != kNowhere; at = text.find(kBegin)) {
    text.remove_prefix(at + kBegin.size());
    const std::size_t label_size = text.substr(0, kMaxLabelSize).find(kDashes);
    if (label_size == kNowhere) throw damaged(subject + " has a broken BEGIN line");
    const std::string label{text.substr(0, label_size)};
    if (label.ends_with("PRIVATE KEY")) {
      throw Error{Failure::usage, subject + " holds a private key",
                  "give a file with the public part alone"};
    }
    text.remove_prefix(label_size + kDashes.size());

    const auto fault = [&](const char* before, const char* after) {
      return damaged(std::string{subject}.append(before).append(label).append(after));
    };
    const std::size_t end = text.find(std::string{kEnd}.append(label).append(kDashes));
    if (end == kNowhere) throw fault(" is cut short: it has no END ", " line");
    const std::string_view body = text.substr(0, end);
    // These would pass for digits of base64url, while other tools read the block that they mark.
    if (body.find(kDashes) != kNowhere) throw fault(" has another marker inside its ", " block");
    std::optional<Bytes> bytes = from_base64(body);
    if (!bytes) throw fault(" has a ", " block that is not valid base64");
    blocks.push_back({label, std::move(*bytes)});
    text.remove_prefix(end);
  }
  return blocks;
}

// As `xxd -p`, `xxd -i` and `openssl x509 -text` print it.
std::optional<std::string> hex_digits_of(std::string_view text) {
  std::string digits;
  for (const char character : without(text, " \n:,")) {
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

// Keys and containers start with small numbers, so their base64 never passes for hexadecimal.
Bytes from_hex_or_base64(std::string_view text, const std::string& subject) {
  const std::string bare = without(text, "\"'");
  if (const std::optional<std::string> digits = hex_digits_of(bare)) {
    if (digits->empty()) throw damaged(subject + " is empty");
    if (std::optional<Bytes> bytes = from_hex(*digits)) return std::move(*bytes);
    throw damaged(subject + " has an odd number of hexadecimal digits");
  }
  if (std::optional<Bytes> bytes = from_base64(bare)) return std::move(*bytes);
  if (text.find(kEnd) != kNowhere) throw damaged(subject + " has an END line but no BEGIN line");
  throw damaged(subject + " is text, but neither PEM, hexadecimal nor base64");
}

}  // namespace

bool contains_pem(ByteView file) { return text_of(file).find(kBegin) != kNowhere; }

std::vector<Block> unarmour(ByteView file, const std::string& subject) {
  const std::optional<std::string> text = as_text(file);
  if (!text && has_utf16_mark(file)) {
    throw Error{Failure::usage, subject + " is binary data that was rewritten as UTF-16 text",
                "PowerShell's > does that; save it again with -o FILE, or as PEM"};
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
  if (text->find(kBegin) != kNowhere) return pem_blocks(*text, subject);

  Bytes bytes = from_hex_or_base64(*text, subject);
  // A whole PEM file is often wrapped in base64 to fit one line of a CI variable.
  const std::optional<std::string> inner = as_text(bytes);
  if (inner && inner->find(kBegin) != kNowhere) return pem_blocks(*inner, subject);
  return {{"", std::move(bytes)}};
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
  constexpr std::size_t kBytesPerLine = 48;
  std::string text = std::string{kBegin}.append(label).append(kDashes) + '\n';
  for (std::size_t at = 0; at < der.size(); at += kBytesPerLine) {
    std::uint8_t line[kBytesPerLine / 3 * 4 + 1];
    const int size = EVP_EncodeBlock(line, der.data() + at,
                                     static_cast<int>(std::min(kBytesPerLine, der.size() - at)));
    text.append(text_of({line, static_cast<std::size_t>(size)})) += '\n';
  }
  return text.append(kEnd).append(label).append(kDashes) + '\n';
}

std::optional<Bytes> from_base64(std::string_view text) {
  std::string digits = without(text, " \n");
  std::ranges::replace(digits, '-', '+');
  std::ranges::replace(digits, '_', '/');
  digits.resize(digits.find_last_not_of('=') + 1);
  const auto is_digit = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '+' || c == '/';
  };
  if (digits.size() % 4 == 1 || !std::ranges::all_of(digits, is_digit)) return std::nullopt;

  const std::size_t size = digits.size() * 3 / 4;
  digits.append((4 - digits.size() % 4) % 4, '=');
  Bytes bytes(digits.size() / 4 * 3);
  if (EVP_DecodeBlock(bytes.data(), bytes_of(digits).data(), static_cast<int>(digits.size())) < 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace hbsign::formats
