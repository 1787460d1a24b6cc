// A call of `sign` or `cert issue` as the service reads it: a request, and its content in a spool.
#pragma once

#include <nlohmann/json.hpp>

#include "app/server/http/exchange.hpp"
#include "app/server/spool.hpp"
#include "app/wire/request_json.hpp"

namespace hbsign::app::server {

class ReceivedCall {
 public:
  struct Checks {
    std::function<void(const ReceivedCall&)> allow;  // Throws to refuse, before content is read.
    std::function<void()> needs_memory;              // Likewise, before much is held there.
    std::function<bool()> abandoned;                 // The caller has left, or the service stops.
  };
  ReceivedCall(Exchange& exchange, const std::string& query, bool issues, Checks checks);

  const state::Request& request() const { return request_; }  // Its items borrow this call.
  bool issues() const { return issues_; }  // Its files then ask for certificates.
  const Json& certificate_form() const { return member(manifest_, "certificate"); }
  bool is_dry_run() const { return member(manifest_, "options").contains("dry-run"); }
  bool exports_job() const { return member(manifest_, "options").contains("export-job"); }
  bool asks_earlier() const { return member(manifest_, "asks_earlier") == true; }
  bool releases_nothing() const { return is_dry_run() || exports_job() || asks_earlier(); }
  bool abandoned() const { return checks_.abandoned(); }

  // The ids for a request that names none: one that the client keeps for its retries, and one that
  // only a call with these options and this content has.
  std::optional<std::string> retry_id() const { return unpacked(member(manifest_, "retry_id")); }
  std::string derived_id() const;

 private:
  void begin(Json manifest);
  void share_out_content();

  bool issues_;
  Checks checks_;
  Json manifest_;
  state::Request request_;
  std::optional<Spool> spool_;
  std::vector<std::shared_ptr<const Source>> parts_;  // Those of options, then those of items.
};

}  // namespace hbsign::app::server
