#include "fuzz/driver/worker/ledger.h"

#include <unistd.h>

#include <chrono>
#include <cstdio>

#include "fuzz/device/inspector.h"

namespace wavefuzz {
namespace {

int64_t now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

}  // namespace

uint64_t Ledger::runs_left() const {
  return request_.runs - std::min<uint64_t>(request_.runs, board_.checked + board_.refused);
}

bool Ledger::is_over() const { return runs_left() == 0 || now() >= board_.deadline; }

void Ledger::enter(const Verdict& verdict) {
  if (verdict.state == Verdict::State::kChecked) ++board_.checked;
  if (verdict.state == Verdict::State::kRefused) count_refusal(verdict.reason);
  bool news = verdict.fatal;
  for (const Symptom& symptom : verdict.symptoms) news |= known_.insert(symptom.key()).second;
  if (news) send(kSocketDescriptor, verdict);
  if (verdict.fatal) _exit(0);
  if (news && request_.first_only) finish();
}

void Ledger::count_refusal(const std::string& reason) {
  ++board_.refused;
  board_.refusal[reason.copy(board_.refusal.data(), board_.refusal.size() - 1)] = '\0';
}

void Ledger::finish() {
  board_.ended = now();
  if (inspector() != nullptr) send(kSocketDescriptor, Reach{inspector()->line_reach()});
  std::fflush(nullptr);
  _exit(0);
}

}  // namespace wavefuzz
