#include "state/witness/witness.hpp"

#include "core/support/url.hpp"

namespace hbsign::state {
namespace {

bool is_bucket_url(const std::string& location) { return location.starts_with("s3://"); }

}  // namespace

void check_witness_location(const std::string& location) {
  if (is_postgres_url(location) || is_bucket_url(location)) return;
  if (!location.empty() && !resembles_url(location)) return;
  throw Error{Failure::usage, "the witness is neither a path nor a PostgreSQL or S3 URL",
              "give a path, postgresql://USER@HOST/DATABASE or s3://BUCKET/PREFIX"};
}

std::unique_ptr<Witness> open_witness(const std::string& location, const Hooks& hooks) {
  check_witness_location(location);
  if (is_bucket_url(location)) return open_bucket_witness(location, hooks);
  return is_postgres_url(location) ? open_postgres_witness(location, hooks)
                                   : open_directory_witness(location, hooks);
}

void leave_note(Witness& witness, const std::string& name, const std::string& line) {
  if (!witness.read(name)) witness.append(name, {}, {[&](const std::string&) { return line; }});
}

}  // namespace hbsign::state
