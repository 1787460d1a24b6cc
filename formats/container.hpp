// Signed files of any format.
#pragma once

#include "formats/claim.hpp"
#include "formats/envelope.hpp"

namespace hbsign::formats {

// The format of a container, going by its looks; nothing for a raw signature or any other file.
// Only for hints and descriptions: a verdict needs the format that the user named.
std::optional<Format> recognise(const Source& file);

// `file` is the signature or container, and `content` opens what a detached signature is about;
// both are borrowed. For the format raw, `scheme` is the signature's. Throws Error.
Container open_container(Format format, const Source& file, Scheme scheme,
                         const ContentFile& content);

// Whether `signature` has the sizes and type codes that `key` calls for.
bool signature_fits(const PublicKey& key, ByteView signature);

}  // namespace hbsign::formats
