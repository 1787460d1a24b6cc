#include <algorithm>
#include <map>

#include "formats/raw/raw.hpp"
#include "formats/wolfboot/wolfboot.hpp"

namespace hbsign::formats {
namespace {

class WolfbootHeader {
 public:
  explicit WolfbootHeader(const Source& file) : bytes_{read_header(file)} {
    // As the loader walks it: it skips padding and odd offsets, and takes a tag's first entry.
    for (std::size_t at = wolfboot::first_entry; at + entry_start_size <= bytes_.size();) {
      const std::uint64_t tag = read_little_endian(ByteView{bytes_}.subspan(at, 2));
      if (tag == 0) break;
      if (bytes_[at] == erased_flash || at % 2 != 0) {
        ++at;
        continue;
      }
      const std::size_t size = read_little_endian(ByteView{bytes_}.subspan(at + 2, 2));
      if (at + entry_start_size + size > bytes_.size()) break;
      const auto* digest = std::ranges::find(wolfboot::digests, tag, &wolfboot::Digest::tag);
      if (digest_ == nullptr && digest != std::end(wolfboot::digests)) {
        digest_ = digest;
        hashed_size_ = at;
      }
      entries_.emplace(tag, Entry{at + entry_start_size, size});
      at += entry_start_size + size;
    }
    if (digest_ == nullptr) throw malformed("wolfBoot's header has no digest");
  }

  std::size_t size() const { return bytes_.size(); }
  std::string hash() const { return std::string{digest_->hash}; }
  ByteView hashed_part() const { return ByteView{bytes_}.first(hashed_size_); }
  ByteView stated_digest() const { return value(digest_->tag); }

  // These are empty if there is no such entry.
  ByteView value(std::uint16_t tag) const {
    const auto entry = entries_.find(tag);
    if (entry == entries_.end()) return {};
    return ByteView{bytes_}.subspan(entry->second.offset, entry->second.size);
  }
  ByteView hashed_value(std::uint16_t tag) const {
    return entries_.contains(tag) && entries_.at(tag).offset <= hashed_size_ ? value(tag)
                                                                             : ByteView{};
  }

  std::uint64_t hashed_number(std::uint16_t tag, std::size_t width, const std::string& name) const {
    if (hashed_value(tag).size() == width) return read_little_endian(hashed_value(tag));
    throw malformed("the signed part of wolfBoot's header has no well-formed " + name);
  }

  // The loader finds an entry wherever it stands, and would hand out an unsigned one as if signed.
  bool has_only_signatures_after_digest() const {
    Bytes rest = bytes_;
    const auto blank_out = [&](std::uint16_t tag, std::size_t most) {
      if (!entries_.contains(tag) || entries_.at(tag).size > most) return;
      const auto [offset, size] = entries_.at(tag);
      std::ranges::fill(std::span{rest}.subspan(offset - entry_start_size, entry_start_size + size),
                        erased_flash);
    };
    constexpr std::size_t largest_policy = 4 + 512;  // A mask of PCRs, and RSA-4096.
    constexpr std::size_t largest_other = 4627;      // ML-DSA-87.
    const auto most = [&](std::uint16_t tag) -> std::size_t {
      const std::vector schemes{Scheme::hss, Scheme::xmss, Scheme::xmssmt};
      return readings_of(value(tag), schemes, std::nullopt).empty() ? largest_other : UINT16_MAX;
    };
    blank_out(digest_->tag, UINT16_MAX);
    blank_out(wolfboot::signature, most(wolfboot::signature));
    blank_out(wolfboot::policy_signature, largest_policy);
    if (!hashed_value(wolfboot::second_type).empty())
      blank_out(wolfboot::second_signature, most(wolfboot::second_signature));
    return std::ranges::all_of(ByteView{rest}.subspan(hashed_size_),
                               [](auto byte) { return byte == erased_flash; });
  }

 private:
  // Its size is stored nowhere: it is all that precedes the firmware.
  static Bytes read_header(const Source& file) {
    const Bytes start = read_start(file, wolfboot::first_entry);
    if (start.size() < wolfboot::first_entry || !looks_like_wolfboot(start)) {
      throw malformed("the file does not start with wolfBoot's header");
    }
    const std::uint64_t firmware_size = read_little_endian(ByteView{start}.last(4));
    if (file.size() < wolfboot::first_entry + firmware_size)
      throw malformed("the image is cut short");
    if (file.size() - firmware_size > wolfboot::max_header_size) {
      throw malformed(
          "the image's header is larger than the limit of 1 MiB, or bytes follow the firmware");
    }
    Bytes header = read_start(file, file.size() - firmware_size);
    std::ranges::copy(start, header.begin());  // What was judged is what will be hashed.
    return header;
  }

  struct Entry {
    std::size_t offset;
    std::size_t size;
  };
  Bytes bytes_;
  std::map<std::uint64_t, Entry> entries_;
  const wolfboot::Digest* digest_ = nullptr;
  std::size_t hashed_size_ = 0;
};

// A hybrid image has two.
struct SignerTags {
  std::uint16_t type;
  std::uint16_t key_hash;
  std::uint16_t signature;
};
constexpr SignerTags signer_tags[] = {
    {wolfboot::image_type, wolfboot::key_hash, wolfboot::signature},
    {wolfboot::second_type, wolfboot::second_key_hash, wolfboot::second_signature}};

std::uint32_t version_of(const WolfbootHeader& header) {
  return static_cast<std::uint32_t>(header.hashed_number(wolfboot::version, 4, "version"));
}

Facts facts_of(const WolfbootHeader& header, const SignerTags& tags, std::uint64_t body_size) {
  Facts facts{{"image_version", std::to_string(version_of(header))},
              {"partition", header.hashed_number(wolfboot::image_type, 2, "image type") & 0xf},
              {"hash_function", header.hash()},
              {"key_hash", to_hex(header.hashed_value(tags.key_hash))},
              {"body_size", body_size}};
  if (const ByteView time = header.hashed_value(wolfboot::timestamp); time.size() == 8) {
    facts.emplace_back("timestamp", read_little_endian(time));
  }
  facts.emplace_back("hybrid", !header.hashed_value(wolfboot::second_type).empty());
  return facts;
}

Container container_of(const WolfbootHeader& header, const Source& file, Scheme scheme) {
  const Bytes digest = digest_of(header.hash(), [&](const Sink& sink) {
    sink(header.hashed_part());
    part_of(stream_of(file), header.size())(sink);
  });
  // The loader compares the two, so a good signature is not enough.
  const auto check_digest =
      [intact = std::ranges::equal(digest, header.stated_digest())](const PublicKey&) {
        if (!intact) throw malformed("the image does not have the digest that its header states");
      };

  Container container;
  container.signed_fields = {"header up to the digest", "firmware"};
  container.unsigned_fields = {"header_size", "image_hash", "image_size"};
  container.layout = {{"header_size", header.size()},
                      {"image_size", file.size()},
                      {"image_hash", to_hex(header.stated_digest())}};
  for (const SignerTags& tags : signer_tags) {
    const ByteView type = header.hashed_value(tags.type);
    const ByteView signature = header.value(tags.signature);
    if (type.size() != 2 || signature.empty() ||
        (type[1] != wolfboot::hss && type[1] != wolfboot::xmss))
      continue;
    const Scheme of_xmss = scheme == Scheme::xmssmt ? scheme : Scheme::xmss;  // They share a code.
    container.signatures.push_back(
        {type[1] == wolfboot::hss ? Scheme::hss : of_xmss, to_bytes(signature), stream_of(digest),
         facts_of(header, tags, file.size() - header.size()), check_digest});
  }
  if (container.signatures.empty()) {
    for (auto& fact : facts_of(header, signer_tags[0], file.size() - header.size()))
      container.layout.push_back(std::move(fact));
  }
  return container;
}

}  // namespace

bool looks_like_wolfboot(ByteView start) { return text_of(start).starts_with(wolfboot::magic); }

Container open_wolfboot(const Source& file, Scheme scheme, const ContentFile&) {
  return container_of(WolfbootHeader{file}, file, scheme);
}

Verified verify_wolfboot(Format, const PublicKey& key, const Source& file,
                         const VerifyOptions& options) {
  const WolfbootHeader header{file};
  const Container container = container_of(header, file, key.scheme);
  if (container.signatures.empty()) throw malformed("the image has no hash-based signature");
  Verified verified = accept_any(container, key);
  if (!header.has_only_signatures_after_digest()) {
    throw malformed("wolfBoot's header holds unsigned data after its digest");
  }
  check_not_rolled_back(version_of(header), options);
  return verified;
}

}  // namespace hbsign::formats
