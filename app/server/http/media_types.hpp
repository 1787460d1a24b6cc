// The headers that say what a body is, and what an answer may be (RFC 9110, Sections 8 and 12.5.1).
#pragma once

#include "app/server/http/exchange.hpp"

namespace hbsign::app::server {

// Whether the body starts with a manifest, and is not simply a file. Throws HttpError for one that
// is neither, since its wrapping would be signed.
bool has_manifest(const Exchange& exchange);

// Whether the caller prefers the signed file to JSON.
bool wants_file(const Exchange& exchange);

// Throws HttpError if it accepts neither.
void check_accept(const Exchange& exchange);

}  // namespace hbsign::app::server
