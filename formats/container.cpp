#include "formats/container.hpp"

#include "formats/armour.hpp"
#include "formats/cms.hpp"
#include "formats/cose.hpp"
#include "formats/image.hpp"
#include "formats/scheme.hpp"
#include "formats/x509.hpp"

namespace hbsign::formats {
namespace {

Container open_raw(const Source& file, Scheme scheme, const ContentFile& content) {
  if (file.size() == 0) throw malformed("the signature file is empty");
  if (file.size() > max_signature_size) {
    throw malformed("the signature file is larger than the limit of 1 MiB");
  }
  Container container;
  Claim& claim = container.claims.emplace_back();
  claim.scheme = scheme;
  claim.signature = read_all(file);
  claim.message = [content](const Sink& sink) { open_detached(content).stream(sink); };
  container.signed_fields = {"content"};
  return container;
}

bool starts_with_cms_label(ByteView start) {
  return text_of(start).starts_with("-----BEGIN CMS-") ||
         text_of(start).starts_with("-----BEGIN PKCS7-");
}

std::optional<Format> recognise_asn1(const Source& file) {
  if (file.size() > max_certificate_size) return std::nullopt;
  const Bytes der = unarmour(read_all(file), "the file").front().bytes;
  if (looks_like_cms(der)) return Format::cms;
  if (is_x509(der)) return Format::x509;
  return std::nullopt;
}

std::vector<Claim> claims_if_readable(Format format, const Source& file, Scheme scheme,
                                      const ContentFile& content) {
  try {
    return open_container(format, file, scheme, content).claims;
  } catch (const Error& error) {
    if (error.failure() != Failure::invalid && error.failure() != Failure::usage) throw;
    return {};
  }
}

}  // namespace

std::optional<Format> recognise(const Source& file) {
  constexpr std::size_t kEnough = 32;
  const Bytes start = read_start(file, kEnough);
  if (looks_like_cose(start)) return Format::cose;
  if (looks_like_cms(start) || starts_with_cms_label(start)) return Format::cms;
  // An untagged COSE message may show no more than that it is an array of four items.
  if (text_of(start).starts_with('\x84') &&
      !claims_if_readable(Format::cose, file, Scheme::hss, nullptr).empty()) {
    return Format::cose;
  }
  try {
    return looks_like_image(start) ? image_format_of(file) : recognise_asn1(file);
  } catch (const Error& error) {
    if (error.failure() == Failure::retry) throw;
    return looks_like_image(start) ? std::optional{Format::image} : std::nullopt;
  }
}

Container open_container(Format format, const Source& file, Scheme scheme,
                         const ContentFile& content) {
  switch (format) {
    case Format::raw:
      return open_raw(file, scheme, content);
    case Format::lms:
      return open_raw(file, Scheme::lms, content);
    case Format::image:
    case Format::mcuboot_lms:
      return open_image(file);
    case Format::cms:
      return open_cms(file, content);
    case Format::cose:
      return open_cose(file, content);
    case Format::x509:
      break;
  }
  return open_x509(file);
}

bool signature_fits(const PublicKey& key, ByteView signature) {
  const hbs_key view{verifier_scheme(key.scheme), key.bytes.data(), key.bytes.size()};
  hbs_signature_info info{};
  return hbs_signature_parse(&view, signature.data(), signature.size(), nullptr, &info) ==
         HBS_READY;
}

// Every reader gets its turn, since unsigned bytes decide what a file looks like. They must not be
// able to hide from an audit a signature that `verify` would accept.
std::vector<Published> read_published(const Source& file, const PublicKey& key,
                                      const ContentFile& content) {
  std::vector<Published> found;
  for (const Format format :
       {Format::image, Format::cms, Format::cose, Format::x509, Format::raw, Format::lms}) {
    for (Claim& claim : claims_if_readable(format, file, key.scheme, content)) {
      std::optional<PublicKey> signer = convert(key, claim.scheme);
      // A research variant's signature cannot be parsed here, so it passes.
      if (signer && (!standard_params(key) || signature_fits(*signer, claim.signature))) {
        found.push_back({std::move(*signer), std::move(claim.signature), std::move(claim.message)});
      }
    }
  }
  if (!found.empty()) return found;
  // If the file is malformed, the reader that it looks meant for says how.
  open_container(recognise(file).value_or(Format::raw), file, key.scheme, content);
  throw Error{Failure::invalid, "the file holds no signature with this key's parameters",
              "check that it is a signature or container of this key"};
}

}  // namespace hbsign::formats
