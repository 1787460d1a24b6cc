#include <algorithm>
#include <exception>

#include "core/support/sha256.hpp"
#include "formats/image/image.hpp"

namespace hbsign::formats {
namespace {

constexpr std::size_t chunk_size = 64 << 10;
constexpr std::size_t largest_entry = 65535;
constexpr std::uint16_t signature_types[] = {HBS_TLV_SIGNATURE(HBS_LMS), HBS_TLV_SIGNATURE(HBS_HSS),
                                             HBS_TLV_SIGNATURE(HBS_XMSS),
                                             HBS_TLV_SIGNATURE(HBS_XMSSMT), HBS_TLV_MCUBOOT_LMS};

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

struct Layout {
  hbs_image_info info;
  hbs_image_trailer trailer;
};

// With `type`, only a signature in an entry of that type is noticed.
Layout parse_image(const Source& file, std::optional<std::uint16_t> type) {
  CallbackSource source{file};
  const hbs_image_source callback = source.callback();
  Layout layout{};
  const hbs_status status =
      type ? hbs_image_parse_for(&callback, *type, &layout.info, &layout.trailer)
           : hbs_image_parse(&callback, &layout.info, &layout.trailer);
  source.rethrow_failure();
  if (status != HBS_READY) {
    throw malformed(looks_like_image(read_start(file, 4))
                        ? "the image is cut short, or its sizes contradict each other"
                        : "the file does not start with an image header");
  }
  return layout;
}

Layout parse_image(const Source& file) {
  const Layout layout = parse_image(file, std::nullopt);
  if (layout.trailer.format == 0) throw malformed("the image has no hash-based signature");
  return layout;
}

Bytes read_span(const Source& file, hbs_image_span span) {
  Bytes bytes(span.size);
  if (!bytes.empty()) file.read(span.offset, bytes);
  return bytes;
}

void stream_start(const Source& file, std::uint64_t size, const Sink& sink) {
  file.stream([&](ByteView piece) {
    const std::size_t taken = std::min<std::uint64_t>(size, piece.size());
    size -= taken;
    sink(piece.first(taken));
  });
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

FoundSignature signature_of(const Source& file, const Layout& layout) {
  const auto& [info, trailer] = layout;
  FoundSignature found;
  found.scheme = static_cast<Scheme>(trailer.scheme - HBS_LMS);
  found.bytes = read_span(file, trailer.signature);
  found.facts = facts_of(info);
  found.message = [&file, size = info.signed_size](const Sink& sink) {
    stream_start(file, size, sink);
  };
  if (trailer.format == HBS_FORMAT_MCUBOOT_LMS) {
    found.message = [signed_bytes = found.message](const Sink& sink) {
      Sha256 hash;
      signed_bytes([&](ByteView piece) { hash.update(piece); });
      sink(hash.finish());
    };
  }
  return found;
}

}  // namespace

std::string version_text(const hbs_image_version& version) {
  return std::to_string(version.major) + "." + std::to_string(version.minor) + "." +
         std::to_string(version.revision) +
         (version.build == 0 ? "" : "+" + std::to_string(version.build));
}

bool looks_like_image(ByteView start) {
  return start.size() >= 4 &&
         read_big_endian(Bytes{start[3], start[2], start[1], start[0]}) == HBS_IMAGE_MAGIC;
}

Format image_format_of(const Source& file) {
  return parse_image(file).trailer.format == HBS_FORMAT_IMAGE ? Format::image : Format::mcuboot_lms;
}

Container open_image(const Source& file, Scheme, const ContentFile&) {
  const Layout first = parse_image(file);
  const hbs_image_trailer& trailer = first.trailer;
  Container container;
  container.signatures = {signature_of(file, first)};
  // A verifier takes the first entry of the type that its key calls for, wherever that stands.
  for (const std::uint16_t type : signature_types) {
    const Layout other = parse_image(file, type);
    if (other.trailer.format != 0 && other.trailer.signature.offset != trailer.signature.offset) {
      container.signatures.push_back(signature_of(file, other));
    }
  }

  container.signed_fields = {"header", "body", "protected area"};
  container.unsigned_fields = {"key_hash", "image_hash", "image_size"};
  container.layout = {{"image_size", trailer.end},
                      {"key_hash", to_hex(read_span(file, trailer.key_hash))},
                      {"image_hash", to_hex(read_span(file, trailer.image_hash))}};
  return container;
}

Verified verify_image(Format format, const PublicKey& key, const Source& file,
                      const Policy& policy) {
  CallbackSource source{file};
  Bytes signature(largest_entry);
  Bytes chunk(chunk_size);
  hbs_image_request request{};
  request.source = source.callback();
  request.format = format == Format::image ? HBS_FORMAT_IMAGE : HBS_FORMAT_MCUBOOT_LMS;
  request.key = sign::key_view(key);
  request.min_security_counter = policy.min_security_counter;
  request.signature = {signature.data(), signature.size()};
  request.chunk = {chunk.data(), chunk.size()};
  request.options = sign::verifier_options(key);

  hbs_verifier verifier;
  hbs_image_info info;
  const hbs_verdict verdict = hbs_image_verify(&verifier, &request, &info);
  source.rethrow_failure();
  if (verdict.status == HBS_MALFORMED) {
    // A key with one level also stands for its bare form, which has an entry of its own.
    const std::optional<PublicKey> bare = convert(key, Scheme::lms);
    if (bare && bare != key && !policy.exact_scheme)
      return verify_image(format, *bare, file, policy);
    parse_image(file);  // Throws a more exact cause if the layout is at fault.
  }
  if (verdict.status == HBS_ROLLED_BACK) {
    throw Error{Failure::invalid,
                "the image is signed, but its security counter, " +
                    std::to_string(info.security_counter) + ", is below the minimum of " +
                    std::to_string(policy.min_security_counter),
                "use a newer image"};
  }
  return accept(sign::verdict_of(verifier, verdict), facts_of(info));
}

}  // namespace hbsign::formats
