// Every limit of the service. docs/service-api.md states them.
#pragma once

#include <chrono>
#include <cstdint>

namespace hbsign::app::limits {

inline constexpr std::size_t connections = 256;
inline constexpr std::size_t calls_per_grant = 64;       // At one time.
inline constexpr std::size_t large_calls_per_grant = 4;  // That need much memory.
inline constexpr std::size_t log_readers = 3;  // Each holds one of the store's few connections.

inline constexpr std::size_t head = 16 << 10;  // The request line and headers.
inline constexpr std::uint64_t body = std::uint64_t{4} << 30;
inline constexpr std::uint64_t spooled = std::uint64_t{16} << 30;  // All bodies at one time.
inline constexpr std::size_t manifest = 4 << 20;
inline constexpr std::size_t text_file = 1 << 20;  // A policy, a JWK Set or a token.
inline constexpr std::size_t files = 10000;

// What the headers and options of a call add to all its files, and from where that is much memory.
inline constexpr std::uint64_t wrapping = 64 << 20;
inline constexpr std::uint64_t large_wrapping = 4 << 20;

inline constexpr std::chrono::seconds head_time{5};   // The TLS handshake included.
inline constexpr std::size_t step = 64 << 10;         // A body moves this many bytes
inline constexpr std::chrono::seconds step_time{10};  // in this time, either way.
inline constexpr std::chrono::seconds drain_time{20};
inline constexpr std::chrono::seconds probe_time{3};  // For a key's part in /healthz and /metrics.

inline constexpr std::chrono::seconds wrong_try_time{2};  // For a custodian's wrong passphrase.
inline constexpr std::chrono::hours gathering_time{1};    // For which one who has come counts.

inline constexpr std::size_t notifications = 1000;  // That wait for the webhook.
inline constexpr std::chrono::seconds notification_time{10};

}  // namespace hbsign::app::limits
