// A signature does not say which format it was made for. So a raw signature on the bytes that
// another format signs can be put into that format's container, where it verifies.
#include <algorithm>

#include "formats/codec/asn1.hpp"
#include "formats/image/image.hpp"
#include "formats/raw/raw.hpp"
#include "formats/wolfboot/wolfboot.hpp"

namespace hbsign::formats {
namespace {

struct BerElement {
  int tag = -1;  // -1 if there is no element. Only a context-specific one has a class in it.
  std::uint64_t inside = 0;
  std::uint64_t end = 0;
  bool indefinite = false;
};

// Verifiers forgive much in the encoding of what they check, so this reads any BER.
BerElement element_at(const Source& content, std::uint64_t offset) {
  constexpr std::uint64_t longest_header = 1024;
  if (offset >= content.size()) return {};
  const Bytes start = read_part(content, offset, std::min(longest_header, content.size() - offset));
  const std::optional<asn1::Header> header = asn1::read_header(start);
  if (!header) {
    // A tag may be padded without end, and could then be anything.
    const bool is_padded = std::ranges::count(start, 0x80) > std::ptrdiff_t{longest_header / 2};
    return is_padded ? BerElement{V_ASN1_SEQUENCE, offset, offset, true} : BerElement{};
  }
  const std::uint64_t inside = offset + header->size;
  return {header->tag, inside, inside + header->value_size, header->indefinite};
}

// A certificate, request or revocation list has perhaps a version and a serial number, and then two
// sequences. So has a whole signed one, but its third part is its signature. An OCSP response
// (RFC 6960, Section 4.2.1) has perhaps a version, the responder's name or key, and then a time.
bool is_x509_body(const Source& content, const BerElement& whole) {
  BerElement part = element_at(content, whole.inside);
  const auto skip = [&](int tag) {
    const bool found = part.tag == tag && !part.indefinite;
    if (found) part = element_at(content, part.end);
    return found;
  };
  skip(V_ASN1_CONTEXT_SPECIFIC);
  if (skip(V_ASN1_CONTEXT_SPECIFIC | 1) || skip(V_ASN1_CONTEXT_SPECIFIC | 2))
    return part.tag == V_ASN1_GENERALIZEDTIME;
  skip(V_ASN1_INTEGER);
  const bool has_first = skip(V_ASN1_SEQUENCE);
  const bool has_both = has_first && skip(V_ASN1_SEQUENCE);
  return has_both ? part.tag != V_ASN1_BIT_STRING : part.indefinite;
}

// The format that signs a message of `size` bytes which starts with `content`.
std::optional<Format> format_that_signs(const Source& content, std::uint64_t size) {
  const Bytes start = read_start(content, 16);
  const auto number = [&](std::size_t at, std::size_t width) {
    return read_little_endian(ByteView{start}.subspan(at, width));
  };
  if (looks_like_image(start) && start.size() == 16 &&
      number(8, 2) + number(10, 2) + number(12, 4) == size) {
    return Format::image;
  }
  // RFC 9052, Section 4.4: an array that starts with "Signature1" or "Signature".
  if (text_of(start).starts_with("\x84\x6aSignature") ||
      text_of(start).starts_with("\x85\x69Signature")) {
    return Format::cose;
  }
  const BerElement whole = element_at(content, 0);
  if (whole.end != size && !whole.indefinite) return std::nullopt;
  if (whole.tag == V_ASN1_SEQUENCE && is_x509_body(content, whole)) return Format::x509;
  if (whole.tag != V_ASN1_SET) return std::nullopt;
  const BerElement attribute = element_at(content, whole.inside);
  const bool is_attribute = attribute.tag == V_ASN1_SEQUENCE &&
                            element_at(content, attribute.inside).tag == V_ASN1_OBJECT;
  return is_attribute ? std::optional{Format::cms} : std::nullopt;
}

}  // namespace

OtherUses other_uses_of(const Source& content, const EnvelopeOptions& options) {
  OtherUses uses;
  const auto add = [&](Format format) {
    const auto check_key = [&] { check_format_fits(format, options.key, options.params); };
    if (!try_reading(check_key)) uses.formats.push_back(format);
  };
  if (options.given.prehash) {
    if (looks_like_wolfboot(read_start(content, 4))) add(Format::wolfboot);
    if (options.given.prehash == "sha256" &&
        format_that_signs(content, content.size()) == Format::image) {
      add(Format::mcuboot_lms);
      add(Format::infineon);
    }
    return uses;
  }
  // Whoever supplies the result of a search chooses the counter, so it may be any 8 bytes.
  for (const std::uint64_t size :
       {content.size(), content.size() + (options.with_counter ? counter_size : 0)}) {
    if (const std::optional<Format> format = format_that_signs(content, size)) add(*format);
    uses.may_be_digest = uses.may_be_digest || size == 32 || size == 48;
  }
  return uses;
}

}  // namespace hbsign::formats
