#pragma once

#include <semaphore.h>

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <thread>

namespace wavefuzz {

/// Runs a function for each rank, all at once, on threads that are kept from call to call. A launcher may wait for
/// its peers, so they cannot take turns on one thread.
class RankThreads {
 public:
  RankThreads() = default;
  ~RankThreads();
  RankThreads(const RankThreads&) = delete;
  RankThreads& operator=(const RankThreads&) = delete;

  /// Rank 0 runs on the caller's thread. Throws what some rank threw.
  void run(int world, const std::function<void(int)>& function);

 private:
  /// std::binary_semaphore spins before it sleeps, which takes the core from the ranks that have work.
  class Signal {
   public:
    Signal() { sem_init(&semaphore_, 0, 0); }
    ~Signal() { sem_destroy(&semaphore_); }
    void give() { sem_post(&semaphore_); }
    void await() {
      while (sem_wait(&semaphore_) != 0) continue;
    }

   private:
    sem_t semaphore_{};
  };
  struct Rank {
    Signal wanted;
    std::exception_ptr failure;
    std::jthread thread;
  };
  void attempt(Rank& rank, int index);

  const std::function<void(int)>* function_ = nullptr;  // Null tells a thread to end.
  std::atomic<int> running_ = 0;
  Signal finished_;
  std::deque<Rank> ranks_;
};

}  // namespace wavefuzz
