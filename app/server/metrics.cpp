#include "app/server/metrics.hpp"

#include "core/support/printable.hpp"

namespace hbsign::app::service {
namespace {

std::string label(const std::string& name, const std::string& value) {
  std::string text = name + "=\"";
  for (const char character : printable(value)) {
    if (character == '"' || character == '\\') text += '\\';
    text += character;
  }
  return text + '"';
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
  const std::scoped_lock lock{counting_};
  ++answers_[status];
}

void Metrics::count_signatures(const std::string& key, std::size_t count) {
  const std::scoped_lock lock{counting_};
  signatures_[key] += count;
}

void Metrics::count_failed_reload() {
  const std::scoped_lock lock{counting_};
  ++failed_reloads_;
}

// One caller asks the store. The others get the last answer, so that none queue if it hangs.
Metrics::Statuses Metrics::statuses(const Keyring& keyring) {
  const std::unique_lock asking{asking_, std::try_to_lock};
  if (asking && std::chrono::steady_clock::now() >= stale_from_) {
    Statuses fresh{std::in_place};
    try {
      for (const auto& [name, served] : keyring.keys) fresh->push_back(served.key.status());
    } catch (const Error&) {
      fresh.reset();
    }
    stale_from_ = std::chrono::steady_clock::now() + std::chrono::seconds{1};
    const std::scoped_lock lock{counting_};
    statuses_ = std::move(fresh);
  }
  const std::scoped_lock lock{counting_};
  return statuses_;
}

bool Metrics::store_is_up(const Keyring& keyring) { return statuses(keyring).has_value(); }

std::string Metrics::exposition(const Keyring& keyring) {
  const Statuses found = statuses(keyring);
  const std::vector<state::KeyStatus> keys = found.value_or(std::vector<state::KeyStatus>{});
  Exposition out;
  out.begin("store_up", "Whether the store and its witness answer.");
  out.add("", found.has_value());
  out.begin("key_remaining", "Signatures that the key has left.");
  for (const auto& status : keys) out.add(label("key", status.key.name), status.key.remaining());
  out.begin("key_low", "Whether the key is in the last tenth of its range.");
  for (const auto& status : keys) out.add(label("key", status.key.name), status.key.running_low());
  out.begin("key_state", "1 for the state that the key is in.");
  for (const auto& status : keys) {
    for (const char* state : {"active", "exhausted", "frozen", "retired"}) {
      out.add(label("key", status.key.name) + "," + label("state", state), status.state() == state);
    }
  }

  const std::scoped_lock lock{counting_};
  out.begin("signatures_total", "Signatures handed out, those of retries too.");
  for (const auto& [name, served] : keyring.keys) out.add(label("key", name), signatures_[name]);
  out.begin("requests_total", "Requests, by the HTTP status of their answer.");
  for (const auto& [status, count] : answers_)
    out.add(label("status", std::to_string(status)), count);
  out.begin("failed_reloads_total", "Reloads that left the old policy in force.");
  out.add("", failed_reloads_);
  return out.text;
}

}  // namespace hbsign::app::service
