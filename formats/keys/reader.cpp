#include <algorithm>

#include "formats/codec/armour.hpp"
#include "formats/cose/cose.hpp"
#include "formats/x509/x509.hpp"

namespace hbsign::formats {
namespace {

constexpr const char* key_file_title = "the public key file";

// A raw key does not name its scheme; every other encoding does.
struct FoundKey {
  std::optional<Scheme> scheme;
  Bytes bytes;

  bool operator==(const FoundKey&) const = default;
};

Error unusable(const std::string& cause) {
  return Error{
      Failure::usage, cause,
      "give the signer's public key or certificate; \"hbsign pubkey NAME\" writes the key"};
}

FoundKey from_bare_lms(const Bytes& bytes) {
  return {Scheme::hss, with_hss_prefix({Scheme::lms, bytes}).bytes};
}

FoundKey from_key_info(const X509_PUBKEY* info) {
  std::optional<PublicKey> key = asn1::key_of(info);
  if (!key) {
    throw unusable("the public key is of type " + asn1::algorithm_name(info) +
                   ", not HSS, XMSS or XMSS^MT");
  }
  // Caliptra puts a bare LMS key under the identifier of HSS. No HSS key has the size of one.
  if (key->scheme == Scheme::hss && standard_params({Scheme::lms, key->bytes})) {
    return from_bare_lms(key->bytes);
  }
  return {key->scheme, std::move(key->bytes)};
}

FoundKey from_der(ByteView der) {
  if (const auto info = asn1::decode(der, d2i_X509_PUBKEY, X509_PUBKEY_free))
    return from_key_info(info.get());
  if (const auto certificate = decode_certificate(der))
    return from_key_info(X509_get_X509_PUBKEY(certificate.get()));
  if (const auto request = decode_request(der))
    return from_key_info(X509_REQ_get_X509_PUBKEY(request.get()));
  const std::optional<asn1::Header> header = asn1::read_header(der);
  if (header && !header->indefinite && header->size + header->value_size != der.size()) {
    throw unusable(std::string{key_file_title} + " holds " + std::to_string(der.size()) +
                   " bytes of DER, where its header announces " +
                   std::to_string(header->size + header->value_size));
  }
  throw unusable(std::string{key_file_title} + " holds neither a public key nor a certificate");
}

FoundKey from_block(const Block& block) {
  if (block.label == mcuboot_key_label) return from_bare_lms(block.bytes);
  if (!block.label.empty() || (!block.bytes.empty() && block.bytes[0] == asn1::sequence_tag)) {
    return from_der(block.bytes);
  }
  if (looks_like_cose_key(block.bytes)) return {Scheme::hss, read_cose_key(block.bytes).bytes};
  return {std::nullopt, block.bytes};
}

FoundKey find_key(ByteView file) {
  const std::vector<Block> blocks = unarmour(file, key_file_title);
  FoundKey first = from_block(blocks.front());
  for (const Block& block : std::span{blocks}.subspan(1)) {
    if (from_block(block) != first) {
      throw Error{Failure::usage,
                  std::string{key_file_title} + " holds " + std::to_string(blocks.size()) +
                      " PEM blocks with different keys",
                  "keep only the key or certificate of the signer"};
    }
  }
  return first;
}

// A set that is not standard may still be a research variant, which is for the verifier to say.
bool is_well_formed(const PublicKey& key) {
  const hbs_key view = sign::key_view(key);
  hbs_key_info info{};
  return hbs_key_parse(&view, nullptr, &info) != HBS_BAD_KEY;
}

Error no_key_in(ByteView bytes) {
  return unusable(std::string{key_file_title} + " holds " + std::to_string(bytes.size()) +
                  " bytes that are neither PEM, DER, a COSE key nor a whole raw key");
}

Error scheme_needed(ByteView bytes) {
  const std::vector<Scheme> schemes = schemes_that_fit(bytes);
  if (schemes.empty()) return no_key_in(bytes);
  std::vector<std::string> names(schemes.size());
  std::ranges::transform(schemes, names.begin(), [](Scheme scheme) { return name_of(scheme); });
  return {Failure::usage, "the public key is raw, so it does not name its scheme",
          "add --scheme " + in_words(names, "or --scheme") + ", or give the key as PEM"};
}

}  // namespace

std::vector<Scheme> schemes_that_fit(ByteView bytes) {
  std::vector<Scheme> schemes{Scheme::lms, Scheme::hss, Scheme::xmss, Scheme::xmssmt};
  std::erase_if(schemes, [&](Scheme scheme) {
    return !standard_params({scheme, to_bytes(bytes)});
  });
  return schemes;
}

PublicKey read_public_key(ByteView file, std::optional<Scheme> scheme) {
  FoundKey found = find_key(file);
  const std::optional<Scheme> named = found.scheme ? found.scheme : scheme;
  if (!named) throw scheme_needed(found.bytes);

  const PublicKey key{*named, std::move(found.bytes)};
  if (!is_well_formed(key)) {
    throw unusable("the " + std::to_string(key.bytes.size()) +
                   " bytes of the public key are not a well-formed " + title_of(key.scheme) +
                   " key");
  }
  if (std::optional<PublicKey> converted = convert(key, scheme.value_or(key.scheme))) {
    return std::move(*converted);
  }
  throw Error{
      Failure::usage,
      "the public key is for " + title_of(key.scheme) + ", which the given scheme contradicts",
      "leave out --scheme: only a raw key needs it"};
}

bool holds_key(ByteView file, const PublicKey& key) {
  const FoundKey found = find_key(file);
  if (found.scheme) return PublicKey{*found.scheme, found.bytes} == with_hss_prefix(key);
  for (const Scheme scheme : {key.scheme, Scheme::lms, Scheme::hss}) {
    if (convert(key, scheme) == PublicKey{scheme, found.bytes}) return true;
  }
  if (schemes_that_fit(found.bytes).empty()) throw no_key_in(found.bytes);
  return false;
}

}  // namespace hbsign::formats
