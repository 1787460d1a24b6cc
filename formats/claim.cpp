#include "formats/claim.hpp"

#include <algorithm>
#include <memory>

#include "core/support/sha256.hpp"

namespace hbsign::formats {

Stream stream_of(Bytes bytes) {
  return [shared = std::make_shared<const Bytes>(std::move(bytes))](const Sink& sink) {
    sink(*shared);
  };
}

Bytes read_container(const Source& file) {
  if (file.size() > max_container_size) {
    throw Error{Failure::usage,
                "the container has " + std::to_string(file.size()) +
                    " bytes, beyond the limit of " + std::to_string(max_container_size >> 20) +
                    " MiB",
                "large content needs a detached signature or an image, which have no such limit"};
  }
  return read_all(file);
}

const Source& open_detached(const ContentFile& content) {
  if (content) return content();
  throw Error{Failure::usage, "the signature is detached: it does not hold what was signed",
              "give the signed file as FILE, and the signature with --sig"};
}

void check_same_content(const Stream& attached, const Source& content) {
  Sha256 inside;
  Sha256 outside;
  attached([&](ByteView piece) { inside.update(piece); });
  content.stream([&](ByteView piece) { outside.update(piece); });
  if (inside.finish() != outside.finish()) {
    throw Error{Failure::invalid, "the file differs from the content inside its signature",
                "check that the signature belongs to this file; do not use the file as it is"};
  }
}

Bytes read_start(const Source& file, std::size_t size) {
  Bytes start(std::min<std::uint64_t>(size, file.size()));
  if (!start.empty()) file.read(0, start);
  return start;
}

}  // namespace hbsign::formats
