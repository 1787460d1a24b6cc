#include <algorithm>
#include <exception>

#include "formats/image/image.hpp"

namespace hbsign::formats {
namespace {

constexpr std::size_t chunk_size = 64 << 10;
constexpr std::size_t slot_magic_size = 16;
constexpr std::size_t largest_entry = 65535;

// A Source as the C verifier's read callback. An exception must not unwind through C, so it waits
// here until the verifier has returned.
class CallbackSource {
 public:
  explicit CallbackSource(const Source& file) : file_{file} {}

  hbs_image_source callback() { return {read, this, file_.size()}; }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static bool read(void* context, std::uint64_t offset, std::uint8_t* out, std::size_t size) {
    auto& self = *static_cast<CallbackSource*>(context);
    try {
      self.file_.read(offset, {out, size});
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    return !self.failure_;
  }

  const Source& file_;
  std::exception_ptr failure_;
};

// A signature in the unprotected area, with the key hash that stands directly before it.
struct SignatureEntry {
  std::uint16_t type;
  hbs_image_span value;
  hbs_image_span key_hash;
  const SignatureType* kind;  // Null for a classical one.
};

std::optional<std::string> classical_name(std::uint16_t type) {
  if (type == 0x20 || type == 0x23) return "rsa";
  if (type == 0x21 || type == 0x22) return "ecdsa";
  return type == 0x24 ? std::optional{"ed25519"} : std::nullopt;
}

// The type and value of each. The device's parser has checked that they lie inside the area.
std::vector<std::pair<std::uint16_t, hbs_image_span>> unprotected_entries(
    const Source& file, const ImageLayout& layout) {
  std::vector<std::pair<std::uint16_t, hbs_image_span>> entries;
  for (std::uint64_t at = layout.info.signed_size + entry_start_size; at < layout.trailer.end;) {
    const std::uint64_t start = read_little_endian(read_span(file, {at, entry_start_size}));
    const hbs_image_span value{at + entry_start_size, static_cast<std::uint32_t>(start >> 16)};
    entries.emplace_back(static_cast<std::uint16_t>(start), value);
    at = value.offset + value.size;
  }
  return entries;
}

std::vector<SignatureEntry> signature_entries(const Source& file, const ImageLayout& layout) {
  std::vector<SignatureEntry> entries;
  hbs_image_span key_hash{};
  for (const auto& [type, value] : unprotected_entries(file, layout)) {
    const SignatureType* kind = std::ranges::find(signature_types, type, &SignatureType::type);
    if (kind == std::end(signature_types)) kind = nullptr;
    if (kind != nullptr || classical_name(type)) entries.push_back({type, value, key_hash, kind});
    key_hash = type == HBS_TLV_KEY_HASH ? value : hbs_image_span{};
  }
  return entries;
}

SignatureEntry first_hash_based(const std::vector<SignatureEntry>& entries) {
  for (const SignatureEntry& entry : entries) {
    if (entry.kind != nullptr) return entry;
  }
  throw malformed("the image has no hash-based signature");
}

std::string description_of(const Source& file, const SignatureEntry& entry) {
  const std::string name =
      entry.kind != nullptr
          ? name_of(entry.kind->scheme) + " (" + std::string{name_of(entry.kind->format)} + ")"
          : classical_name(entry.type).value_or("");
  return entry.key_hash.size == 0
             ? name
             : name + " with key hash " + to_hex(read_span(file, entry.key_hash));
}

Facts facts_of(const hbs_image_info& info) {
  Facts facts{{"image_version", version_text(info.version)}};
  const auto add = [&](const char* name, std::uint64_t value) { facts.emplace_back(name, value); };
  if (info.has_security_counter) add("security_counter", info.security_counter);
  add("load_address", info.load_address);
  add("flags", info.flags);
  add("header_size", info.header_size);
  add("body_size", info.body_size);
  add("signed_size", info.signed_size);
  facts.emplace_back("tuned", info.tuning_counter.size != 0);
  return facts;
}

FoundSignature signature_of(const Source& file, const hbs_image_info& info,
                            const SignatureEntry& entry) {
  Stream message = part_of(stream_of(file), 0, info.signed_size);
  if (entry.kind->format != Format::image) {
    message = [signed_bytes = message](const Sink& sink) {
      sink(digest_of("sha256", signed_bytes));
    };
  }
  return {.scheme = entry.kind->scheme,
          .bytes = read_span(file, entry.value),
          .message = message,
          .facts = facts_of(info),
          .format = entry.kind->format,
          .layout = {{"key_hash", to_hex(read_span(file, entry.key_hash))}}};
}

// Whether these bytes are all 0x00, or all 0xff. A gap in Intel HEX reads as 0xff, so zeros pass
// only if they run on from what precedes them.
bool is_blank(const Source& file, std::uint64_t first, std::uint64_t end) {
  bool zeros = true;
  bool erased = true;
  part_of(stream_of(file), first, end)([&](ByteView piece) {
    for (const std::uint8_t byte : piece) {
      zeros = zeros && byte == 0;
      erased = erased && byte == erased_flash;
    }
  });
  return zeros || erased;
}

// MCUboot needs such an entry and compares each one, so a good signature is not enough.
void check_hash_entries(const Source& file) {
  const ImageLayout layout = parse_image(file);
  const Bytes hash = digest_of("sha256", part_of(stream_of(file), 0, layout.info.signed_size));
  bool intact = layout.trailer.image_hash.size != 0;
  for (const auto& [type, value] : unprotected_entries(file, layout)) {
    intact = intact && (type != HBS_TLV_SHA256 || read_span(file, value) == hash);
  }
  if (!intact)
    throw malformed("the image's SHA-256 entry is missing or wrong, so its loader refuses it");
}

struct DeviceVerdict {
  hbs_status status;
  sign::Verdict verdict;
  hbs_image_info info;
};

DeviceVerdict ask_device_verifier(Format format, const PublicKey& key, const Source& file,
                                  const Policy& policy) {
  CallbackSource source{file};
  Bytes signature(largest_entry);
  Bytes chunk(chunk_size);
  hbs_image_request request{};
  request.source = source.callback();
  request.format = format == Format::image      ? HBS_FORMAT_IMAGE
                   : format == Format::infineon ? HBS_FORMAT_INFINEON
                                                : HBS_FORMAT_MCUBOOT_LMS;
  request.key = sign::key_view(key);
  request.min_security_counter = policy.min_security_counter;
  request.signature = {signature.data(), signature.size()};
  request.chunk = {chunk.data(), chunk.size()};
  request.options = sign::verifier_options(key);

  hbs_verifier verifier;
  hbs_image_info info;
  const hbs_verdict verdict = hbs_image_verify(&verifier, &request, &info);
  source.rethrow_failure();
  return {verdict.status, sign::verdict_of(verifier, verdict), info};
}

}  // namespace

ImageLayout parse_image(const Source& file) {
  CallbackSource source{file};
  const hbs_image_source callback = source.callback();
  ImageLayout layout{};
  const hbs_status status = hbs_image_parse(&callback, &layout.info, &layout.trailer);
  source.rethrow_failure();
  if (status == HBS_READY) return layout;
  throw malformed(looks_like_image(read_start(file, 4))
                      ? "the image is cut short, or its sizes contradict each other, or its "
                        "security counter is doubled or malformed"
                      : "the file does not start with an image header");
}

Bytes read_span(const Source& file, hbs_image_span span) {
  Bytes bytes(span.size);
  if (!bytes.empty()) file.read(span.offset, bytes);
  return bytes;
}

std::optional<std::uint64_t> trailer_alignment(const Source& image) {
  const Bytes magic = read_span(image, {image.size() - slot_magic_size, slot_magic_size});
  if (to_hex(magic) == "77c295f360d2ef7f3552500f2cb67980") return 8;
  if (!to_hex(magic).ends_with("2de15d29410b8d77679c110f1f8a")) return std::nullopt;
  return read_little_endian(ByteView{magic}.first(2));
}

bool has_data_after_image(const Source& file) {
  constexpr std::uint64_t widest_alignment = 32;
  const std::uint64_t first = parse_image(file).trailer.end;
  const std::optional<std::uint64_t> alignment = trailer_alignment(file);
  if (!alignment) return !is_blank(file, first, file.size());

  // The flag image_ok, 0 or 1, may stand before the magic, each padded to the alignment.
  const std::uint64_t magic = file.size() - slot_magic_size;
  const std::uint64_t from_end = *alignment + std::max<std::uint64_t>(*alignment, slot_magic_size);
  const std::uint64_t flag = file.size() - from_end;
  const bool has_flag = *alignment <= widest_alignment && first + from_end <= file.size() &&
                        read_span(file, {flag, 1}).front() <= 1;
  if (!has_flag) return !is_blank(file, first, magic);
  return !is_blank(file, first, flag) || !is_blank(file, flag + 1, flag + *alignment) ||
         !is_blank(file, flag + *alignment, magic);
}

std::string version_text(const hbs_image_version& version) {
  return std::to_string(version.major) + "." + std::to_string(version.minor) + "." +
         std::to_string(version.revision) +
         (version.build == 0 ? "" : "+" + std::to_string(version.build));
}

bool looks_like_image(ByteView start) {
  return start.size() >= 4 && read_little_endian(start.first(4)) == HBS_IMAGE_MAGIC;
}

Format image_format_of(const Source& file) {
  return first_hash_based(signature_entries(file, parse_image(file))).kind->format;
}

Container open_image(const Source& file, Scheme, const ContentFile&) {
  const ImageLayout layout = parse_image(file);
  const std::vector<SignatureEntry> entries = signature_entries(file, layout);
  first_hash_based(entries);  // Throws if there is none.
  Container container;
  container.signed_fields = {"header", "body", "protected area"};
  container.unsigned_fields = {"key_hash", "image_hash", "image_size"};
  container.layout = {{"image_size", layout.trailer.end},
                      {"image_hash", to_hex(read_span(file, layout.trailer.image_hash))}};
  std::vector<std::string> descriptions;
  for (const SignatureEntry& entry : entries) {
    descriptions.push_back(description_of(file, entry));
    if (entry.kind != nullptr)
      container.signatures.push_back(signature_of(file, layout.info, entry));
  }
  if (entries.size() > 1) {
    container.layout.emplace_back("signatures", descriptions);
    container.unsigned_fields.emplace_back("signatures");
  }
  return container;
}

Verified verify_image(Format format, const PublicKey& key, const Source& file,
                      const Policy& policy) {
  if (format == Format::infineon && key.scheme != Scheme::xmss && key.scheme != Scheme::lms) {
    return verify_image(format, convert_for(key, Scheme::lms, "the format infineon"), file, policy);
  }
  DeviceVerdict found = ask_device_verifier(format, key, file, policy);
  // A key with one level also stands for its bare form, which has an entry of its own.
  const std::optional<PublicKey> bare = convert(key, Scheme::lms);
  const auto is_signed = [](hbs_status status) {
    return status == HBS_VALID || status == HBS_ROLLED_BACK;
  };
  if (!is_signed(found.status) && bare && bare != key && !policy.exact_scheme) {
    DeviceVerdict second = ask_device_verifier(format, *bare, file, policy);
    if (is_signed(second.status) || found.status == HBS_MALFORMED) found = std::move(second);
  }
  if (found.status == HBS_MALFORMED) image_format_of(file);  // Throws if the layout is at fault.
  if (found.status == HBS_ROLLED_BACK) check_not_rolled_back(found.info.security_counter, policy);
  Verified verified = accept(found.verdict, facts_of(found.info));
  if (format != Format::image) check_hash_entries(file);
  return verified;
}

}  // namespace hbsign::formats
