#include "formats/verify.hpp"

#include "formats/cms/cms.hpp"
#include "formats/codec/armour.hpp"
#include "formats/cose/cose.hpp"
#include "formats/image/image.hpp"
#include "formats/wolfboot/wolfboot.hpp"
#include "formats/x509/certificate.hpp"
#include "formats/x509/x509.hpp"

namespace hbsign::formats {
namespace {

bool starts_with_cms_label(ByteView start) {
  return text_of(start).starts_with("-----BEGIN CMS-") ||
         text_of(start).starts_with("-----BEGIN PKCS7-");
}

std::optional<Format> recognise_image(const Source& file) {
  std::optional<Format> format;
  try {
    const std::shared_ptr<const Source> binary = flashed_bytes(file);
    const Bytes start = read_start(*binary, 4);
    if (looks_like_wolfboot(start)) return Format::wolfboot;
    if (!looks_like_image(start)) return std::nullopt;
    format = Format::image;
    return image_format_of(*binary);
  } catch (const Error& error) {
    if (error.failure() != Failure::invalid && error.failure() != Failure::usage) throw;
    return format;
  }
}

std::optional<Format> recognise_asn1(const Source& file) {
  if (file.size() > max_certificate_size) return std::nullopt;
  const Bytes der = unarmour(read_all(file), "the file").front().bytes;
  if (looks_like_cms(der)) return Format::cms;
  if (is_x509(der)) return Format::x509;
  return std::nullopt;
}

std::vector<FoundSignature> signatures_if_readable(Format format, const Source& file, Scheme scheme,
                                                   const ContentFile& content) {
  try {
    return open_container(format, file, scheme, content).signatures;
  } catch (const Error& error) {
    if (error.failure() != Failure::invalid && error.failure() != Failure::usage) throw;
    return {};
  }
}

// A chain, a file of several lists and a certificate with trust settings are no single container.
std::vector<FoundSignature> signatures_in_blocks(const Source& file) try {
  std::vector<FoundSignature> all;
  for (const Block& block : unarmour(read_x509_file(file), "the file")) {
    const MemorySource der{decode_certificate(block.bytes) ? bare_certificate(block.bytes)
                                                           : block.bytes};
    for (FoundSignature& found : signatures_if_readable(Format::x509, der, Scheme::hss, nullptr)) {
      all.push_back(std::move(found));
    }
  }
  return all;
} catch (const Error& error) {
  if (error.failure() != Failure::invalid && error.failure() != Failure::usage) throw;
  return {};
}

// A chain holds other keys' signatures as well, so only one that verifies is known to be this
// key's.
void add_enclosed(std::vector<Published>& published, const Source& file, const PublicKey& key) try {
  for (Bytes& der : enclosed_in_cms(file)) {
    const MemorySource enclosed{std::move(der)};
    for (auto& found : signatures_if_readable(Format::x509, enclosed, key.scheme, nullptr)) {
      const std::optional<PublicKey> signer = convert(key, found.scheme);
      if (signer && sign::verify(*signer, found.bytes, found.message).valid)
        published.push_back({*signer, std::move(found.bytes), std::move(found.message), true});
    }
  }
} catch (const Error& error) {
  if (error.failure() != Failure::invalid && error.failure() != Failure::usage) throw;
}

}  // namespace

std::optional<Format> recognise(const Source& file) {
  const Bytes start = read_start(file, 32);
  if (looks_like_cose(start)) return Format::cose;
  if (looks_like_cms(start) || starts_with_cms_label(start)) return Format::cms;
  // An untagged COSE message may show no more than that it is an array of four items.
  if (text_of(start).starts_with('\x84') &&
      !signatures_if_readable(Format::cose, file, Scheme::hss, nullptr).empty()) {
    return Format::cose;
  }
  if (const std::optional<Format> format = recognise_image(file)) return format;
  try {
    return recognise_asn1(file);
  } catch (const Error& error) {
    if (error.failure() == Failure::retry) throw;
    return std::nullopt;
  }
}

Container open_container(Format format, const Source& file, Scheme scheme,
                         const ContentFile& content) {
  const FormatRow& row = row_of(format);
  if (row.kind == FormatKind::image) return open_flashed(format, file, scheme, content);
  return row.reader(file, row.scheme.value_or(scheme), content);
}

Verified verify(Format format, const PublicKey& key, const Source& file, const Policy& policy) {
  const PublicKey signer = key_for(format, key);
  const FormatRow& row = row_of(format);
  if (row.kind == FormatKind::image) return verify_flashed(format, signer, file, policy);
  if (row.verifier != nullptr) return row.verifier(format, signer, file, policy);

  const Container container = open_container(format, file, signer.scheme, policy.content);
  check_extractable(container.attached, policy);
  Verified verified = accept_any(container, signer);
  verified.attached = container.attached;
  check_same_content(container.attached, policy);
  return verified;
}

bool signature_fits(const PublicKey& key, ByteView signature) {
  const hbs_key view = sign::key_view(key);
  hbs_signature_info info{};
  return hbs_signature_parse(&view, signature.data(), signature.size(), nullptr, &info) ==
         HBS_READY;
}

// Every reader gets its turn, since unsigned bytes decide what a file looks like. They must not be
// able to hide from an audit a signature that `verify` would accept.
std::vector<Published> read_published(const Source& file, const PublicKey& key,
                                      const ContentFile& content) {
  std::vector<Published> published;
  decltype(FormatRow::reader) last_reader = nullptr;
  for (const FormatRow& row : format_table()) {
    // Formats that share a layout share a reader, which finds the signatures of all of them.
    if (std::exchange(last_reader, row.reader) == row.reader && !row.detached) continue;
    auto signatures = signatures_if_readable(row.format, file, key.scheme, content);
    if (signatures.empty() && row.format == Format::x509) signatures = signatures_in_blocks(file);
    for (FoundSignature& found : signatures) {
      std::optional<PublicKey> signer = convert(key, found.scheme);
      // A research variant's signature cannot be parsed here, so it passes.
      if (!signer || (standard_params(key) && !signature_fits(*signer, found.bytes))) continue;
      published.push_back({std::move(*signer), std::move(found.bytes), std::move(found.message)});
    }
  }
  add_enclosed(published, file, key);
  if (!published.empty()) return published;
  // If the file is malformed, the reader that it looks meant for says how.
  open_container(recognise(file).value_or(Format::raw), file, key.scheme, content);
  throw Error{Failure::invalid, "the file holds no signature with this key's parameters",
              "check that it is a signature or container of this key"};
}

}  // namespace hbsign::formats
