#include "app/server/received_call.hpp"

#include <sstream>

#include "app/server/http/media_types.hpp"
#include "app/wire/earlier_tries.hpp"
#include "app/wire/limits.hpp"
#include "core/support/http_client.hpp"

namespace hbsign::app::server {
namespace {

constexpr std::size_t max_file_name = 4096;

void require_of_call(bool holds, const std::string& fault, unsigned status = 400) {
  if (!holds) throw HttpError{status, malformed_call(fault)};
}

// Each file's envelope holds a header and a copy of the options, however short the file is.
std::uint64_t wrapping_of(const state::Request& request, std::uint64_t option_files) {
  std::uint64_t each = option_files + request.options.header_size.value_or(0);
  if (request.options.add_signature) each += UINT16_MAX;  // It keeps the image's own TLV area.
  for (const auto& [name, value] : formats::listed(request.options)) {
    if (const auto* const text = std::get_if<std::string>(&value)) each += text->size();
  }
  return each * request.items.size();
}

// The manifest that a query stands for.
Json manifest_of(const std::string& query) {
  Json options = Json::object();
  std::string file = "-";
  std::istringstream parts{query};
  for (std::string part; std::getline(parts, part, '&');) {
    const std::size_t equals = part.find('=');
    const std::string name = percent_decoded(part.substr(0, equals));
    const std::string value = percent_decoded(part.substr(equals + 1));
    require_of_call(!options.contains(name), "has " + in_quotes(name) + " twice");
    if (name == "file" && equals != part.npos) {
      file = value;
    } else {
      options[name] = equals == part.npos ? Json::array() : Json::array({value});
    }
  }
  return Json::object(
      {{"options", options}, {"files", Json::array({Json::object({{"name", file}})})}});
}

}  // namespace

ReceivedCall::ReceivedCall(Exchange& exchange, const std::string& query, bool issues, Checks checks)
    : issues_{issues}, checks_{std::move(checks)} {
  require_of_call(exchange.has_body(), "has no content", 411);
  check_accept(exchange);
  if (!has_manifest(exchange)) begin(manifest_of(query));
  require_of_call(spool_ || query.empty(), "has both a manifest and a query");
  std::string line;
  exchange.read_body([&](ByteView piece) {
    if (spool_) return spool_->add(piece);
    const std::size_t end = text_of(piece).find('\n');
    line += text_of(piece).substr(0, end);
    require_of_call(line.size() <= limits::manifest, "has too large a manifest", 413);
    if (line.size() > limits::step) checks_.needs_memory();
    if (end == std::string::npos) return;
    begin(parse_json(line, "the manifest"));
    spool_.value().add(piece.subspan(end + 1));
  });
  require_of_call(spool_.has_value(), "has no line end after its manifest");
  share_out_content();
}

// The files of options have yet to arrive, so this first reading only adds up their sizes.
void ReceivedCall::begin(Json manifest) {
  manifest_ = std::move(manifest);
  std::uint64_t option_files = 0;
  request_ = request_from_json(manifest_, [&](const RequestOption& option, const Json& value) {
    const std::optional<std::string> hex = text_at(value, "hex");
    const std::uint64_t size = hex ? hex->size() / 2 : whole_at(value, "size").value_or(UINT64_MAX);
    require_of_call(size <= option.file_limit && from_hex(hex.value_or("")),
                    "has a wrong value for " + in_quotes(option.name));
    option_files += size;
    return Bytes{};
  });
  require_of_call(!request_.items.empty() && request_.items.size() <= limits::files,
                  "must have 1 to " + std::to_string(limits::files) + " files");
  for (const state::Item& item : request_.items) {
    require_of_call(!item.name.empty() && item.name.size() <= max_file_name, "lacks a file's name");
  }
  if (const auto id = retry_id()) check_request_id(*id);
  const Json& options = member(manifest_, "options");
  require_of_call(!issues_ || options.size() == options.count("request-id"),
                  "has an option that means nothing to a certificate");
  checks_.allow(*this);

  const std::uint64_t wrapping = wrapping_of(request_, option_files);
  require_of_call(wrapping <= limits::wrapping,
                  "adds more than " + std::to_string(limits::wrapping >> 20) +
                      " MiB of headers and options to its files",
                  413);
  if (wrapping > limits::large_wrapping) checks_.needs_memory();
  spool_.emplace(checks_.abandoned);
}

void ReceivedCall::share_out_content() {
  const Spool& spool = spool_.value();
  std::uint64_t offset = 0;
  const auto next_part = [&](const Json& file) {
    const std::uint64_t size = whole_at(file, "size").value_or(spool.size() - offset);
    require_of_call(size <= spool.size() - offset, "has less content than its manifest lists");
    return parts_.emplace_back(spool.part(std::exchange(offset, offset + size), size));
  };
  request_ = request_from_json(manifest_, [&](const RequestOption&, const Json& value) {
    const std::optional<std::string> hex = text_at(value, "hex");
    return hex ? from_hex(*hex).value() : read_all(*next_part(value));
  });
  require_of_call(!issues_ || spool.size() <= limits::wrapping, "has too many bytes of requests",
                  413);
  if (issues_ && spool.size() > limits::large_wrapping) checks_.needs_memory();
  const Json& files = list_at(manifest_, "files");
  for (std::size_t item = 0; item < files.size(); ++item) {
    require_of_call(files.size() == 1 || whole_at(files[item], "size"), "lacks a file's size");
    const Source& content = *(request_.items[item].content = next_part(files[item]));
    if (is_decoded_in_memory(request_.format, content)) checks_.needs_memory();
  }
  require_of_call(offset == spool.size(), "has more content than its manifest lists");
}

std::string ReceivedCall::derived_id() const {
  Json options =
      member(manifest_, "options").is_null() ? Json::object() : member(manifest_, "options");
  options.erase("dry-run");  // A dry run has the id of the call that it stands for.
  Sha256 all;
  all.update(sha256(bytes_of(json_line(options))));
  for (const auto& part : parts_) all.update(sha256_of(stream_of(*part)));
  return "auto-" + to_hex(all.finish()).substr(0, 24);
}

}  // namespace hbsign::app::server
