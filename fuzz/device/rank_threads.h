#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace wavefuzz {

/// Runs a function for each rank, all at once, on threads that are kept from call to call. A launcher may wait for
/// its peers, so they cannot take turns on one thread.
class RankThreads {
 public:
  /// Rank 0 runs on the caller's thread. Throws what some rank threw.
  void run(int world, const std::function<void(int)>& function);

 private:
  struct Helper {
    std::condition_variable_any wake;
    bool wanted = false;
    std::jthread thread;
  };
  void serve(Helper& helper, int rank, const std::stop_token& stop);
  /// Called and returns with `lock` held.
  void attempt(int rank, std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable finished_;
  const std::function<void(int)>* function_ = nullptr;
  int running_ = 0;
  std::exception_ptr failure_;
  std::deque<Helper> helpers_;
};

}  // namespace wavefuzz
