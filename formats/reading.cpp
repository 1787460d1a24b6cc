#include "formats/reading.hpp"

#include "formats/codec/fields.hpp"

namespace hbsign::formats {
namespace {

Error not_valid(const std::string& cause) {
  return {Failure::invalid, cause,
          "check that key, file and signature belong together; do not use the file as it is"};
}

Verified accept_one(const FoundSignature& found, const PublicKey& key) {
  const std::optional<PublicKey> signer = convert(key, found.scheme);
  if (!signer) {
    throw not_valid("the signature is " + title_of(found.scheme) + ", but the key is " +
                    title_of(key.scheme));
  }
  Verified verified = accept(sign::verify(*signer, found.bytes, found.message), found.facts);
  if (found.check_content) found.check_content(*signer);
  return verified;
}

}  // namespace

Error malformed(const std::string& cause) {
  return {Failure::invalid, cause,
          "check that --format is right and that the file arrived whole; do not use it as it is"};
}

Error not_its_content(const std::string& cause) {
  return {Failure::invalid, cause,
          "check that the signature belongs to this file; do not use the file as it is"};
}

void check_count(const std::string& whole, std::uint64_t count, std::size_t most,
                 const char* parts) {
  if (count > most) throw malformed(whole + " has more than " + std::to_string(most) + " " + parts);
}

Bytes read_container(const Source& file) {
  if (file.size() > max_container_size) {
    throw Error{Failure::usage,
                "the container has " + std::to_string(file.size()) +
                    " bytes, beyond the limit of " + std::to_string(max_container_size >> 20) +
                    " MiB",
                "large content needs a detached signature or an image, which have no such limit"};
  }
  return read_all(file);
}

const Source& open_detached(const ContentFile& content) {
  if (content) return content();
  throw Error{Failure::usage, "the signature is detached: it does not hold what was signed",
              "give the signed file as FILE, and the signature with --sig"};
}

void check_extractable(const Stream& attached, const VerifyOptions& options) {
  if (attached || !options.needs_attached) return;
  throw Error{Failure::usage, "the signature is detached, so there is nothing to extract",
              "leave out --extract"};
}

void check_same_content(const Stream& attached, const VerifyOptions& options) {
  if (!attached || !options.content) return;
  if (digest_of("sha256", attached) == digest_of("sha256", stream_of(options.content()))) return;
  throw not_its_content("the file differs from the content inside its signature");
}

Verified accept(const sign::Verdict& verdict, Facts facts) {
  if (!verdict.valid || !verdict.facts) throw not_valid(verdict.reason);
  return {verdict.facts->params, static_cast<std::uint64_t>(verdict.facts->index),
          verdict.chain_steps, std::move(facts)};
}

// Anyone can add a signer to a container, so other signers' failures decide nothing.
Verified accept_any(const Container& container, const PublicKey& key) {
  for (const FoundSignature& found : std::span{container.signatures}.subspan(1)) {
    try {
      return accept_one(found, key);
    } catch (const Error& error) {
      if (error.failure() != Failure::invalid) throw;
    }
  }
  return accept_one(container.signatures.front(), key);
}

}  // namespace hbsign::formats
