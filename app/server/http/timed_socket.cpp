#include "app/server/http/timed_socket.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <system_error>

#include "core/support/shared_library.hpp"

namespace hbsign::app::server {
namespace {

constexpr SharedLibrary libssl{"libssl.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION),
                               "install it; Debian's package is libssl3"};
#define LIBSSL(name) LOADED(libssl, name)

constexpr std::chrono::seconds linger_time{1};

Error unusable_for_tls(const std::string& what, const std::string& path) {
  const unsigned long code = ERR_get_error();
  const char* const reason = ERR_reason_error_string(code);
  ERR_clear_error();
  return {Failure::usage,
          "cannot use the TLS " + what + " " + in_quotes(path) + ": " +
              (ERR_SYSTEM_ERROR(code) ? std::generic_category().message(ERR_GET_REASON(code))
               : reason != nullptr    ? reason
                                      : "it is another certificate's"),
          "give a PEM certificate chain, and its key in PEM with no passphrase"};
}

}  // namespace

TlsContext load_tls(const std::string& certificate_file, const std::string& key_file) {
  TlsContext tls{LIBSSL(SSL_CTX_new)(LIBSSL(TLS_server_method)()), LIBSSL(SSL_CTX_free)};
  if (!tls) throw std::bad_alloc{};
  LIBSSL(SSL_CTX_ctrl)(tls.get(), SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
  LIBSSL(SSL_CTX_ctrl)(tls.get(), SSL_CTRL_MODE, SSL_MODE_ENABLE_PARTIAL_WRITE, nullptr);
  // Clients are short-lived processes, which have no session to resume.
  LIBSSL(SSL_CTX_ctrl)(tls.get(), SSL_CTRL_SET_SESS_CACHE_MODE, SSL_SESS_CACHE_OFF, nullptr);
  LIBSSL(SSL_CTX_set_num_tickets)(tls.get(), 0);
  LIBSSL(SSL_CTX_set_options)(tls.get(), SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  LIBSSL(SSL_CTX_set_cipher_list)(tls.get(), "ECDHE+AESGCM:ECDHE+CHACHA20");
  LIBSSL(SSL_CTX_set_default_passwd_cb)(tls.get(), [](char*, int, int, void*) { return -1; });
  ERR_clear_error();
  if (LIBSSL(SSL_CTX_use_certificate_chain_file)(tls.get(), certificate_file.c_str()) != 1) {
    throw unusable_for_tls("certificate", certificate_file);
  }
  if (LIBSSL(SSL_CTX_use_PrivateKey_file)(tls.get(), key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      LIBSSL(SSL_CTX_check_private_key)(tls.get()) != 1) {
    throw unusable_for_tls("key", key_file);
  }
  return tls;
}

TimedSocket::TimedSocket(int socket, const TlsContext& tls) : socket_{socket} {
  if (!tls) return;
  tls_ = {LIBSSL(SSL_new)(tls.get()), LIBSSL(SSL_free)};
  if (!tls_ || LIBSSL(SSL_set_fd)(tls_.get(), socket) != 1) throw std::bad_alloc{};
  LIBSSL(SSL_set_accept_state)(tls_.get());
}

void TimedSocket::allow(Clock::duration time, std::size_t step) {
  deadline_ = Clock::now() + time;
  time_ = time;
  step_ = step;
  moved_ = 0;
  timed_out_ = false;
}

bool TimedSocket::wait_for(short event) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now()).count();
  pollfd watched{socket_, event, 0};
  timed_out_ = left <= 0 || poll(&watched, 1, static_cast<int>(left)) == 0;
  return !timed_out_;
}

// Reads into `in`, or writes from `out`.
std::size_t TimedSocket::transfer(std::uint8_t* in, const std::uint8_t* out, std::size_t size) {
  for (short awaited = 0; !broken_ && (awaited == 0 || wait_for(awaited));) {
    std::size_t count = 0;
    if (tls_) {
      ERR_clear_error();
      const int result = in != nullptr ? LIBSSL(SSL_read_ex)(tls_.get(), in, size, &count)
                                       : LIBSSL(SSL_write_ex)(tls_.get(), out, size, &count);
      const int problem = LIBSSL(SSL_get_error)(tls_.get(), result);
      awaited = problem == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
      broken_ = result != 1 && problem != SSL_ERROR_WANT_READ && problem != SSL_ERROR_WANT_WRITE;
    } else {
      const ssize_t result =
          in != nullptr ? recv(socket_, in, size, 0) : send(socket_, out, size, MSG_NOSIGNAL);
      if (result == 0) return 0;  // A peer that has only stopped sending can still be answered.
      count = static_cast<std::size_t>(std::max<ssize_t>(result, 0));
      awaited = in != nullptr ? POLLIN : POLLOUT;
      broken_ = result < 0 && errno != EAGAIN && errno != EINTR;
    }
    if (count == 0) continue;
    moved_ += count;
    if (step_ != 0 && moved_ >= step_) allow(time_, step_);
    return count;
  }
  return 0;
}

std::size_t TimedSocket::read_some(std::span<std::uint8_t> out) {
  return transfer(out.data(), nullptr, out.size());
}

std::size_t TimedSocket::write_some(ByteView bytes) {
  return transfer(nullptr, bytes.data(), bytes.size());
}

bool TimedSocket::peer_left() const {
  pollfd watched{socket_, POLLRDHUP, 0};
  return poll(&watched, 1, 0) > 0;
}

void TimedSocket::linger() {
  if (broken_) return;
  if (tls_) LIBSSL(SSL_shutdown)(tls_.get());
  shutdown(socket_, SHUT_WR);
  allow(linger_time);
  wait_for(POLLRDHUP);
}

}  // namespace hbsign::app::server
