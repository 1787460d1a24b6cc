#include "app/cli/output_batch.hpp"

#include <unistd.h>

#include <set>

#include "app/cli/interrupt.hpp"
#include "app/cli/temporary.hpp"
#include "core/sign/batches.hpp"
#include "core/support/background.hpp"

namespace hbsign::app {
namespace {

constexpr std::chrono::milliseconds a_moment{200};

// A disk answers syncs that wait at the same time with one flush.
void run_syncs(const std::span<std::packaged_task<void()>* const> syncs) {
  constexpr std::size_t most_in_turn = 16;
  if (syncs.size() > most_in_turn) {
    return run_together([&] { run_syncs(syncs.first(syncs.size() / 2)); },
                        [&] { run_syncs(syncs.subspan(syncs.size() / 2)); });
  }
  for (auto* const sync : syncs) (*sync)();
}

// How many more files this process can open, up to `wanted`.
std::size_t free_descriptors(std::size_t wanted) {
  std::vector<File> trials;
  while (trials.size() < wanted) {
    if (trials.emplace_back(dup(STDERR_FILENO)).descriptor() < 0) return trials.size() - 1;
  }
  return wanted;
}

}  // namespace

// A file that is whole, and has no name yet.
struct OutputBatch::Draft {
  explicit Draft(const Wanted& file)
      : wanted{file}, temporary{file.output.target_, file.output.content_ == Content::bundle} {
    BackgroundWriter out{temporary.file()};
    wanted.writer([&](ByteView piece) { out.write(piece); });
    out.finish();
  }

  void take_name() {
    sync.get_future().get();
    const Output& output = wanted.output;
    if (output.force_) return temporary.replace_target();
    if (temporary.become_target() || output.holds(wanted.writer)) return;
    throw Error{Failure::retry, "something else has just created " + in_quotes(output.path_),
                "choose another name, or add --force to replace it"};
  }

  const Wanted& wanted;
  Temporary temporary;
  std::packaged_task<void()> sync{[this] { temporary.file().sync(); }};
};

void OutputBatch::run(const std::function<void(OutputBatch&)>& work) {
  OutputBatch batch;
  try {
    work(batch);
  } catch (const Error& error) {
    try {
      batch.finish();
    } catch (const Error& later) {
      throw error.with_hint(std::string{"also, "} + later.what());
    }
    throw;
  }
  batch.finish();
}

void OutputBatch::add(const Output& output, Output::Writer writer) {
  if (!output.target_.empty()) return waiting_.push_back({output, std::move(writer)});
  finish();
  writing(output, [&] {
    const File out{static_cast<int>(check_system_call(dup(STDOUT_FILENO)))};
    writer([&](ByteView piece) { out.write(piece); });
  });
}

void OutputBatch::then(std::function<void()> report, bool more_follow) {
  constexpr std::size_t most_waiting = 128;
  if (waiting_.empty()) return report();  // After standard output.
  waiting_.back().report = std::move(report);
  if (waiting_.size() >= most_waiting) {
    hand_over(std::launch::async | std::launch::deferred);
  } else if (!more_follow && std::chrono::steady_clock::now() - handed_over_ > a_moment) {
    finish();
  }
}

void OutputBatch::hand_over(std::launch how) {
  constexpr std::size_t spare = 32;  // The store and the witness open files meanwhile.
  std::list<Wanted> files = std::exchange(waiting_, {});
  wait();
  writing_ = std::move(files);
  const std::size_t room = writing_.size() > 1 ? free_descriptors(writing_.size() + spare) : 0;
  const std::size_t most_open = room > spare ? room - spare : 1;
  written_ = std::async(room > spare ? how : std::launch::deferred,
                        [this, most_open] { write_all(writing_, most_open); });
  handed_over_ = std::chrono::steady_clock::now();
}

void OutputBatch::wait() {
  if (written_.valid()) written_.get();
}

void OutputBatch::finish() {
  hand_over(std::launch::deferred);
  wait();
}

void OutputBatch::write_all(const std::list<Wanted>& files, std::size_t most_open) {
  std::optional<Finishing> finishing;  // Several were signed in a moment, so they take no longer.
  if (files.size() > 1) finishing.emplace();
  sign::Throttle moment{a_moment};
  std::list<Draft> drafts;
  for (const Wanted& file : files) {
    try {
      writing(file.output, [&] { drafts.emplace_back(file); });
    } catch (const Error&) {
      publish(std::move(drafts));
      throw;
    }
    if (drafts.size() == most_open || moment.due()) publish(std::exchange(drafts, {}));
  }
  publish(std::move(drafts));
}

void OutputBatch::publish(std::list<Draft> drafts) {
  std::vector<std::packaged_task<void()>*> syncs;
  syncs.reserve(drafts.size());
  for (Draft& draft : drafts) syncs.push_back(&draft.sync);
  run_syncs(syncs);

  std::exception_ptr failure;
  auto unnamed = drafts.begin();
  try {
    for (; unnamed != drafts.end(); ++unnamed)
      writing(unnamed->wanted.output, [&] { unnamed->take_name(); });
  } catch (const Error&) {
    failure = std::current_exception();
    drafts.erase(unnamed, drafts.end());
  }
  std::set<std::filesystem::path> synced;
  for (const Draft& draft : drafts) {
    const std::filesystem::path folder = directory_of(draft.wanted.output.target_);
    if (synced.insert(folder).second) writing(draft.wanted.output, [&] { sync_directory(folder); });
    draft.wanted.report();
  }
  if (failure) std::rethrow_exception(failure);
}

void OutputBatch::writing(const Output& output, const std::function<void()>& work) try {
  work();
} catch (const std::system_error& cause) {
  throw output.unwritable(Failure::retry, cause);
}

}  // namespace hbsign::app
