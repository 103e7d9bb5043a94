// What passes between a target's library and the worker that loads it. Targets use it only through ops.h and target.h.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "wavefuzz/tensor.h"

namespace wavefuzz::link {

/// One rank's view of a case.
class Call {
 public:
  [[nodiscard]] virtual double scalar(const char* name) const = 0;
  [[nodiscard]] virtual int knob(const char* name) const = 0;
  [[nodiscard]] virtual Tensor tensor(const char* name, int rank) const = 0;
  virtual void refuse(const char* reason) const = 0;

  void* stream = nullptr;
  int rank = 0;
  int world = 1;
  int compute_units = 0;

 protected:
  ~Call() = default;
};

/// A function of the target's, with the code that hands it a call as its op.
struct Hook {
  void (*function)();
  int64_t (*adapter)(void (*function)(), const Call&);

  int64_t operator()(const Call& call) const { return adapter(function, call); }
};

enum class Verb : uint8_t {
  kRange,
  kMultiple,
  kChoose,
  kAllow,
  kKnob,
  kKnobRange,
  kSet,
  kSize,
  kTensor,
  kReference,
  kScalar,
  kShape
};
/// What a custom op does with a tensor.
enum class Use : uint8_t { kInput, kOutput, kUpdated, kScratch, kIndices, kDistinctIndices, kOffsets };
enum class Occasion : uint8_t { kLaunch, kWhere, kWorkspace, kPersistentWorkspace, kSetUp };

class Declarer {
 public:
  virtual void say(Verb verb, const char* name, std::initializer_list<double> numbers,
                   std::initializer_list<const char*> words) = 0;
  virtual void attach(Occasion occasion, Hook hook) = 0;
  /// A clause of a custom op that is a function: its reference, or a size that follows from others.
  virtual void define(Verb verb, const char* name, Hook hook) = 0;

 protected:
  ~Declarer() = default;
};

Declarer& declare(const char* target, const char* op);

// These end the run with a message about the target's own mistake.
[[noreturn]] void fail_lookup(const char* kind, const char* name);
[[noreturn]] void fail_assertion(const char* condition);

}  // namespace wavefuzz::link
