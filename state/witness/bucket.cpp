#include "state/witness/bucket.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <system_error>

#include "core/support/file.hpp"
#include "core/support/json.hpp"
#include "core/support/sha256.hpp"
#include "core/support/text.hpp"
#include "state/store/sql/wait.hpp"

namespace hbsign::state {
namespace {

constexpr std::chrono::seconds request_patience{20};
constexpr std::chrono::seconds side_patience{3};
constexpr std::chrono::seconds first_contact_patience{3};  // A wrong address is the likelier cause.
constexpr std::size_t max_answer = 256 << 20;

std::optional<std::string> setting(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>{value} : std::nullopt;
}

Error bad_setting(const std::string& cause, const std::string& hint) {
  return {Failure::usage, cause, hint, Reason::store_setup};
}

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](unsigned char one) {
    return std::isalnum(one) != 0 || punctuation.find(static_cast<char>(one)) != punctuation.npos;
  });
}

// The text of each element that `open` begins. No key or code of ours has a character that XML
// escapes.
std::vector<std::string> elements(const std::string& xml, const std::string& open) {
  std::vector<std::string> found;
  for (std::size_t at = 0; (at = xml.find(open, at)) != xml.npos;) {
    at += open.size();
    found.push_back(xml.substr(at, xml.find('<', at) - at));
  }
  return found;
}

// The rest of an error's body may repeat a credential.
std::string error_code(const std::string& xml) {
  const std::vector<std::string> codes = elements(xml, "<Code>");
  return !codes.empty() && codes[0].size() < 64 && is_made_of(codes[0], "") ? codes[0] : "";
}

Json credentials_file(const std::string& path) try {
  const File file = File::open(path, O_RDONLY);
  Secret content(64 << 10);
  std::size_t size = 0;
  while (const std::size_t count = file.read_some(std::span{content}.subspan(size))) size += count;
  content.resize(size);
  return object_or_null(text_of(to_utf8(content).value_or(Secret{})));
} catch (const std::system_error& cause) {
  throw bad_setting("cannot read the file in HBSIGN_S3_CREDENTIALS: " + cause.code().message(),
                    "check the path and its permissions");
}

}  // namespace

Bucket::Credentials Bucket::read_credentials() {
  auto user = setting("AWS_ACCESS_KEY_ID");
  auto secret = setting("AWS_SECRET_ACCESS_KEY");
  auto token = setting("AWS_SESSION_TOKEN");
  const std::optional<std::string> path = setting("HBSIGN_S3_CREDENTIALS");
  if (path) {
    const Json file = credentials_file(*path);
    user = text_at(file, "AccessKeyId");
    secret = text_at(file, "SecretAccessKey");
    token = text_at(file, "SessionToken");
  }
  if (!user || !secret) {
    throw path ? bad_setting("HBSIGN_S3_CREDENTIALS has no AccessKeyId and SecretAccessKey in JSON",
                             "write it with \"aws configure export-credentials --format process\"")
               : bad_setting("a bucket needs credentials",
                             "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a file "
                             "with HBSIGN_S3_CREDENTIALS");
  }
  const auto is_control = [](unsigned char one) { return std::iscntrl(one) != 0; };
  if (std::ranges::any_of(*user + *secret + token.value_or(""), is_control))
    throw bad_setting("the bucket's credentials have a line end in them", "take it out");
  return {*user + ':' + *secret, token.value_or("")};
}

Bucket::Bucket(const std::string& url, Hooks hooks)
    : hooks_{std::move(hooks)},
      description_{"the witness " + in_quotes(url)},
      client_{setting("AWS_CA_BUNDLE"), [] {}} {
  const std::string place = url.substr(std::string_view{"s3://"}.size());
  const std::string bucket = place.substr(0, place.find('/'));
  prefix_ = place.substr(std::min(bucket.size() + 1, place.size()));
  if (!prefix_.empty() && !prefix_.ends_with('/')) prefix_ += '/';
  const auto has = [&](const char* part) { return ('/' + prefix_).find(part) != prefix_.npos; };
  if (bucket.empty() || !is_made_of(place, "._-/") || has("//") || has("/./") || has("/../")) {
    throw bad_setting("the witness's S3 URL is malformed",
                      "write s3://BUCKET/PREFIX in letters, digits, dots, hyphens, underscores and "
                      "single slashes; credentials come from the environment");
  }

  const std::optional<std::string> server = setting("AWS_ENDPOINT_URL");
  region_ = setting("AWS_REGION").value_or(server ? "us-east-1" : "");
  if (region_.empty() || !is_made_of(region_, "-_")) {
    throw bad_setting("a bucket needs its region",
                      "set AWS_REGION, and AWS_ENDPOINT_URL if the server is not Amazon's");
  }
  if (server) {
    check_url(*server, "AWS_ENDPOINT_URL");
    endpoint_ = server->substr(0, server->find_last_not_of('/') + 1) + '/' + bucket;
  } else if (bucket.find('.') != bucket.npos) {  // No certificate covers it as a host's name.
    endpoint_ = "https://s3." + region_ + ".amazonaws.com/" + bucket;
  } else {
    endpoint_ = "https://" + bucket + ".s3." + region_ + ".amazonaws.com";
  }
  credentials_ = read_credentials();
}

Bucket::Answer Bucket::send_with(HttpClient& client, const std::string& path,
                                 const Bytes* content) const {
  const MemorySource body{content != nullptr ? *content : Bytes{}};
  HttpRequest request{.url = endpoint_ + '/' + path, .timeout = request_patience};
  request.aws_signature = {"aws:amz:" + region_ + ":s3", credentials_.user_and_secret};
  request.headers = {"x-amz-content-sha256: " +
                     to_hex(sha256(content != nullptr ? ByteView{*content} : ByteView{}))};
  if (!credentials_.session_token.empty())
    request.headers.push_back("x-amz-security-token: " + credentials_.session_token);
  if (content != nullptr) {
    request.method = "PUT";
    request.body = &body;
    request.body_type = "application/octet-stream";
    request.headers.emplace_back("If-None-Match: *");
  }
  Answer answer;
  answer.status = client.send(request, [&](unsigned, ByteView piece) {
    answer.body += text_of(piece);
    if (answer.body.size() <= max_answer) return;
    throw Error{Failure::unsafe, description_ + " has an object that is too large to be hbsign's",
                "find out who else writes to the bucket"};
  });
  return answer;
}

Bucket::Answer Bucket::send_once(const std::string& path, const Bytes* content) {
  const Wait wait{hooks_, patience};
  client_.set_checkpoint([&] {
    if (!wait.pause({})) wait.give_up({Failure::retry, description_ + " is too slow", "try again"});
  });
  Answer answer = send_with(client_, path, content);
  has_answered_ = true;
  return answer;
}

Bucket::Answer Bucket::send(const std::string& path, const Bytes* content,
                            const std::set<unsigned>& expected) {
  const Wait wait{hooks_};
  const Wait first_contact{hooks_, first_contact_patience};
  for (std::chrono::milliseconds pause{10};; pause = std::min(2 * pause, decltype(pause){1000})) {
    std::string cause;
    try {
      Answer answer = send_once(path, content);
      const std::string code = error_code(answer.status == 200 ? "" : answer.body);
      // Only that code says that an object is absent. Any other 404 may be of the bucket or a
      // proxy.
      if (expected.contains(answer.status) && (answer.status != 404 || code == "NoSuchKey"))
        return answer;
      if ((answer.status == 400 || answer.status == 403) && renew_credentials()) continue;
      const bool passes = answer.status == 408 || answer.status == 409 || answer.status == 429 ||
                          (answer.status >= 500 && answer.status != 501) ||
                          code == "RequestTimeout";
      if (!passes) throw refusal(answer);
      cause = "it answers with HTTP status " + std::to_string(answer.status);
    } catch (const ConnectionLost& lost) {
      cause = lost.what();
    }
    if ((has_answered_ ? wait : first_contact).pause(pause)) continue;
    wait.give_up({Failure::retry, "cannot use " + description_ + ": " + cause,
                  "check AWS_ENDPOINT_URL, the network and that the server is up, then try again"});
  }
}

bool Bucket::renew_credentials() try {
  const Credentials fresh = read_credentials();
  return std::exchange(credentials_, fresh) != fresh;
} catch (const Error&) {
  return false;  // A pipe can be read only once, and the server's refusal says more.
}

Error Bucket::refusal(const Answer& answer) const {
  const std::string code = error_code(answer.body);
  const std::string cause = description_ + " answers with HTTP status " +
                            std::to_string(answer.status) + (code.empty() ? "" : ", " + code);
  const auto is = [&](std::initializer_list<std::string_view> codes) {
    return std::ranges::count(codes, code) > 0;
  };
  if (answer.status == 501)
    return {Failure::unsafe, cause, "use a server that takes If-None-Match on a PUT"};
  if (is({"NoSuchBucket", "InvalidBucketName"}))
    return bad_setting(cause, "create the bucket, or correct its name");
  if (is({"ExpiredToken", "InvalidToken", "InvalidTokenId", "TokenRefreshRequired"}))
    return bad_setting(
        cause, "renew the credentials; HBSIGN_S3_CREDENTIALS is read again when they expire");
  if (is({"InvalidAccessKeyId", "SignatureDoesNotMatch"}))
    return bad_setting(cause, "check the credentials, and that they have not expired");
  if (is({"RequestTimeTooSkewed"})) return bad_setting(cause, "set this machine's clock");
  if (answer.status == 403)
    return bad_setting(cause,
                       "let these credentials get and put objects below the prefix, and list them");
  return bad_setting(cause, "check AWS_REGION and AWS_ENDPOINT_URL");
}

std::optional<Bytes> Bucket::get(const std::string& key) {
  const Answer answer = send(prefix_ + key, nullptr, {200, 404});
  return answer.status == 200 ? std::optional{to_bytes(bytes_of(answer.body))} : std::nullopt;
}

std::map<std::string, Bytes> Bucket::try_to_get(const std::vector<std::string>& keys) {
  if (side_clients_stopped_) return {};
  const auto deadline = std::chrono::steady_clock::now() + side_patience;
  const Hooks relayed{[this] { return side_clients_stopped_.load(); }};
  while (side_clients_.size() < keys.size())
    side_clients_.emplace_back(setting("AWS_CA_BUNDLE"),
                               [relayed] { relayed.stop_if_cancelled(); });

  std::vector<std::future<Answer>> answers(keys.size());
  for (std::size_t at = 0; at < keys.size(); ++at) {
    answers[at] = std::async(std::launch::async | std::launch::deferred, [&, at] {
      try {
        return send_with(side_clients_[at], prefix_ + keys[at], nullptr);
      } catch (const Error&) {
        return Answer{};
      }
    });
  }
  std::map<std::string, Bytes> objects;
  for (std::size_t at = 0; at < keys.size(); ++at) {
    while (answers[at].wait_for(std::chrono::milliseconds{100}) == std::future_status::timeout) {
      if (hooks_.cancelled() || std::chrono::steady_clock::now() > deadline)
        side_clients_stopped_ = true;
    }
    const Answer answer = answers[at].get();
    if (answer.status == 200) objects[keys[at]] = to_bytes(bytes_of(answer.body));
  }
  if (side_clients_stopped_) side_clients_.clear();
  hooks_.stop_if_cancelled();
  return objects;
}

bool Bucket::create(const std::string& key, const Bytes& content) {
  return send(prefix_ + key, &content, {200, 412}).status == 200;
}

// The parameters are in the order of their names, since older versions of libcurl sign them as
// given.
void Bucket::list(const std::string& prefix, Listing listing,
                  const std::function<bool(const std::string&)>& visit) {
  const bool by_folder = listing == Listing::folders;
  const std::string query = std::string{by_folder ? "delimiter=%2F&" : ""} + "list-type=2&" +
                            (listing == Listing::first_key ? "max-keys=1&" : "") +
                            "prefix=" + percent_encoded(prefix_ + prefix);
  for (std::string start_of_page = "?";;) {
    const Answer page = send(start_of_page + query, nullptr, {200});
    if (page.body.find("<ListBucketResult") == page.body.npos) throw refusal(page);
    const std::size_t start = by_folder ? page.body.find("<CommonPrefixes>") : 0;
    for (const std::string& key : elements(page.body.substr(std::min(start, page.body.size())),
                                           by_folder ? "<Prefix>" : "<Key>")) {
      if (key.starts_with(prefix_ + prefix) && !visit(key.substr(prefix_.size()))) return;
    }
    const std::vector<std::string> next = elements(page.body, "<NextContinuationToken>");
    if (next.empty() || next[0].empty()) return;
    start_of_page = "?continuation-token=" + percent_encoded(next[0]) + '&';
  }
}

std::optional<std::string> Bucket::first_key(const std::string& prefix) {
  std::optional<std::string> first;
  list(prefix, Listing::first_key, [&](const std::string& key) { return !(first = key); });
  return first;
}

std::vector<std::string> Bucket::keys(const std::string& prefix) {
  std::vector<std::string> all;
  list(prefix, Listing::keys, [&](const std::string& key) {
    all.push_back(key);
    return true;
  });
  return all;
}

std::vector<std::string> Bucket::folders(const std::string& prefix) {
  std::vector<std::string> names;
  list(prefix, Listing::folders, [&](const std::string& folder) {
    if (folder.ends_with('/')) names.push_back(folder.substr(0, folder.size() - 1));
    return true;
  });
  return names;
}

}  // namespace hbsign::state
