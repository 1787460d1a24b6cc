// A witness keeps named records outside the store, since a store cannot see its own restore. A
// record is one line, which each append replaces, and a log of bytes, which each append extends.
#pragma once

#include <functional>
#include <optional>

#include "core/support/hooks.hpp"
#include "core/support/stream.hpp"

namespace hbsign::state {

inline constexpr std::size_t max_witness_line = 511;

struct Record {
  std::string line;

  // Where it lies, as one word that changes when it is copied or restored. A line that names its
  // own placement is pinned. Empty if the witness has no way to tell.
  std::string placement;
};

struct Addition {
  std::function<std::string(const std::string& placement)> line;  // Given where it will lie.
  std::uint64_t offset = 0;  // Where `log` goes. Each addition to a record has a higher one.
  ByteView log = {};
};

struct WitnessFacts {
  enum Kind { directory, postgres, bucket } kind;
  std::string description;  // For messages.
  std::string server = {};  // As Database::server().
  bool is_standby = false;
};

// For one thread at a time. Names are made of letters, digits and hyphens. Failures throw Error.
class Witness {
 public:
  virtual ~Witness() = default;

  // Nothing if it was never written. What this returns is durable.
  virtual std::optional<Record> read(const std::string& name) = 0;

  // Passes on the bytes between two offsets at which additions began or ended, as far as it has
  // them.
  virtual void read_log(const std::string& name, std::uint64_t from, std::uint64_t to,
                        const Sink& sink) = 0;

  virtual std::vector<std::string> list(const std::string& prefix) = 0;

  // Atomic and durable. Returns false, and changes nothing, unless the record is still `before`.
  virtual bool append(const std::string& name, const std::optional<Record>& before,
                      const Addition& addition) = 0;

  // Throws Error if an append to `name` is bound to fail, or could not be relied on. Reading needs
  // no right to write, so a change asks this before it commits the store.
  virtual void check_writable(const std::string& name) = 0;

  // Throws Error if a new key must not be entrusted to it.
  virtual void check_fit_for_new_key() = 0;

  virtual WitnessFacts facts() = 0;
};

// `location` is a path, a PostgreSQL URL or s3://BUCKET/PREFIX.
std::unique_ptr<Witness> open_witness(const std::string& location, const Hooks& hooks);

std::unique_ptr<Witness> open_directory_witness(const std::string& path, const Hooks& hooks);
std::unique_ptr<Witness> open_postgres_witness(const std::string& url, const Hooks& hooks);
std::unique_ptr<Witness> open_bucket_witness(const std::string& url, const Hooks& hooks);

// Throws Error unless `location` could be opened. A mistyped URL must not become a path.
void check_witness_location(const std::string& location);

// Writes a record that never changes, unless it is there already.
void leave_note(Witness& witness, const std::string& name, const std::string& line);

}  // namespace hbsign::state
