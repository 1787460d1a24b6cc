#include "app/server/http/media_types.hpp"

#include <sstream>

#include "app/wire/wire.hpp"

namespace hbsign::app::server {
namespace {

// In lower case, and with no blanks.
std::string plain_header(const Exchange& exchange, const std::string& name) {
  std::string text;
  for (const char byte : exchange.header(name)) {
    if (byte != ' ' && byte != '\t')
      text += static_cast<char>(std::tolower(static_cast<unsigned char>(byte)));
  }
  return text;
}

// The weight that Accept gives to the first of `ranges` that it lists, or else 0.
double weight_of(const Exchange& exchange, std::initializer_list<std::string_view> ranges) {
  for (const std::string_view range : ranges) {
    std::istringstream list{plain_header(exchange, "Accept")};
    for (std::string item; std::getline(list, item, ',');) {
      if (item.substr(0, item.find(';')) != range) continue;
      const std::size_t at = item.find(";q=");
      return at == item.npos ? 1 : std::strtod(&item[at + 3], nullptr);
    }
  }
  return 0;
}

double weight_of_json(const Exchange& exchange) {
  return weight_of(exchange, {lines_type, "application/json", "application/*", "*/*"});
}

}  // namespace

bool has_manifest(const Exchange& exchange) {
  const std::string coding = plain_header(exchange, "Content-Encoding");
  std::string type = plain_header(exchange, "Content-Type");
  type.resize(std::min(type.find(';'), type.size()));
  // The last is what curl and wget call any file that they send.
  const bool is_file =
      type.empty() || type == file_type || type == "application/x-www-form-urlencoded";
  if ((is_file || type == call_type) && (coding.empty() || coding == "identity")) return !is_file;
  throw HttpError{
      415,
      {Failure::usage, "the body has a type or coding that the service does not take",
       std::string{"send the file's own bytes as "} + file_type + ", with no form or compression"}};
}

bool wants_file(const Exchange& exchange) {
  const double weight = weight_of(exchange, {file_type});
  return weight > 0 && weight >= weight_of_json(exchange);
}

void check_accept(const Exchange& exchange) {
  if (exchange.header("Accept").empty() || wants_file(exchange) || weight_of_json(exchange) > 0)
    return;
  throw HttpError{
      406,
      {Failure::usage, "the call accepts no type that the service gives",
       std::string{"accept "} + file_type + " for the signed file, or application/json"}};
}

}  // namespace hbsign::app::server
