// The parts of an image, and what may stand in the area that no signature covers.
#include <algorithm>
#include <exception>
#include <set>

#include "formats/image/image.hpp"
#include "formats/raw/raw.hpp"

namespace hbsign::formats {
namespace {

// What MCUboot's and Infineon's tools write there, besides hash-based signatures.
struct KnownEntry {
  std::uint16_t type;
  std::size_t least;  // Of its size.
  std::size_t most;
  bool repeats;                // Each signer may add one.
  std::string_view algorithm;  // If it is a signature.
};
constexpr KnownEntry known_entries[] = {
#include "formats/image/known_entries.inc"
};

const KnownEntry* known(const ImageEntry& entry) {
  const auto* found = std::ranges::find_if(known_entries, [&](const KnownEntry& row) {
    return row.type == entry.type && row.least <= entry.value.size() &&
           entry.value.size() <= row.most;
  });
  return found == std::end(known_entries) ? nullptr : found;
}

// The device's parser has checked that they lie inside the area.
std::vector<ImageEntry> entries_of_area(const Source& file, std::uint64_t first,
                                        std::uint64_t end) {
  const Bytes area = read_part(file, first, end - first);
  std::vector<ImageEntry> entries;
  for (std::size_t at = entry_start_size; at + entry_start_size <= area.size();) {
    const std::uint64_t start = read_little_endian(ByteView{area}.subspan(at, entry_start_size));
    at += entry_start_size;
    const ByteView value = ByteView{area}.subspan(at, std::min(start >> 16, area.size() - at));
    entries.push_back({static_cast<std::uint16_t>(start), to_bytes(value)});
    at += value.size();
  }
  return entries;
}

}  // namespace

void with_image_source(const Source& file,
                       const std::function<void(const hbs_image_source&)>& call) {
  struct Reads {
    const Source& file;
    std::exception_ptr failure;  // It must not unwind through C, so it waits here.
  } reads{file, nullptr};
  const auto read = [](void* context, std::uint64_t offset, std::uint8_t* out, std::size_t size) {
    Reads& self = *static_cast<Reads*>(context);
    try {
      self.file.read(offset, {out, size});
    } catch (...) {
      self.failure = std::current_exception();
    }
    return !self.failure;
  };
  call({read, &reads, file.size()});
  if (reads.failure) std::rethrow_exception(reads.failure);
}

bool looks_like_image(ByteView start) {
  return start.size() >= 4 && read_little_endian(start.first(4)) == HBS_IMAGE_MAGIC;
}

ImageLayout parse_image(const Source& file) {
  hbs_image_info info;
  hbs_image_trailer trailer;
  hbs_status status = HBS_MALFORMED;
  with_image_source(file,
                    [&](auto& source) { status = hbs_image_parse(&source, &info, &trailer); });
  if (status != HBS_READY) {
    throw malformed(looks_like_image(read_start(file, 4))
                        ? "the image is cut short, or its sizes contradict each other, or its "
                          "security counter is doubled or malformed"
                        : "the file does not start with an image header");
  }
  return {info, entries_of_area(file, info.signed_size - info.protected_size, info.signed_size),
          entries_of_area(file, info.signed_size, trailer.end), trailer.end};
}

std::optional<std::uint64_t> ImageLayout::signed_address() const {
  const auto entry = std::ranges::find(protected_entries, flash_address_entry, &ImageEntry::type);
  if (entry == protected_entries.end() || entry->value.size() != 4) return std::nullopt;
  return read_little_endian(entry->value);
}

const SignatureType* ImageEntry::hash_based() const {
  const SignatureType* found = std::ranges::find(signature_types, type, &SignatureType::type);
  return found == std::end(signature_types) ? nullptr : found;
}

std::string ImageEntry::algorithm() const {
  if (const SignatureType* kind = hash_based())
    return name_of(kind->scheme) + " (" + std::string{name_of(kind->format)} + ")";
  return std::string{known(*this) != nullptr ? known(*this)->algorithm : ""};
}

const char* ImageEntry::hash_function() const {
  constexpr const char* names[] = {"sha256", "sha384", "sha512"};
  return type >= HBS_TLV_SHA256 && type <= HBS_TLV_SHA256 + 2 ? names[type - HBS_TLV_SHA256]
                                                              : nullptr;
}

// Whoever adds an entry chooses its bytes, and a programmer writes them wherever the image lies.
void check_unprotected_entries(const std::vector<ImageEntry>& entries, const PublicKey& key) {
  check_count("the image", entries.size(), 2 * max_signers + 4, "unprotected entries");
  std::set<std::uint16_t> seen;
  for (const ImageEntry& entry : entries) {
    const KnownEntry* const row = known(entry);
    if (row != nullptr && (row->repeats || seen.insert(entry.type).second)) continue;
    if (const SignatureType* kind = entry.hash_based()) {
      if (!readings_of(entry.value, {kind->scheme}, key).empty()) continue;
      if (!readings_of(entry.value, {kind->scheme}, std::nullopt).empty()) continue;
    }
    throw Error{Failure::invalid,
                "the image has " + std::to_string(entry.value.size()) +
                    " unsigned bytes in an entry of the type " + tag_text(entry.type) +
                    (row != nullptr ? ", which is doubled"
                                    : ", which is no known hash, key or signature of that size"),
                "do not use it; data of your own belongs in the protected area"};
  }
}

// Nothing tells another key's signature from bytes of anyone's choice. So an area has room only for
// the signature that verifies, a successor's of that size, and what classical signers need.
void check_unprotected_size(std::size_t area_size, std::size_t signature_size) {
  const std::size_t room = signature_size + (8 << 10);
  if (area_size <= signature_size + room) return;
  throw Error{Failure::invalid,
              "an image may have at most " + std::to_string(room) +
                  " unsigned bytes beside a signature of " + std::to_string(signature_size) +
                  " bytes",
              "if all these signatures are meant, give each key an image of its own"};
}

bool has_its_hashes(const Source& image, const ImageLayout& layout) {
  std::set<std::uint16_t> seen;
  for (const ImageEntry& entry : layout.unprotected_entries) {
    if (entry.hash_function() == nullptr) continue;
    const Stream signed_bytes = part_of(stream_of(image), 0, layout.info.signed_size);
    if (!seen.insert(entry.type).second ||
        digest_of(entry.hash_function(), signed_bytes) != entry.value) {
      return false;
    }
  }
  return !seen.empty();
}

std::shared_ptr<const Source> in_clear(const Source& image, const ImageLayout& layout,
                                       const ContentFile& twin) {
  if (!layout.is_flagged_encrypted() || has_its_hashes(image, layout)) return nullptr;
  const auto lacks_twin = [](const std::string& cause) {
    return Error{Failure::invalid, cause,
                 "give --plain the image that the same imgtool command makes with --clear"};
  };
  if (!twin) throw lacks_twin("the image is encrypted, and its signatures cover the plain text");
  const std::shared_ptr<const Source> clear = flashed_bytes(twin());
  if (!looks_like_image(read_start(*clear, 4))) throw lacks_twin("the clear twin is not an image");
  const hbs_image_info its = parse_image(*clear).info;
  if (its.body_size > max_plain_size) {
    throw Error{Failure::usage, "the clear twin is larger than the limit of 16 MiB",
                "make the image without encryption"};
  }

  // Encryption pads the body with zeros to a whole block, which a twin may lack.
  constexpr std::uint32_t block_size = 16;
  Bytes body = read_part(*clear, its.header_size, its.body_size);
  if (layout.info.body_size >= its.body_size &&
      layout.info.body_size - its.body_size < block_size) {
    body.resize(layout.info.body_size);
    Bytes bytes;
    part_of(stream_of(image), 0, layout.end)([&](ByteView piece) { append(bytes, piece); });
    std::ranges::copy(body, bytes.begin() + layout.info.header_size);
    auto joined = std::make_shared<MemorySource>(std::move(bytes));
    if (has_its_hashes(*joined, layout)) return joined;
  }
  throw lacks_twin("the image does not have the hash that it states, even with the twin's body");
}

std::string version_text(const hbs_image_version& version) {
  return std::to_string(version.major) + "." + std::to_string(version.minor) + "." +
         std::to_string(version.revision) +
         (version.build == 0 ? "" : "+" + std::to_string(version.build));
}

}  // namespace hbsign::formats
