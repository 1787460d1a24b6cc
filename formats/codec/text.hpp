// Lines of text as editors save them.
#pragma once

#include <optional>
#include <string>

#include "core/support/error.hpp"
#include "core/support/stream.hpp"

namespace hbsign::formats {

bool is_control(unsigned char character);

std::string_view trim(std::string_view text, std::string_view blanks = " \t");
std::string upper_case(std::string text);

// The lines that are not blank, without the blanks and quotes around them. They end in LF, CRLF or
// CR. Holds `file` in memory, and returns false if it is not what its byte-order mark says. It
// stops when `visit` returns false.
bool for_each_line(const Source& file, const std::function<bool(std::string_view)>& visit);

// Those lines, each ended by LF, or nothing if they are not text.
std::optional<std::string> as_text(ByteView bytes);

// For a file that could not be read: what a shell, a log or an editor did to it, if that shows.
std::optional<Error> misspelling(ByteView file, const std::string& subject);

}  // namespace hbsign::formats
