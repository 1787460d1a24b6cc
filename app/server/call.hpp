// A call of `sign` on its way to the service: its options, the files that they name, and its
// content.
#pragma once

#include "app/cli/command.hpp"
#include "app/server/http/exchange.hpp"
#include "app/server/spool.hpp"
#include "core/support/json.hpp"
#include "state/library.hpp"

namespace hbsign::app::service {

// The body that a client sends. It borrows the items' content.
class CallBody final : public Source {
 public:
  // `request` has an id, which is made up unless `arguments` name it. With `asks_earlier` the
  // service does nothing, and says what earlier tries have reserved and signed.
  CallBody(const Arguments& arguments, const state::Request& request, bool asks_earlier);

  std::uint64_t size() const override { return ends_.back(); }
  void read(std::uint64_t offset, std::span<std::uint8_t> out) const override;

 private:
  void add(std::shared_ptr<const Source> part);

  std::vector<std::shared_ptr<const Source>> parts_;
  std::vector<std::uint64_t> ends_;
};

// The same call as the service reads it, by the code of a local `sign`. No file is opened for it.
class ReceivedCall {
 public:
  // `check` sees the request as soon as its options are known, before its content is read.
  // `needs_memory` comes before anything large is held there. Both throw to refuse.
  ReceivedCall(Exchange& exchange, const std::string& query,
               const std::function<void(const state::Request&)>& check,
               const std::function<void()>& needs_memory);

  const state::Request& request() const { return request_; }  // Its items borrow this call.
  bool is_dry_run() const { return is_dry_run_; }
  bool exports_job() const { return exports_job_; }
  bool asks_earlier() const { return asks_earlier_; }

  bool abandoned() const;  // Whether the caller has left, or the service must stop now.

  // The ids for a request that names none: one that the client keeps for its retries, which may be
  // empty, and one that only a call with these options and this content has.
  const std::string& retry_id() const { return retry_id_; }
  std::string derived_id() const;

 private:
  void read_manifest(const Json& manifest);

  const Exchange& exchange_;
  std::optional<Spool> spool_;
  state::Request request_;
  std::vector<std::optional<std::uint64_t>> sizes_;  // Nothing for all of the body.
  std::string options_;
  std::string retry_id_;
  bool is_dry_run_ = false;
  bool exports_job_ = false;
  bool asks_earlier_ = false;
};

}  // namespace hbsign::app::service
