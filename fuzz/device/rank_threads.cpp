#include "fuzz/device/rank_threads.h"

namespace wavefuzz {

RankThreads::~RankThreads() {
  function_ = nullptr;
  for (Rank& rank : ranks_) rank.wanted.give();
}

void RankThreads::run(int world, const std::function<void(int)>& function) {
  if (world == 1) return function(0);
  for (auto index = static_cast<int>(ranks_.size()); index < world; ++index) {
    Rank& added = ranks_.emplace_back();
    if (index == 0) continue;
    added.thread = std::jthread([this, &added, index] {
      for (added.wanted.await(); function_ != nullptr; added.wanted.await()) attempt(added, index);
    });
  }
  function_ = &function;
  running_ = world;
  for (int index = 1; index < world; ++index) ranks_[index].wanted.give();
  attempt(ranks_[0], 0);
  finished_.await();
  for (int index = 0; index < world; ++index) {
    if (ranks_[index].failure) std::rethrow_exception(ranks_[index].failure);
  }
}

void RankThreads::attempt(Rank& rank, int index) {
  rank.failure = nullptr;
  try {
    (*function_)(index);
  } catch (...) {
    rank.failure = std::current_exception();
  }
  if (--running_ == 0) finished_.give();
}

}  // namespace wavefuzz
