// What the readers of all formats share.
#pragma once

#include "core/sign/verification.hpp"
#include "formats/envelope.hpp"
#include "formats/keys/public_key.hpp"
#include "formats/verify.hpp"

namespace hbsign::formats {

inline constexpr std::size_t max_signers = 16;

Error malformed(const std::string& cause);
Error not_its_content(const std::string& cause);

// Throws Error (invalid), which says that `whole` has more than `most` such `parts`.
void check_count(const std::string& whole, std::uint64_t count, std::size_t most,
                 const char* parts);

// All of a container that is parsed in memory. Throws Error beyond max_container_size.
Bytes read_container(const Source& file);

// The content of a detached signature. Throws Error if `content` is null.
const Source& open_detached(const ContentFile& content);

// What the options ask of a container's content, before and after its signature is judged.
void check_extractable(const Stream& attached, const VerifyOptions& options);
void check_same_content(const Stream& attached, const VerifyOptions& options);

// These return only if the signature is good. Otherwise they throw Error (invalid).
Verified accept(const sign::Verdict& verdict, Facts facts);
Verified accept_any(const Container& container, const PublicKey& key);

}  // namespace hbsign::formats
