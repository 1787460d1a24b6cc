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

std::vector<FoundSignature> signatures_if_readable(Format format, const Source& file, Scheme scheme,
                                                   const ContentFile& content = {}) {
  std::vector<FoundSignature> found;
  try_reading([&] { found = open_container(format, file, scheme, content).signatures; });
  return found;
}

std::vector<FoundSignature> x509_signatures(const Bytes& der) {
  const MemorySource bare{decode_certificate(der) ? bare_certificate(der) : der};
  return signatures_if_readable(Format::x509, bare, Scheme::hss);
}

}  // namespace

std::optional<Error> try_reading(const std::function<void()>& read) try {
  read();
  return std::nullopt;
} catch (const Error& error) {
  if (error.failure() != Failure::invalid && error.failure() != Failure::usage) throw;
  return error;
}

std::optional<Format> recognise(const Source& file) {
  const Bytes start = read_start(file, 32);
  // An untagged COSE message may show no more than that it is an array of four items.
  if (looks_like_cose(start) || (text_of(start).starts_with('\x84') &&
                                 !signatures_if_readable(Format::cose, file, Scheme::hss).empty()))
    return Format::cose;
  if (looks_like_cms(start)) return Format::cms;

  std::optional<Format> format;
  try_reading([&] {
    const std::shared_ptr<const Source> binary = flashed_bytes(file);
    if (looks_like_wolfboot(read_start(*binary, 4))) format = Format::wolfboot;
    if (!looks_like_image(read_start(*binary, 4))) return;
    format = Format::image;  // It stays so if the image is malformed.
    format = image_format_of(*binary);
  });
  if (format) return format;
  try_reading([&] {
    const Bytes der = unarmour(read_x509_file(file), "the file").front().bytes;
    if (looks_like_cms(der)) format = Format::cms;
    if (is_x509(der)) format = Format::x509;
  });
  return format;
}

Container open_container(Format format, const Source& file, Scheme scheme,
                         const ContentFile& content) {
  const FormatRow& row = row_of(format);
  if (row.kind == FormatKind::image) return open_flashed(format, file, scheme, content);
  return row.reader(file, row.scheme.value_or(scheme), content);
}

Verified verify(Format format, const PublicKey& key, const Source& file,
                const VerifyOptions& options) {
  const PublicKey signer = key_for(format, key);
  const FormatRow& row = row_of(format);
  if (row.kind == FormatKind::image) return verify_flashed(format, signer, file, options);
  if (row.verifier != nullptr) return row.verifier(format, signer, file, options);

  const Container container = open_container(format, file, signer.scheme, options.content);
  check_extractable(container.attached, options);
  Verified verified = accept_any(container, signer);
  verified.attached = container.attached;
  check_same_content(container.attached, options);
  return verified;
}

// Every reader gets its turn, since unsigned bytes decide what a file looks like. They must not be
// able to hide from an audit a signature that `verify` would accept.
std::vector<Published> read_published(const Source& file, const PublicKey& key,
                                      const ContentFile& content) {
  std::vector<Published> published;
  const auto add = [&](std::vector<FoundSignature> signatures, bool enclosed) {
    for (FoundSignature& found : signatures) {
      std::optional<PublicKey> signer = convert(key, found.scheme);
      if (!signer || !sign::signature_facts(*signer, found.bytes)) continue;
      // CMS encloses other CAs' signatures too, so only one that verifies is known to be this
      // key's.
      if (enclosed && !sign::verify(*signer, found.bytes, found.message).valid) continue;
      published.push_back({*signer, std::move(found.bytes), std::move(found.message), enclosed});
    }
  };
  decltype(FormatRow::reader) last_reader = nullptr;
  for (const FormatRow& row : format_table()) {
    // Formats that share a layout share a reader, which finds the signatures of all of them.
    if (std::exchange(last_reader, row.reader) == row.reader && !row.detached) continue;
    auto signatures = signatures_if_readable(row.format, file, key.scheme, content);
    // A chain, several lists and a certificate with trust settings are no single container.
    if (signatures.empty() && row.format == Format::x509) {
      try_reading([&] {
        for (const Block& block : unarmour(read_x509_file(file), "the file"))
          add(x509_signatures(block.bytes), false);
      });
    }
    add(std::move(signatures), false);
  }
  try_reading([&] {
    for (const Bytes& der : enclosed_in_cms(file)) add(x509_signatures(der), true);
  });
  if (!published.empty()) return published;
  // If the file is malformed, the reader that it looks meant for says how.
  open_container(recognise(file).value_or(Format::raw), file, key.scheme, content);
  throw Error{Failure::invalid, "the file holds no signature with this key's parameters",
              "check that it is a signature or container of this key"};
}

}  // namespace hbsign::formats
