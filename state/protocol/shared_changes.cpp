#include "state/protocol/shared_changes.hpp"

#include <future>

namespace hbsign::state {

struct SharedChanges::Step {
  enum Call { to_lead, done };

  Intent intent;
  const std::function<void(KeyChange&)>& work;
  std::exception_ptr failure = {};
  std::promise<Call> call = {};

  // Its thread may return at once and end the step, so the promise is taken out of it first.
  void wake(Call why) { std::promise<Call>{std::move(call)}.set_value(why); }
};

std::shared_ptr<LogTail> SharedChanges::tail() {
  const std::scoped_lock lock{mutex_};
  std::shared_ptr<LogTail> held = tail_.lock();
  if (!held) tail_ = held = std::make_shared<LogTail>();
  return held;
}

void SharedChanges::make(Intent intent, const std::function<void(KeyChange&)>& work) {
  Step own{intent, work};
  std::future<Step::Call> call = own.call.get_future();
  std::unique_lock lock{mutex_};
  const bool waits = std::exchange(has_leader_, true);
  if (waits) waiting_.push_back(&own);
  lock.unlock();
  if (!waits || call.get() == Step::to_lead) lead(own, waits);
  if (own.failure) std::rethrow_exception(own.failure);
}

// While commits follow each other, each append shows that nobody else has changed the witness, so
// a new call needs no reading of its own. But refusals and retries append nothing, so there is
// still one each second.
bool SharedChanges::has_fresh_reading() const {
  return std::chrono::steady_clock::now() - witness_read_ < std::chrono::seconds{1};
}

// A step that finds no room, or needs a reading, stays and leads the next change.
SharedChanges::Step* SharedChanges::next_step(const KeyChange& change) {
  const std::scoped_lock lock{mutex_};
  if (waiting_.empty() || change.is_full()) return nullptr;
  if (waiting_.front()->intent == Intent::change && !has_fresh_reading()) return nullptr;
  Step* const step = waiting_.front();
  waiting_.pop_front();
  return step;
}

void SharedChanges::lead(Step& own, bool follows_commit) {
  std::vector<Step*> steps;
  bool has_begun = false;
  try {
    steps.push_back(&own);
    const Intent intent = follows_commit && has_fresh_reading() ? Intent::next_step : own.intent;
    KeyChange change{pool_, key_, intent, tail()};
    has_begun = true;
    if (intent == Intent::change) witness_read_ = std::chrono::steady_clock::now();

    own.failure = change.attempt(own.work);
    while (Step* const step = next_step(change)) {
      steps.push_back(step);
      step->failure = change.attempt(step->work);
    }
    if (std::ranges::any_of(steps, [](const Step* step) { return !step->failure; }))
      change.commit();
  } catch (...) {
    // A store or witness that could not be reached would keep each of the others waiting as long.
    if (!has_begun) {
      const std::scoped_lock lock{mutex_};
      std::ranges::copy(std::exchange(waiting_, {}), std::back_inserter(steps));
    }
    // Even a refusal may rest on the work of another step, which has now come to nothing.
    for (Step* const step : steps) step->failure = std::current_exception();
  }

  for (Step* const step : steps) {
    if (step != &own) step->wake(Step::done);
  }
  const std::scoped_lock lock{mutex_};
  has_leader_ = !waiting_.empty();
  if (!has_leader_) return;
  Step* const successor = waiting_.front();
  waiting_.pop_front();
  successor->wake(Step::to_lead);
}

}  // namespace hbsign::state
