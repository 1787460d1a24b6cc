#include <algorithm>
#include <exception>

#include "core/support/sha256.hpp"
#include "formats/image.hpp"
#include "formats/scheme.hpp"

namespace hbsign::formats {
namespace {

constexpr std::size_t kChunkSize = 64 << 10;
constexpr std::size_t kLargestEntry = 65535;
constexpr std::uint16_t kSignatureTypes[] = {HBS_TLV_SIGNATURE(HBS_LMS), HBS_TLV_SIGNATURE(HBS_HSS),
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
Layout parse(const Source& file, std::optional<std::uint16_t> type) {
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

Layout parse(const Source& file) {
  const Layout layout = parse(file, std::nullopt);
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
  const hbs_image_version& version = info.version;
  std::string version_text = std::to_string(version.major) + "." + std::to_string(version.minor) +
                             "." + std::to_string(version.revision);
  if (version.build != 0) version_text += "+" + std::to_string(version.build);

  Facts facts{{"image_version", version_text}};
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

Claim claim_of(const Source& file, const Layout& layout) {
  const auto& [info, trailer] = layout;
  Claim claim;
  claim.scheme = scheme_of(trailer.scheme);
  claim.signature = read_span(file, trailer.signature);
  claim.facts = facts_of(info);
  claim.message = [&file, size = info.signed_size](const Sink& sink) {
    stream_start(file, size, sink);
  };
  if (trailer.format == HBS_FORMAT_MCUBOOT_LMS) {
    claim.message = [signed_bytes = claim.message](const Sink& sink) {
      Sha256 hash;
      signed_bytes([&](ByteView piece) { hash.update(piece); });
      sink(hash.finish());
    };
  }
  return claim;
}

}  // namespace

bool looks_like_image(ByteView start) {
  if (start.size() < 4) return false;
  const Bytes magic{start[3], start[2], start[1], start[0]};
  return read_big_endian(magic) == HBS_IMAGE_MAGIC;
}

Format image_format_of(const Source& file) {
  return parse(file).trailer.format == HBS_FORMAT_IMAGE ? Format::image : Format::mcuboot_lms;
}

Container open_image(const Source& file) {
  const Layout first = parse(file);
  const hbs_image_trailer& trailer = first.trailer;
  Container container;
  container.claims = {claim_of(file, first)};
  // A verifier takes the first entry of the type that its key calls for, wherever that stands.
  for (const std::uint16_t type : kSignatureTypes) {
    const Layout other = parse(file, type);
    if (other.trailer.format != 0 && other.trailer.signature.offset != trailer.signature.offset) {
      container.claims.push_back(claim_of(file, other));
    }
  }

  container.signed_fields = {"header", "body", "protected area"};
  container.unsigned_fields = {"key_hash", "image_hash", "image_size"};
  container.layout = {{"image_size", trailer.end},
                      {"key_hash", to_hex(read_span(file, trailer.key_hash))},
                      {"image_hash", to_hex(read_span(file, trailer.image_hash))}};
  return container;
}

ImageCheck::ImageCheck(const Source& file, Format format, PublicKey key,
                       std::uint32_t min_security_counter, const hbs_options* options)
    : key_{std::move(key)}, signature_(kLargestEntry) {
  CallbackSource source{file};
  Bytes chunk(kChunkSize);
  hbs_image_request request{};
  request.source = source.callback();
  request.format = format == Format::image ? HBS_FORMAT_IMAGE : HBS_FORMAT_MCUBOOT_LMS;
  request.key = {verifier_scheme(key_.scheme), key_.bytes.data(), key_.bytes.size()};
  request.min_security_counter = min_security_counter;
  request.signature = {signature_.data(), signature_.size()};
  request.chunk = {chunk.data(), chunk.size()};
  request.options = options;
  verdict_ = hbs_image_verify(&verifier_, &request, &info_);
  source.rethrow_failure();
}

Facts ImageCheck::facts() const { return facts_of(info_); }

}  // namespace hbsign::formats
