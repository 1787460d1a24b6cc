#include "app/client/remote_issuer.hpp"

#include "app/wire/request_json.hpp"
#include "app/wire/wire.hpp"
#include "core/support/secret.hpp"
#include "formats/verify.hpp"

namespace hbsign::app {

RemoteIssuer::RemoteIssuer(Remote remote, const std::string& key, state::Request request, Json form)
    : remote_{std::move(remote)},
      key_{remote_.key(key)},
      request_{std::move(request)},
      form_(std::move(form)) {
  if (request_.id.empty()) request_.id = "auto-" + unique_name();
}

std::vector<Bytes> RemoteIssuer::earlier_hashes() {
  std::vector<Bytes> hashes;
  for (const Json& line : call(/*asks_earlier=*/true, [](std::size_t, std::size_t) {}))
    hashes.push_back(bytes_in(line, "output_sha256"));
  return hashes;
}

std::vector<IssuedCertificate> RemoteIssuer::issue(const BatchProgress& progress) try {
  std::vector<IssuedCertificate> issued;
  for (Json& line : call(/*asks_earlier=*/false, progress)) {
    Bytes file = bytes_in(line, "certificate");
    formats::verify(formats::Format::x509, key_.public_key, MemorySource{file});
    learn_range(key_, line);
    line.erase("certificate");
    issued.push_back({std::move(file), std::move(line)});
  }
  return issued;
} catch (const Error& error) {
  if (error.failure() != Failure::retry && error.failure() != Failure::interrupted) throw;
  throw error.with_hint("with --request-id " + in_quotes(request_.id) +
                        " this call goes on where it stopped");
}

std::vector<Json> RemoteIssuer::call(bool asks_earlier, const BatchProgress& progress) {
  Json manifest = request_to_json(request_, {});
  manifest["certificate"] = form_;
  manifest["asks_earlier"] = asks_earlier;
  Bytes body = to_bytes(bytes_of(json_line(manifest) + '\n'));
  for (const state::Item& item : request_.items) append(body, read_all(*item.content));

  std::vector<Json> lines;
  const auto take = [&](const Json& line) {
    if (lines.size() == request_.items.size()) throw unexpected_answer("has too many results");
    lines.push_back(line);
    progress(lines.size(), request_.items.size());
  };
  remote_.post(Remote::path_of_key(key_.name) + "/issue", MemorySource{std::move(body)}, take,
               /*may_take_long=*/key_.parameters.levels() > 1);
  if (lines.size() != request_.items.size()) throw unexpected_answer("lacks a result");
  return lines;
}

}  // namespace hbsign::app
