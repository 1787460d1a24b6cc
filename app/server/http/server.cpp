#include "app/server/http/server.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "app/wire/limits.hpp"

namespace hbsign::app::server {
namespace {

constexpr std::chrono::milliseconds short_pause{10};

using Address = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Address resolve(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  const std::string port = colon == std::string::npos ? "" : address.substr(colon + 1);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (port.empty() || port.size() > 5 || port.find_first_not_of("0123456789") != port.npos ||
      std::stoi(port) > 65535 || getaddrinfo(host.c_str(), port.c_str(), &wanted, &found) != 0) {
    throw Error{Failure::usage, "cannot listen on " + in_quotes(address),
                "give HOST:PORT, such as 127.0.0.1:8443, 0.0.0.0:8443 or [::]:8443"};
  }
  return {found, freeaddrinfo};
}

bool is_loopback(const sockaddr* address) {
  if (address->sa_family == AF_INET6) {
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr);
  }
  return ntohl(reinterpret_cast<const sockaddr_in*>(address)->sin_addr.s_addr) >> 24 == 127;
}

std::string port_of(const File& socket) {
  sockaddr_storage bound{};
  socklen_t size = sizeof bound;
  auto* const address = reinterpret_cast<sockaddr*>(&bound);
  check_system_call(getsockname(socket.descriptor(), address, &size));
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(address, size, nullptr, 0, port.data(), port.size(), NI_NUMERICSERV);
  return port.data();
}

void switch_on(const File& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.descriptor(), level, option, &on, sizeof on);
}

void answer_one(Exchange& exchange, Handler& handler, const std::function<void()>& trust) {
  try {
    if (exchange.read_head()) handler.handle(exchange, trust);
  } catch (const Error& error) {
    handler.refuse(exchange, error);
  } catch (const std::exception& error) {
    handler.refuse(exchange, {Failure::retry, std::string{"unexpected failure: "} + error.what(),
                              "try again, and report it if it persists"});
  }
}

}  // namespace

bool check_address(const std::string& address, const TlsContext& tls) {
  const bool on_loopback = is_loopback(resolve(address)->ai_addr);
  if (on_loopback || tls) return on_loopback;
  throw Error{Failure::usage, "plain HTTP is for loopback only, not for " + in_quotes(address),
              "add --tls-cert and --tls-key, or listen on 127.0.0.1"};
}

Server::Server(const std::string& address, TlsContext tls) : tls_{std::move(tls)} {
  check_address(address, tls_);
  const Address found = resolve(address);
  try {
    listener_ = File{static_cast<int>(check_system_call(
        socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)))};
    switch_on(listener_, SOL_SOCKET, SO_REUSEADDR);
    check_system_call(bind(descriptor(), found->ai_addr, found->ai_addrlen));
    check_system_call(listen(descriptor(), SOMAXCONN));
  } catch (const std::system_error& cause) {
    throw Error{Failure::usage,
                "cannot listen on " + in_quotes(address) + ": " + cause.code().message(),
                "choose another address; port 0 takes a free one"};
  }
  url_ = (tls_ ? "https://" : "http://") + address.substr(0, address.rfind(':') + 1) +
         port_of(listener_);
}

Server::~Server() {
  drain({}, [] {});
}

void Server::accept(Handler& handler) {
  reap();
  // Where there is no room, callers wait in the kernel's queue.
  File socket{make_room() ? accept4(descriptor(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)
                          : -1};
  if (socket.descriptor() < 0) return std::this_thread::sleep_for(short_pause);
  switch_on(socket, IPPROTO_TCP, TCP_NODELAY);
  switch_on(socket, SOL_SOCKET, SO_KEEPALIVE);

  const std::scoped_lock lock{mutex_};
  Connection& connection = connections_.emplace_back(Connection{std::move(socket)});
  try {
    connection.thread = std::thread{[&, tls = tls_] { converse(connection, tls, handler); }};
  } catch (const std::system_error&) {
    connections_.pop_back();
  }
}

void Server::converse(Connection& connection, const TlsContext& tls, Handler& handler) {
  try {
    TimedSocket socket{connection.socket.descriptor(), tls};
    Exchange exchange{socket};
    const auto trust = [&] {
      if (enter(connection, Phase::trusted)) return;
      throw HttpError{503, {Failure::retry, "the service is stopping or full", "try again"}};
    };
    do {
      answer_one(exchange, handler, trust);
    } while (enter(connection, Phase::stranger) && exchange.reusable());
    if (exchange.answered()) socket.linger();
  } catch (const std::exception&) {
    // Not even a refusal could be made, for want of memory. The client tries again.
  }
  const std::scoped_lock lock{mutex_};
  connection.socket = {};
  connection.phase = Phase::over;
}

bool Server::enter(Connection& connection, Phase phase) {
  const std::scoped_lock lock{mutex_};
  if (draining_ || connection.phase == Phase::closing) return false;
  connection.phase = phase;
  connection.since = TimedSocket::Clock::now();
  return true;
}

// At the limit, the connection that has gone longest without showing a token makes way.
bool Server::make_room() {
  const std::scoped_lock lock{mutex_};
  std::size_t open = 0;
  Connection* oldest = nullptr;
  for (Connection& connection : connections_) {
    if (connection.phase != Phase::closing) ++open;
    if (connection.phase != Phase::stranger) continue;
    if (oldest == nullptr || connection.since < oldest->since) oldest = &connection;
  }
  if (connections_.size() >= 2 * limits::connections) return false;  // Threads yet to end.
  if (open < limits::connections) return true;
  if (oldest != nullptr) cut_off(*oldest);
  return oldest != nullptr;
}

void Server::cut_off(Connection& connection) {
  if (connection.phase == Phase::over) return;
  shutdown(connection.socket.descriptor(), SHUT_RDWR);
  connection.phase = Phase::closing;
}

// Returns whether any connection is left.
bool Server::reap() {
  const std::scoped_lock lock{mutex_};
  connections_.remove_if([](Connection& connection) {
    if (connection.phase == Phase::over) connection.thread.join();
    return connection.phase == Phase::over;
  });
  return !connections_.empty();
}

void Server::drain(TimedSocket::Clock::duration time, const std::function<void()>& hurry) {
  listener_ = {};
  for (const auto deadline = TimedSocket::Clock::now() + time; reap();) {
    const bool late = TimedSocket::Clock::now() >= deadline;
    if (late) hurry();
    {
      const std::scoped_lock lock{mutex_};
      draining_ = true;
      for (Connection& connection : connections_) {
        if (late || connection.phase == Phase::stranger) cut_off(connection);
      }
    }
    std::this_thread::sleep_for(short_pause);
  }
}

}  // namespace hbsign::app::server
