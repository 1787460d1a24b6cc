// The one place where the bytes of a file become text: UTF-8, or what a byte-order mark says.
#pragma once

#include <optional>

#include "core/support/secret.hpp"
#include "core/support/stream.hpp"

namespace hbsign {

bool is_utf16(ByteView start);  // Whether it has the mark of UTF-16, or that of UTF-32.

// The text without its mark. Nothing if it is not what the mark says. It leaves no copy in memory.
std::optional<Secret> to_utf8(ByteView file);

// The same for text that is no secret. UTF-8 is passed on in constant memory.
bool stream_utf8(const Source& file, const Sink& sink);

}  // namespace hbsign
