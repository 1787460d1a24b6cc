// What the readers of all boot loaders' images share: a signed image as a programmer would put it
// into flash.
#pragma once

#include "formats/firmware/file_types.hpp"
#include "formats/reading.hpp"

namespace hbsign::formats {

// The bytes that a file puts in flash. Borrows `file`. Throws Error (invalid) for bad records.
std::shared_ptr<const Source> flashed_bytes(const Source& file);

// open_container() and verify() for the formats of the kind `image`.
Container open_flashed(Format format, const Source& file, Scheme, const ContentFile& content);
Verified verify_flashed(Format format, const PublicKey& key, const Source& file,
                        const VerifyOptions& options);

void check_not_rolled_back(std::uint32_t security_counter, const VerifyOptions& options);

}  // namespace hbsign::formats
