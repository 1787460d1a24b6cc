#include "core/sign/verification.hpp"

#include "core/kernels/host_backend.hpp"
#include "core/support/error.hpp"
#include "hbs/inspect.h"
#include "hbs/variants.h"

namespace hbsign::sign {
namespace {

hbs_options options_for(bool variants, const hbs_backend* backend = nullptr) {
  return {backend, hbs_variant_sets, variants ? hbs_variant_set_count : 0};
}

hbs_key_info parse_key(const PublicKey& key) {
  const hbs_key view = key_view(key);
  const hbs_options options = options_for(is_experimental(key));
  hbs_key_info info;
  const hbs_status status = hbs_key_parse(&view, &options, &info);
  if (status == HBS_READY) return info;
  throw Error{Failure::usage,
              status == HBS_UNSUPPORTED ? "the public key names an unknown parameter set"
                                        : "the public key is truncated or malformed",
              "check that this is the right file and, for a raw key, the right --scheme"};
}

SignatureFacts facts_of(const hbs_signature_info& info) {
  return {ParameterSet{{info.params, info.params + info.levels}}.name(),
          SignatureIndex{info.index}};
}

std::string reason_for(hbs_status status) {
  switch (status) {
    case HBS_VALID:
      return {};
    case HBS_INVALID:
      return "the signature is not this key's signature on these bytes";
    case HBS_MALFORMED:
      return "the signature is malformed: its length, a type or an index does not fit this key";
    case HBS_UNSUPPORTED:
      return "the signature names an unknown parameter set";
    case HBS_TOO_LARGE:
      return "the signature is too large";
    case HBS_ROLLED_BACK:
      return "the security counter is below the minimum";
    default:
      return "verification could not be completed";
  }
}

Verdict verify_with(const hbs_options& options, const PublicKey& key, ByteView signature,
                    const std::function<void(const Sink&)>& message,
                    const HashedStart* start = nullptr) {
  parse_key(key);
  const hbs_key view = key_view(key);
  hbs_verifier verifier;
  if (hbs_verify_init(&verifier, &view, signature.data(), signature.size(), &options) ==
      HBS_READY) {
    if (start != nullptr) {
      hbs_verify_resume(&verifier, &start->state, start->prefix_digest.data(),
                        start->prefix_digest.size());
    }
    message([&](ByteView bytes) { hbs_verify_update(&verifier, bytes.data(), bytes.size()); });
  }
  return verdict_of(verifier, hbs_verify_check(&verifier));
}

}  // namespace

bool is_experimental(const PublicKey& key) {
  const std::size_t at = key.scheme == Scheme::hss ? 4 : 0;
  if (key.bytes.size() < at + 4) return false;
  const std::uint64_t type = read_big_endian(ByteView{key.bytes}.subspan(at, 4));
  for (const hbs_params& set : std::span{hbs_variant_sets, hbs_variant_set_count}) {
    if (set.type == type) return true;
  }
  return false;
}

const hbs_options* verifier_options(const PublicKey& key) {
  static const hbs_options standard = options_for(false, kernels::host_backend());
  static const hbs_options all = options_for(true, kernels::host_backend());
  return is_experimental(key) ? &all : &standard;
}

hbs_key key_view(const PublicKey& key) {
  hbs_scheme scheme = HBS_LMS;
  if (key.scheme == Scheme::hss) scheme = HBS_HSS;
  if (key.scheme == Scheme::xmss) scheme = HBS_XMSS;
  if (key.scheme == Scheme::xmssmt) scheme = HBS_XMSSMT;
  return {scheme, key.bytes.empty() ? nullptr : key.bytes.data(), key.bytes.size()};
}

std::string key_params(const PublicKey& key) {
  const hbs_params params = parse_key(key).params;
  return ParameterSet{std::vector(params.layers, params)}.name();
}

Bytes key_root(const PublicKey& key) {
  const hbs_key_info info = parse_key(key);
  return {info.root, info.root + info.params.n};
}

std::optional<SignatureFacts> signature_facts(const PublicKey& key, ByteView signature) {
  const hbs_key view = key_view(key);
  const hbs_options options = options_for(key.bytes.empty() || is_experimental(key));
  hbs_signature_info info;
  if (hbs_signature_parse(&view, signature.data(), signature.size(), &options, &info) !=
      HBS_READY) {
    return std::nullopt;
  }
  return facts_of(info);
}

Verdict verdict_of(const hbs_verifier& verifier, hbs_verdict outcome) {
  Verdict verdict{outcome.status == HBS_VALID, reason_for(outcome.status), std::nullopt, 0};
  if (hbs_signature_info info; hbs_verify_describe(&verifier, &info) == HBS_READY) {
    verdict.facts = facts_of(info);
    verdict.chain_steps = info.chain_steps;
  }
  return verdict;
}

Verdict verify(const PublicKey& key, ByteView signature,
               const std::function<void(const Sink&)>& message) {
  return verify_with(*verifier_options(key), key, signature, message);
}

Verdict verify_without_kernels(const PublicKey& key, ByteView signature,
                               const std::function<void(const Sink&)>& message,
                               const HashedStart* start) {
  const hbs_options options = options_for(is_experimental(key), kernels::hashing_backend());
  return verify_with(options, key, signature, message, start);
}

}  // namespace hbsign::sign
