// A witness keeps short named records outside the store, since a store cannot see its own restore.
#pragma once

#include <functional>
#include <optional>

#include "state/store/sql/database.hpp"

namespace hbsign::state {

// One record, locked against every other process and every copy of the store until destroyed.
class WitnessLock {
 public:
  virtual ~WitnessLock() = default;

  // Nothing if it was never written. What this returns is durable.
  virtual std::optional<std::string> read() = 0;

  // Where the record that read() returned lies, as one word that changes when the record is copied
  // or restored. Empty if there is no record, or no way to tell.
  virtual std::string placement() = 0;

  // Throws Error if a write is bound to fail, or would not be durable. Locking and reading need
  // no right to write, so a change asks this before it commits the store.
  virtual void require_writable(bool placed) = 0;

  // Replaces what read() returned, atomically and durably. At most max_witness_record bytes.
  virtual void write(const std::string& record) = 0;

  // The same for a record that names its own place: `record` is given what placement() will say.
  using PlacedRecord = std::function<std::string(const std::string& placement)>;
  virtual void write_placed(const PlacedRecord& record) = 0;
};

inline constexpr std::size_t max_witness_record = 511;

class Witness {
 public:
  virtual ~Witness() = default;

  // `name` is made of letters, digits and hyphens. Only a lock taken with IfMissing::create may
  // write a record that does not exist yet.
  virtual std::unique_ptr<WitnessLock> lock(const std::string& name, IfMissing if_missing) = 0;

  // Whether a record other than `name` has a name that starts with `prefix`. Takes no lock.
  virtual bool has_other(const std::string& prefix, const std::string& name) = 0;

  virtual std::string description() const = 0;  // For messages.
  virtual std::string server() = 0;             // As Database::server().
  virtual std::optional<std::string>
  unsafe_file_system() = 0;  // As Database::unsafe_file_system().
  virtual bool is_standby() = 0;

  // Whether even write() moves a record, so that a placed one costs nothing more.
  virtual bool always_placed() const = 0;
};

std::unique_ptr<Witness> open_directory_witness(const std::string& path, const Hooks& hooks);
std::unique_ptr<Witness> open_postgres_witness(const std::string& url, const Hooks& hooks);

}  // namespace hbsign::state
