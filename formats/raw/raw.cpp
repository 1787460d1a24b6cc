#include "formats/raw/raw.hpp"

#include "formats/codec/fields.hpp"
#include "formats/reading.hpp"

namespace hbsign::formats {
namespace {

// A counter is simply the end of the message.
class RawEnvelope final : public Envelope {
 public:
  RawEnvelope(const Source& content, const EnvelopeOptions& options)
      : dropped_prefix_{options.format == Format::lms ? hss_prefix_size : 0} {
    other_uses_ = other_uses_of(content, options);
    if (const std::optional<std::string>& hash = options.given.prehash) {
      if (options.with_counter)
        throw no_place_for_counter("a digest has no place for a tuning counter", options.key, 0);
      message_.tail = digest_of(*hash, stream_of(content));
      return;
    }
    message_.head = stream_of(content);
    if (options.with_counter) {
      message_.tail.resize(counter_size);
      message_.counter_at = 0;
    }
  }

  void write(std::optional<Counter>, ByteView signature, const Sink& out) const override {
    out(signature.subspan(dropped_prefix_));
  }

 private:
  std::size_t dropped_prefix_;
};

}  // namespace

std::unique_ptr<Envelope> make_raw_envelope(const Source& content, const EnvelopeOptions& options) {
  return std::make_unique<RawEnvelope>(content, options);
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
