#include <algorithm>

#include "core/support/sha256.hpp"
#include "formats/image/image.hpp"

namespace hbsign::formats {
namespace {

constexpr std::size_t chunk_size = 64 << 10;
constexpr std::size_t largest_entry = 65535;

// From the key or hash that stands directly before a signature.
std::string key_hash_before(const std::vector<ImageEntry>& entries, std::size_t signature) {
  if (signature == 0) return {};
  const auto& [type, value] = entries[signature - 1];
  if (type == HBS_TLV_PUBLIC_KEY) return to_hex(sha256(value));
  return type == HBS_TLV_KEY_HASH ? to_hex(value) : "";
}

Facts facts_of(const hbs_image_info& info, const ImageLayout& layout) {
  Facts facts{{"image_version", version_text(info.version)}};
  const auto add = [&](const char* name, std::uint64_t value) { facts.emplace_back(name, value); };
  if (info.has_security_counter) add("security_counter", info.security_counter);
  add("load_address", info.load_address);
  add("flags", info.flags);
  add("header_size", info.header_size);
  add("body_size", info.body_size);
  add("signed_size", info.signed_size);
  facts.emplace_back("tuned", info.tuning_counter.size != 0);
  std::vector<std::string> custom;
  for (const auto& [type, value] : layout.protected_entries) {
    if (is_custom_entry(type)) custom.push_back(tag_text(type) + "=" + to_hex(value));
  }
  if (!custom.empty()) facts.emplace_back("tlv", custom);
  return facts;
}

Stream message_of(const Source& file, Format format, const ContentFile& twin) {
  return [&file, format, twin](const Sink& sink) {
    const ImageLayout layout = parse_image(file);
    const std::shared_ptr<const Source> clear = in_clear(file, layout, twin);
    const Stream bytes = part_of(stream_of(clear ? *clear : file), 0, layout.info.signed_size);
    format == Format::image ? bytes(sink) : sink(digest_of("sha256", bytes));
  };
}

struct DeviceVerdict {
  hbs_status status;
  sign::Verdict verdict;
  hbs_image_info info;
  std::size_t signature_size;
};

DeviceVerdict ask_device_verifier(Format format, const PublicKey& key, const Source& file,
                                  const VerifyOptions& options) {
  Bytes signature(largest_entry);
  Bytes chunk(chunk_size);
  hbs_image_request request{};
  request.format = format == Format::image      ? HBS_FORMAT_IMAGE
                   : format == Format::infineon ? HBS_FORMAT_INFINEON
                                                : HBS_FORMAT_MCUBOOT_LMS;
  request.key = sign::key_view(key);
  request.min_security_counter = options.min_security_counter;
  request.signature = {signature.data(), signature.size()};
  request.chunk = {chunk.data(), chunk.size()};
  request.options = sign::verifier_options(key);

  hbs_verifier verifier;
  hbs_image_info info;
  hbs_verdict verdict{};
  with_image_source(file, [&](const hbs_image_source& source) {
    request.source = source;
    verdict = hbs_image_verify(&verifier, &request, &info);
  });
  return {verdict.status, sign::verdict_of(verifier, verdict), info,
          verifier.inputs.signature_size};
}

}  // namespace

Format image_format_of(const Source& file) {
  for (const ImageEntry& entry : parse_image(file).unprotected_entries) {
    if (entry.hash_based() != nullptr) return entry.hash_based()->format;
  }
  throw malformed("the image has no hash-based signature");
}

Container open_image(const Source& file, Scheme, const ContentFile& twin) {
  const ImageLayout layout = parse_image(file);
  const std::vector<ImageEntry>& entries = layout.unprotected_entries;
  Container container;
  std::vector<std::string> descriptions;
  for (std::size_t at = 0; at < entries.size(); ++at) {
    const std::string algorithm = entries[at].algorithm();
    const std::string key_hash = key_hash_before(entries, at);
    if (algorithm.empty()) continue;
    descriptions.push_back(algorithm);
    if (!key_hash.empty()) descriptions.back() += " with key hash " + key_hash;
    if (const SignatureType* kind = entries[at].hash_based()) {
      container.signatures.push_back({.scheme = kind->scheme,
                                      .bytes = entries[at].value,
                                      .message = message_of(file, kind->format, twin),
                                      .facts = facts_of(layout.info, layout),
                                      .format = kind->format,
                                      .layout = {{"key_hash", key_hash}}});
      if (at > 0 && entries[at - 1].type == HBS_TLV_PUBLIC_KEY)
        container.signatures.back().layout.emplace_back("embedded_key", true);
    }
  }
  container.signed_fields = {"header", "body", "protected area"};
  container.unsigned_fields = {"key_hash", "image_hash", "image_size"};
  if (container.signatures.empty()) container.layout = facts_of(layout.info, layout);
  container.layout.emplace_back("image_size", layout.end);
  const auto hash = std::ranges::find_if(entries, &ImageEntry::hash_function);
  container.layout.emplace_back("image_hash", hash == entries.end() ? "" : to_hex(hash->value));
  if (hash != entries.end())
    container.layout.emplace_back("hash_function", std::string{hash->hash_function()});
  if (layout.is_flagged_encrypted())
    container.layout.emplace_back("encrypted", !has_its_hashes(file, layout));
  if (descriptions.size() > 1 || container.signatures.empty()) {
    container.layout.emplace_back("signatures", descriptions);
    container.unsigned_fields.emplace_back("signatures");
  }
  return container;
}

Verified verify_image(Format format, const PublicKey& key, const Source& image,
                      const VerifyOptions& options) {
  if (format == Format::infineon && key.scheme != Scheme::xmss && key.scheme != Scheme::lms) {
    return verify_image(format, convert_for(key, Scheme::lms, "the format infineon"), image,
                        options);
  }
  const ImageLayout layout = parse_image(image);
  const std::shared_ptr<const Source> clear = in_clear(image, layout, options.content);
  const Source& file = clear ? *clear : image;
  DeviceVerdict found = ask_device_verifier(format, key, file, options);
  // A key with one level also stands for its bare form, which has an entry of its own.
  const std::optional<PublicKey> bare = convert(key, Scheme::lms);
  const auto is_signed = [](hbs_status status) {
    return status == HBS_VALID || status == HBS_ROLLED_BACK;
  };
  if (!is_signed(found.status) && bare && bare != key && !options.exact_scheme) {
    DeviceVerdict second = ask_device_verifier(format, *bare, file, options);
    if (is_signed(second.status) || found.status == HBS_MALFORMED) found = std::move(second);
  }
  if (found.status == HBS_MALFORMED) image_format_of(file);  // Throws if the layout is at fault.
  if (found.status == HBS_ROLLED_BACK) check_not_rolled_back(found.info.security_counter, options);
  Verified verified = accept(found.verdict, facts_of(found.info, layout));
  // Only the device has the key that would show whether the encrypted body is the twin's.
  if (clear) verified.facts.emplace_back("encrypted_body_checked", false);
  // MCUboot needs such an entry and compares each one, so a good signature is not enough.
  if (format != Format::image &&
      (std::ranges::count(layout.unprotected_entries, HBS_TLV_SHA256, &ImageEntry::type) == 0 ||
       !has_its_hashes(file, layout))) {
    throw malformed("the image's SHA-256 entry is missing or wrong, so its loader refuses it");
  }
  check_unprotected_entries(layout.unprotected_entries, key);
  check_unprotected_size(layout.end - layout.info.signed_size, found.signature_size);
  if (options.content && !clear) throw needless_twin();
  return verified;
}

}  // namespace hbsign::formats
