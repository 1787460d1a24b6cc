// The last few results of some work, for threads that would otherwise each do it.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>

#include "core/sign/resources.hpp"
#include "core/support/error.hpp"

namespace hbsign::sign {

template <typename Key, typename Value>
class Memo {
 public:
  // Calls `make`, unless the value is kept or another thread is making it. If that thread fails,
  // this one has its own try.
  std::shared_ptr<const Value> get(const Key& key, const Resources& resources, const auto& make) {
    std::unique_lock lock{mutex_};
    for (auto found = find(key); found != kept_.end(); found = find(key)) {
      if (found->value) {
        kept_.splice(kept_.begin(), kept_, found);
        return found->value;
      }
      made_.wait_for(lock, std::chrono::milliseconds{100});
      if (resources.stop_requested && resources.stop_requested()) {
        throw Error{Failure::interrupted, "interrupted while a tree was being built",
                    "run the command again"};
      }
    }
    while (kept_.size() >= most_kept && kept_.back().value) kept_.pop_back();
    const auto own = kept_.insert(kept_.begin(), {key, nullptr});
    lock.unlock();
    try {
      auto value = std::make_shared<const Value>(make());
      lock.lock();
      made_.notify_all();
      return own->value = std::move(value);
    } catch (...) {
      lock.lock();
      kept_.erase(own);
      made_.notify_all();
      throw;
    }
  }

 private:
  static constexpr std::size_t most_kept = 32;  // Room for each level of the deepest key, twice.

  struct Entry {
    Key key;
    std::shared_ptr<const Value> value;  // Null while it is being made.
  };
  auto find(const Key& key) { return std::ranges::find(kept_, key, &Entry::key); }

  std::mutex mutex_;
  std::condition_variable made_;
  std::list<Entry> kept_;  // The one that was used last comes first.
};

}  // namespace hbsign::sign
