#include "app/server/granted_call.hpp"

#include "app/server/approvals.hpp"
#include "app/server/issuing.hpp"
#include "core/kernels/cuda/gpu_failure.hpp"
#include "core/support/secret.hpp"

namespace hbsign::app::server {
namespace {

std::string id_of(const ReceivedCall& call, const Grant& grant) {
  if (!call.request().id.empty()) return call.request().id;
  if (grant.approvals > 0) return call.derived_id();  // The same call must find its approvals.
  return call.retry_id().value_or("auto-" + unique_name());
}

void check_counters(const state::Order& order, const Grant& grant) {
  for (std::size_t item = 0; grant.max_security_counter && item < order.request().items.size();
       ++item) {
    const std::uint64_t counter = order.envelope(item).facts.security_counter.value_or(0);
    if (counter <= *grant.max_security_counter) continue;
    throw not_allowed("grant " + in_quotes(grant.name) + " allows security counters up to " +
                      std::to_string(*grant.max_security_counter) + ", and " +
                      in_quotes(order.request().items[item].name) + " has " +
                      std::to_string(counter));
  }
}

}  // namespace

const Grant& grant_for(const Caller& caller, const std::string& key, const ReceivedCall& call) {
  if (call.issues()) {
    const Grant& grant = caller.grant_to(Right::issue, key);
    check_issuing_call(call, grant);
    return grant;
  }
  const state::Request& request = call.request();
  const Grant& grant = caller.grant_to(Right::sign, key, std::string{name_of(request.format)});
  if (request.tuning && !request.tuning->seconds &&
      request.tuning->trials > std::uint64_t{1} << grant.max_tune) {
    throw not_allowed("grant " + in_quotes(grant.name) + " allows at most --tune " +
                      std::to_string(grant.max_tune));
  }
  return grant;
}

GrantedCall::GrantedCall(const ReceivedCall& call, const Caller& caller, std::string key,
                         CurrentKeyring current, const ServiceSettings& settings)
    : call_{call},
      key_{std::move(key)},
      current_{std::move(current)},
      settings_{settings},
      keyring_{current_()},
      caller_{caller.under(keyring_->policy)} {
  const Grant& grant = grant_for(caller_, key_, call_);
  grant_name_ = grant.name;
  id_ = id_of(call_, grant);
}

void GrantedCall::prepare() {
  const Grant& grant = grant_for(caller_, key_, call_);
  if (grant.name != grant_name_) {
    throw not_allowed("this call no longer comes under grant " + in_quotes(grant_name_));
  }
  state::Request request = call_.issues()
                               ? draft_certificates(call_, grant, served().key.info().public_key)
                               : call_.request();
  request.id = grant.name + "/" + id_;
  state::Context context{settings_.resources, grant.name.size() + 1, evidence_of(caller_, grant)};
  context.admit = [this, grant_limits =
                             limits_of(caller_, grant, key_)](const state::Admission& admission) {
    std::optional<Error> waiting = served().gate.admit(admission, grant_limits);
    opened_request_ = waiting.has_value();
    return waiting;
  };
  context.works_ahead = true;
  context.resources.progress = nullptr;
  context.resources.device = *served().uses_gpu ? sign::Device::cuda : sign::Device::cpu;
  if (request.tuning) {
    request.tuning->trials_asked = request.tuning->trials;
    request.tuning->trials = std::min(request.tuning->trials, std::uint64_t{1} << grant.max_tune);
    // A search asks this once more when it ends, so none is bound under an outdated policy.
    context.resources.stop_requested = [this] {
      return call_.abandoned() || current_() != keyring_;
    };
  }
  const state::Key& key = served().key;
  order_ = std::make_unique<state::Order>(
      call_.releases_nothing() ? key.prepare(std::move(request), std::move(context))
                               : key.prepare_to_sign(std::move(request), std::move(context)));
  check_counters(*order_, grant);
}

std::uint64_t GrantedCall::dry_run() const {
  const Grant& grant = grant_for(caller_, key_, call_);
  return served().gate.dry_run(served().unlocking->session(), *order_,
                               limits_of(caller_, grant, key_));
}

void GrantedCall::sign(const std::function<void(const state::Signed&)>& release) {
  std::size_t released = 0;
  with_restarts([&] {
    served().unlocking->session().sign(*order_, [&](const state::Signed& made) {
      if (made.item < released) return;
      ++released;
      release(made);
    });
  });
}

state::ExportedJob GrantedCall::export_job() {
  state::ExportedJob job{};
  with_restarts([&] { job = served().unlocking->session().export_job(*order_); });
  return job;
}

// Work that a reload or a GPU has stopped is done again as a retry, which makes every check anew.
void GrantedCall::with_restarts(const std::function<void()>& work) {
  for (;;) {
    try {
      return work();
    } catch (const kernels::GpuFailure& failure) {
      served().give_up_gpu(failure, settings_.hooks);
    } catch (const Error& error) {
      if (opened_request_ && error.reason() == Reason::awaits_approval)
        announce_request(*keyring_, key_, error.subject());
      if (error.failure() != Failure::interrupted || current_() == keyring_) throw;
    }
    try {
      keyring_ = current_();
      caller_ = caller_.under(keyring_->policy);
      prepare();
    } catch (const Error& error) {
      if (error.failure() != Failure::denied) throw;
      throw Error{Failure::denied, error.what(),
                  "the policy changed during the search, whose index stays reserved"};
    }
  }
}

}  // namespace hbsign::app::server
