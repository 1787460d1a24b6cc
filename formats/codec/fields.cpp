#include "formats/codec/fields.hpp"

#include <openssl/evp.h>

#include <algorithm>
#include <set>

#include "formats/codec/asn1.hpp"

namespace hbsign::formats {

Bytes little_endian(std::uint64_t value, std::size_t width) {
  const Bytes bytes = big_endian(value, width);
  return {bytes.rbegin(), bytes.rend()};
}

std::uint64_t read_little_endian(ByteView bytes) {
  return read_big_endian(Bytes{bytes.rbegin(), bytes.rend()});
}

Bytes tlv(std::uint64_t type, ByteView value) {
  return concat({little_endian(type, 2), little_endian(value.size(), 2), value});
}

std::vector<std::pair<std::uint16_t, Bytes>> custom_entries(const std::vector<std::string>& texts,
                                                            bool (*is_free)(std::uint16_t tag),
                                                            const std::string& tags) {
  std::vector<std::pair<std::uint16_t, Bytes>> entries;
  std::set<std::uint16_t> seen;  // A loader sees only the first entry of a tag.
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    const auto tag =
        static_cast<std::uint16_t>(whole_number(text.substr(0, equals), UINT16_MAX).value_or(0));
    const Bytes value =
        from_hex(equals == std::string::npos ? "" : text.substr(equals + 1)).value_or(Bytes{});
    if (!is_free(tag) || value.empty() || value.size() > UINT16_MAX || !seen.insert(tag).second) {
      throw Error{Failure::usage, in_quotes(text) + " is not an entry that this image can hold",
                  "write TAG=HEX, with each tag once and " + tags};
    }
    entries.emplace_back(tag, value);
  }
  return entries;
}

std::string tag_text(std::uint16_t tag) { return "0x" + to_hex(big_endian(tag, 2)); }

Bytes read_part(const Source& file, std::uint64_t offset, std::size_t size) {
  Bytes bytes(size);
  if (!bytes.empty()) file.read(offset, bytes);
  return bytes;
}

Stream part_of(Stream whole, std::uint64_t first, std::uint64_t end) {
  if (first == 0 && end == UINT64_MAX) return whole;
  return [whole = std::move(whole), first, end](const Sink& sink) {
    std::uint64_t at = 0;
    whole([&](ByteView piece) {
      const std::uint64_t from = std::clamp(first, at, at + piece.size()) - at;
      const std::uint64_t to = std::clamp(end, at, at + piece.size()) - at;
      at += piece.size();
      if (from < to) sink(piece.subspan(from, to - from));
    });
  };
}

Bytes digest_of(const std::string& hash, const Stream& content) {
  const auto algorithm = asn1::own(EVP_MD_fetch(nullptr, hash.c_str(), nullptr), EVP_MD_free);
  const auto context = asn1::own(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  asn1::must(EVP_DigestInit_ex(context.get(), algorithm.get(), nullptr) == 1);
  content([&](ByteView piece) {
    asn1::must(EVP_DigestUpdate(context.get(), piece.data(), piece.size()) == 1);
  });
  const bool is_shake = hash == "shake256";
  Bytes digest(is_shake ? 64 : static_cast<std::size_t>(EVP_MD_get_size(algorithm.get())));
  asn1::must((is_shake ? EVP_DigestFinalXOF(context.get(), digest.data(), digest.size())
                       : EVP_DigestFinal_ex(context.get(), digest.data(), nullptr)) == 1);
  return digest;
}

}  // namespace hbsign::formats
