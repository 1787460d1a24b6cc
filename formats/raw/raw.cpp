#include "formats/raw/raw.hpp"

#include "formats/codec/fields.hpp"
#include "formats/reading.hpp"

namespace hbsign::formats {

Envelope make_raw_envelope(const Source& content, const EnvelopeOptions& options) {
  // Only what is peeked at before the first pass is checked against the bytes that are signed.
  const OtherUses other_uses = other_uses_of(content, options);
  Message message{stream_of(content), {}, {}};
  if (const std::optional<std::string>& hash = options.given.prehash) {
    if (options.with_counter)
      throw no_place_for_counter("a digest has no place for a tuning counter", options.key, 0);
    message = {nullptr, digest_of(*hash, stream_of(content)), {}};
  } else if (options.with_counter) {  // A counter is simply the end of the message.
    message.tail.resize(counter_size);
    message.counter_at = 0;
  }
  const std::size_t dropped_prefix = options.format == Format::lms ? hss_prefix_size : 0;
  const auto write = [=](std::optional<Counter>, ByteView signature, const Sink& out) {
    out(signature.subspan(dropped_prefix));
  };
  return {.message = message, .write = write, .other_uses = other_uses};
}

ContentFile prehashed(ContentFile content, std::string hash) {
  const auto digest = std::make_shared<std::optional<MemorySource>>();
  return [content = std::move(content), hash = std::move(hash), digest]() -> const Source& {
    return digest->emplace(digest_of(hash, stream_of(open_detached(content))));
  };
}

Container open_raw(const Source& file, Scheme scheme, const ContentFile& content) {
  if (file.size() == 0) throw malformed("the signature file is empty");
  if (file.size() > max_signature_size) {
    throw malformed("the signature file is larger than the limit of 1 MiB");
  }
  const Stream message = [content](const Sink& sink) { open_detached(content).stream(sink); };
  const FoundSignature found{scheme, read_all(file), message};
  return {.signatures = {found}, .signed_fields = {"content"}};
}

std::vector<Reading> readings_of(ByteView signature, const std::vector<Scheme>& schemes,
                                 const std::optional<PublicKey>& key) {
  std::vector<Reading> readings;
  const auto read_with = [&](const PublicKey& candidate) {
    if (auto facts = sign::signature_facts(candidate, signature)) {
      readings.push_back({candidate.scheme, std::move(*facts)});
    }
  };
  for (const Scheme scheme : schemes) {
    if (key) {
      if (const auto converted = convert(*key, scheme)) read_with(*converted);
    } else if (scheme == Scheme::lms || scheme == Scheme::hss) {
      read_with({scheme, {}});
    } else if (readings.empty() || readings.front().scheme == Scheme::xmss) {
      for (const sign::ParameterSet& set : sign::ParameterSet::standard_sets()) {
        if (set.scheme() != scheme) continue;
        PublicKey stand_in{scheme, big_endian(set.at(0).type, 4)};
        stand_in.bytes.resize(set.public_key_size());
        read_with(stand_in);
      }
    }
  }
  return readings;
}

}  // namespace hbsign::formats
