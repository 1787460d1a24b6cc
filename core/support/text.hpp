// The one place where the bytes of a file become text.
#pragma once

#include <optional>

#include "core/support/secret.hpp"
#include "core/support/stream.hpp"

namespace hbsign {

// Whether text that begins with `start` has the mark of UTF-16, or spells ASCII in it.
bool is_utf16(ByteView start);

// Passes the text of `file` to `sink` in constant memory: UTF-16 as UTF-8, and anything else as it
// is. Returns false at the first unit that is not UTF-16.
bool stream_utf8(const Source& file, const Sink& sink);

// The same for a small file, less its byte-order mark. It leaves no copy behind in memory.
std::optional<Secret> to_utf8(ByteView file);

}  // namespace hbsign
