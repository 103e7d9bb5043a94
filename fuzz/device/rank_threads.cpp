#include "fuzz/device/rank_threads.h"

#include <utility>

namespace wavefuzz {

void RankThreads::run(int world, const std::function<void(int)>& function) {
  if (world == 1) return function(0);
  std::unique_lock lock(mutex_);
  function_ = &function;
  running_ = world;
  for (int rank = 1; rank < world; ++rank) {
    if (std::ssize(helpers_) < rank) {
      Helper& added = helpers_.emplace_back();
      added.thread = std::jthread([this, &added, rank](const std::stop_token& stop) { serve(added, rank, stop); });
    }
    helpers_[rank - 1].wanted = true;
    helpers_[rank - 1].wake.notify_one();
  }
  attempt(0, lock);
  finished_.wait(lock, [&] { return running_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void RankThreads::serve(Helper& helper, int rank, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (helper.wake.wait(lock, stop, [&] { return std::exchange(helper.wanted, false); })) attempt(rank, lock);
}

void RankThreads::attempt(int rank, std::unique_lock<std::mutex>& lock) {
  std::exception_ptr failure;
  lock.unlock();
  try {
    (*function_)(rank);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  if (failure) failure_ = failure;
  if (--running_ == 0) finished_.notify_one();
}

}  // namespace wavefuzz
