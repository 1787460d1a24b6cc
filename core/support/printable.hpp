// Users' text, kept as text wherever it is shown.
#pragma once

#include <string>
#include <string_view>

namespace hbsign {

// For a terminal: controls, direction overrides and invalid UTF-8 become \xNN.
std::string printable(std::string_view text);

// For JSON, which escapes controls itself: only invalid UTF-8 becomes \xNN.
std::string valid_utf8(std::string_view text);

// As in_quotes(), for text that one person wrote and another judges by what stands beside it. A
// quotation mark inside becomes \x22, so that the text cannot seem to end early.
std::string in_safe_quotes(std::string_view text);

}  // namespace hbsign
