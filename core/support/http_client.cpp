#include "core/support/http_client.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "core/support/shared_library.hpp"

namespace hbsign {
namespace {

constexpr SharedLibrary libcurl{"libcurl.so.4", "install it; Debian's package is libcurl4"};
#define LIBCURL(name) LOADED(libcurl, name)

constexpr std::size_t max_fetched = 1 << 20;
constexpr std::size_t small_body = 64 << 10;
constexpr unsigned max_redirects = 5;
constexpr long connect_seconds = 15;
constexpr long silent_seconds = 120;

// Empty if the URL is malformed or has no such part.
std::string url_part(const std::string& url, CURLUPart which) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed{LIBCURL(curl_url)(),
                                                        LIBCURL(curl_url_cleanup)};
  char* part = nullptr;
  if (LIBCURL(curl_url_set)(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
      LIBCURL(curl_url_get)(parsed.get(), which, &part, 0) != CURLUE_OK) {
    return {};
  }
  return std::unique_ptr<char, void (*)(void*)>{part, LIBCURL(curl_free)}.get();
}

bool names_loopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

// Reading a whole bundle takes libcrypto longer than all the rest of a call, so Debian's folder of
// single certificates comes first. Then the bundles of Fedora, SUSE and the rest: libcurl
// knows only the place on the system that built it, and the portable archive runs on others.
const char* system_ca_location() {
  if (access("/etc/ca-certificates.conf", F_OK) == 0 && access("/usr/bin/dpkg", F_OK) == 0) {
    return "/etc/ssl/certs/";
  }
  for (const char* path : {"/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return "/etc/ssl/certs/ca-certificates.crt";
}

CURL* new_handle() {
  static const CURLcode started = LIBCURL(curl_global_init)(CURL_GLOBAL_DEFAULT);
  CURL* const handle = started == CURLE_OK ? LIBCURL(curl_easy_init)() : nullptr;
  return handle != nullptr ? handle : throw std::bad_alloc{};
}

// What libcurl's callbacks share. No exception may pass through its C frames.
struct Transfer {
  CURL* handle;
  const Source* body;
  const std::function<void(unsigned, ByteView)>& sink;
  const std::function<void()>& checkpoint;
  std::uint64_t sent = 0;
  std::exception_ptr failure = nullptr;

  unsigned status(CURLINFO whose = CURLINFO_RESPONSE_CODE) const {
    long code = 0;
    LIBCURL(curl_easy_getinfo)(handle, whose, &code);
    return static_cast<unsigned>(code);
  }

  static std::size_t read(std::uint8_t* out, std::size_t, std::size_t room, Transfer* self) try {
    const std::size_t count = std::min<std::uint64_t>(room, self->body->size() - self->sent);
    self->body->read(self->sent, {out, count});
    self->sent += count;
    return count;
  } catch (...) {
    self->failure = std::current_exception();
    return CURL_READFUNC_ABORT;
  }

  static int seek(Transfer* self, curl_off_t offset, int) {
    self->sent = static_cast<std::uint64_t>(offset);
    return CURL_SEEKFUNC_OK;
  }

  static std::size_t write(const std::uint8_t* in, std::size_t, std::size_t count,
                           Transfer* self) try {
    self->sink(self->status(), {in, count});
    return count;
  } catch (...) {
    self->failure = std::current_exception();
    return 0;
  }

  static int progress(Transfer* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) try {
    self->checkpoint();
    return 0;
  } catch (...) {
    self->failure = std::current_exception();
    return 1;
  }
};

[[noreturn]] void throw_for(CURLcode code, const std::string& cause) {
  if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
    throw Error{Failure::usage, cause,
                "check the URL; "
                "a service's private CA goes in --server-ca, and any other among the system's"};
  }
  throw ConnectionLost{Failure::retry, cause, "check the URL, the network and HTTPS_PROXY"};
}

}  // namespace

void check_url(const std::string& url, const std::string& what) {
  const std::string scheme = url_part(url, CURLUPART_SCHEME);
  if ((scheme != "https" && scheme != "http") || url.find('\0') != url.npos ||
      !url_part(url, CURLUPART_USER).empty() || !url_part(url, CURLUPART_PASSWORD).empty()) {
    throw Error{Failure::usage, what + " is not a URL of the form https://HOST:PORT",
                "write it so, with no user or password in it"};
  }
  if (scheme == "http" && !names_loopback(url_part(url, CURLUPART_HOST))) {
    throw Error{Failure::usage, what + " is plain HTTP, which is for loopback only",
                "use https://"};
  }
}

std::optional<std::string> ca_file_of_environment() {
  for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (const char* const path = std::getenv(name); path != nullptr && *path != '\0') return path;
  }
  return std::nullopt;
}

std::string percent_encoded(const std::string& text) {
  const std::unique_ptr<char, void (*)(void*)> encoded{
      LIBCURL(curl_easy_escape)(nullptr, text.c_str(), static_cast<int>(text.size())),
      LIBCURL(curl_free)};
  return encoded ? encoded.get() : throw std::bad_alloc{};
}

std::string percent_decoded(const std::string& text) {
  int size = 0;
  const std::unique_ptr<char, void (*)(void*)> decoded{
      LIBCURL(curl_easy_unescape)(nullptr, text.c_str(), static_cast<int>(text.size()), &size),
      LIBCURL(curl_free)};
  if (!decoded) throw std::bad_alloc{};
  return {decoded.get(), static_cast<std::size_t>(size)};
}

HttpClient::HttpClient(const std::optional<std::string>& ca_file, std::function<void()> checkpoint)
    : checkpoint_{std::move(checkpoint)},
      authorities_{ca_file.value_or(system_ca_location())},
      handle_{new_handle(), LIBCURL(curl_easy_cleanup)} {}

unsigned HttpClient::send(const HttpRequest& request,
                          const std::function<void(unsigned, ByteView)>& sink) {
  check_url(request.url, "the address");
  LIBCURL(curl_easy_reset)(handle_.get());
  const auto set = [&](CURLoption option, auto value) {
    const CURLcode code = LIBCURL(curl_easy_setopt)(handle_.get(), option, value);
    if (code != CURLE_OK) throw std::runtime_error{LIBCURL(curl_easy_strerror)(code)};
  };
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{nullptr, LIBCURL(curl_slist_free_all)};
  const auto add_header = [&](const std::string& line) {
    headers.reset(LIBCURL(curl_slist_append)(headers.release(), line.c_str()));
  };
  Transfer transfer{handle_.get(), request.body, sink, checkpoint_};
  std::array<char, CURL_ERROR_SIZE> message{};

  set(CURLOPT_URL, request.url.c_str());
  // A proxy would see a plain request, and its token.
  if (url_part(request.url, CURLUPART_SCHEME) == "http") set(CURLOPT_PROXY, "");
  const char* const folder = authorities_.ends_with('/') ? authorities_.c_str() : nullptr;
  const char* const bundle = folder == nullptr ? authorities_.c_str() : nullptr;
  for (const CURLoption option : {CURLOPT_CAPATH, CURLOPT_PROXY_CAPATH}) set(option, folder);
  for (const CURLoption option : {CURLOPT_CAINFO, CURLOPT_PROXY_CAINFO}) set(option, bundle);
  set(CURLOPT_ERRORBUFFER, message.data());
  set(CURLOPT_USERAGENT, "hbsign/" HBSIGN_VERSION);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_CONNECTTIMEOUT, connect_seconds);
  set(CURLOPT_TIMEOUT, static_cast<long>(request.timeout.count()));
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, request.may_take_long ? 0L : silent_seconds);
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, Transfer::progress);
  set(CURLOPT_XFERINFODATA, &transfer);
  set(CURLOPT_WRITEFUNCTION, Transfer::write);
  set(CURLOPT_WRITEDATA, &transfer);
  if (!request.token.empty()) add_header("Authorization: Bearer " + request.token);
  for (const std::string& line : request.headers) add_header(line);
  if (request.aws_signature) {
    set(CURLOPT_AWS_SIGV4, request.aws_signature->first.c_str());
    set(CURLOPT_USERPWD, request.aws_signature->second.c_str());
  }
  if (!request.method.empty()) set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.body != nullptr) {
    set(CURLOPT_POST, 1L);
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
    set(CURLOPT_READFUNCTION, Transfer::read);
    set(CURLOPT_READDATA, &transfer);
    set(CURLOPT_SEEKFUNCTION, Transfer::seek);
    set(CURLOPT_SEEKDATA, &transfer);
    add_header("Content-Type: " + request.body_type);
    if (request.body->size() > small_body) add_header("Expect: 100-continue");
  }
  set(CURLOPT_HTTPHEADER, headers.get());

  const CURLcode code = LIBCURL(curl_easy_perform)(handle_.get());
  set(CURLOPT_ERRORBUFFER, nullptr);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  // A proxy may refuse a body, and close the connection while the rest is being sent.
  if (code == CURLE_OK || transfer.status() >= 400) return transfer.status();
  if (const unsigned status = transfer.status(CURLINFO_HTTP_CONNECTCODE);
      status == 403 || status == 407) {
    throw Error{Failure::denied,
                "the proxy in HTTPS_PROXY refuses the connection with HTTP status " +
                    std::to_string(status),
                "give it the password that it needs, or list the host in NO_PROXY"};
  }
  checkpoint_();
  throw_for(code, "no answer from " + url_part(request.url, CURLUPART_HOST) + ": " +
                      (message[0] != '\0' ? message.data() : LIBCURL(curl_easy_strerror)(code)));
}

std::string HttpClient::fetch(HttpRequest request) {
  for (unsigned redirects = 0;; ++redirects) {
    const std::string answered = url_part(request.url, CURLUPART_HOST) + " answered with ";
    std::string body;
    const unsigned status = send(request, [&](unsigned, ByteView piece) {
      body += text_of(piece);
      if (body.size() <= max_fetched) return;
      throw Error{Failure::usage, answered + "more than 1 MiB", "check the URL"};
    });
    if (status == 200) return body;

    const std::string cause = answered + "HTTP status " + std::to_string(status);
    if (status == 408 || status == 429 || status >= 500) {
      throw ConnectionLost{Failure::retry, cause, "check that it is up, and try again"};
    }
    const char* next = nullptr;
    LIBCURL(curl_easy_getinfo)(handle_.get(), CURLINFO_REDIRECT_URL, &next);
    if (next == nullptr || !request.token.empty() || redirects == max_redirects) {
      throw Error{status == 401 || status == 403 ? Failure::denied : Failure::usage, cause,
                  "check the URL, and the right to use it"};
    }
    if (url_part(request.url, CURLUPART_SCHEME) == "https" &&
        url_part(next, CURLUPART_SCHEME) != "https") {
      throw Error{Failure::usage, answered + "a redirect that leaves HTTPS", "check the URL"};
    }
    request.url = next;
  }
}

}  // namespace hbsign
