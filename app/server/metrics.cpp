#include "app/server/metrics.hpp"

#include "app/wire/limits.hpp"
#include "core/support/printable.hpp"

namespace hbsign::app::server {
namespace {

using namespace std::chrono_literals;

std::string label(const std::string& name, const std::string& value) {
  std::string text = name + "=\"";
  for (const char character : printable(value)) {
    if (character == '"' || character == '\\') text += '\\';
    text += character;
  }
  return text + '"';
}

bool has_approvals(const Policy& policy, const std::string& key) {
  return std::ranges::any_of(
      policy.grants, [&](const Grant& grant) { return grant.covers(key) && grant.approvals > 0; });
}

class Exposition {
 public:
  std::string text;

  void begin(const std::string& name, const std::string& help) {
    name_ = "hbsign_" + name;
    text += "# HELP " + name_ + " " + help + "\n# TYPE " + name_ +
            (name.ends_with("_total") ? " counter\n" : " gauge\n");
  }

  void add(const std::string& labels, std::uint64_t value) {
    text += name_ + (labels.empty() ? "" : "{" + labels + "}") + " " + std::to_string(value) + "\n";
  }

 private:
  std::string name_;
};

}  // namespace

void Metrics::count_answer(unsigned status) {
  const std::scoped_lock lock{mutex_};
  ++answers_[status];
}

void Metrics::count_signatures(const std::string& key, std::size_t count) {
  const std::scoped_lock lock{mutex_};
  signatures_[key] += count;
}

Metrics::Probe Metrics::probe(const ServedKey& served, bool has_approvals) {
  const auto ask = [served, has_approvals]() -> Report {
    const state::KeyStatus status = served.key.status();
    if (!has_approvals) return {status, 0};
    if (status.frozen || !served.unlocking->is_open()) return {status, std::nullopt};
    return {status, served.gate.count_waiting(served.unlocking->session())};
  };
  const std::scoped_lock lock{mutex_};
  const auto now = std::chrono::steady_clock::now();
  Probe& last = probes_[served.key.info().name];
  if (!last.report.valid() ||
      (now > last.began + 1s && last.report.wait_for(0s) == std::future_status::ready)) {
    last = {now, std::async(std::launch::async, ask)};
  }
  return last;
}

std::map<std::string, Metrics::Report> Metrics::reports(const Keyring& keyring) {
  const auto one_by_one_until = std::chrono::steady_clock::now() + 500ms;  // It spares connections.
  std::map<std::string, Probe> asked;
  for (const auto& [name, served] : keyring.keys) {
    const Probe& one = asked[name] = probe(served, has_approvals(*keyring.policy, name));
    one.report.wait_until(std::min(one_by_one_until, one.began + limits::probe_time));
  }
  std::map<std::string, Report> found;
  for (const auto& [name, one] : asked) {
    if (one.report.wait_until(one.began + limits::probe_time) != std::future_status::ready)
      continue;
    try {
      found.emplace(name, one.report.get());
    } catch (const Error&) {
      // The next call for this key brings the cause into the log.
    }
  }
  return found;
}

bool Metrics::store_is_up(const Keyring& keyring) {
  return keyring.keys.empty() || !reports(keyring).empty();
}

std::string Metrics::exposition(const Keyring& keyring, const Caller& caller) {
  const std::vector<std::string> names = caller.readable_keys();
  std::map<std::string, Report> keys = reports(keyring);
  Exposition out;
  out.begin("store_up", "Whether the store and its witness answer for any key.");
  out.add("", !keys.empty());
  std::erase_if(keys, [&](const auto& entry) { return !caller.may(Right::read, entry.first); });
  out.begin("key_up", "Whether they answer for this key.");
  for (const std::string& name : names) out.add(label("key", name), keys.contains(name));
  out.begin("key_remaining", "Signatures that the key has left.");
  for (const auto& [name, report] : keys)
    out.add(label("key", name), report.status.key.remaining());
  out.begin("key_low", "Whether the key is in the last tenth of its range.");
  for (const auto& [name, report] : keys)
    out.add(label("key", name), report.status.key.running_low());
  out.begin("open_requests", "Requests that are neither signed, rejected nor expired.");
  for (const auto& [name, report] : keys) {
    if (report.open_requests) out.add(label("key", name), *report.open_requests);
  }
  out.begin("key_state", "1 for the state that the key is in.");
  for (const auto& [name, report] : keys) {
    for (const char* state : {"active", "locked", "exhausted", "frozen", "retired"}) {
      out.add(label("key", name) + "," + label("state", state),
              keyring.keys.at(name).state_of(report.status) == state);
    }
  }
  out.begin("key_locked", "Whether the key waits for a quorum of its custodians.");
  for (const std::string& name : names)
    out.add(label("key", name), keyring.keys.at(name).unlocking->is_locked());

  const std::scoped_lock lock{mutex_};
  out.begin("signatures_total", "Signatures handed out, those of retries too.");
  for (const std::string& name : names) out.add(label("key", name), signatures_[name]);
  out.begin("key_uses_gpu", "Whether the key's searches run on a GPU.");
  for (const std::string& name : names)
    out.add(label("key", name), *keyring.keys.at(name).uses_gpu);
  out.begin("requests_total", "Requests, by the HTTP status of their answer.");
  for (const auto& [status, count] : answers_)
    out.add(label("status", std::to_string(status)), count);
  out.begin("failed_reloads_total", "Reloads that left the old policy in force.");
  out.add("", failed_reloads_);
  return out.text;
}

}  // namespace hbsign::app::server
