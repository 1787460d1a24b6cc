// Lines of text as editors, shells and CI systems save them.
#pragma once

#include <optional>
#include <string>

#include "core/support/stream.hpp"

namespace hbsign::formats {

// Splits text in constant memory. Lines end in LF, CRLF, CR or a literal "\n", and lose the blanks
// around them. Returns false if `file` is broken UTF-16, and throws Error for a line over 1 MiB.
bool for_each_line(const Source& file, const std::function<void(std::string_view)>& visit);

bool is_control(unsigned char character);

std::string_view trim(std::string_view text, std::string_view blanks = " ");

// The lines of `bytes`, each ended by LF, or nothing if they are not text.
std::optional<std::string> as_text(ByteView bytes);

}  // namespace hbsign::formats
