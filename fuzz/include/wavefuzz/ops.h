// What a launcher receives. docs/ops.md defines each op.
#pragma once

#include <hip/hip_runtime_api.h>

#include "wavefuzz/link.h"

namespace wavefuzz {

/// What all ops have.
class Launch {
  const link::Call& call_;

 public:
  explicit Launch(const link::Call& call) : call_(call) {}

  hipStream_t stream = static_cast<hipStream_t>(call_.stream);
  /// How many compute units this rank may count on.
  int compute_units = call_.compute_units;
  Tensor workspace = tensor("workspace");

  [[nodiscard]] int knob(const char* name) const { return call_.knob(name); }
  /// Declines the case, which then counts as neither passed nor failed. Return after calling it.
  void refuse(const char* reason) const { call_.refuse(reason); }

 protected:
  [[nodiscard]] const link::Call& call() const { return call_; }
  [[nodiscard]] int size(const char* name) const { return static_cast<int>(call_.scalar(name)); }
  [[nodiscard]] float real(const char* name) const { return static_cast<float>(call_.scalar(name)); }
  [[nodiscard]] Tensor tensor(const char* name) const { return call_.tensor(name, call_.rank); }
};

struct RmsNorm : Launch {
  static constexpr const char* kName = "RmsNorm";
  using Launch::Launch;

  int m = size("m");
  int n = size("n");
  float eps = real("eps");
  Tensor x = tensor("x");
  Tensor weight = tensor("weight");
  Tensor out = tensor("out");
  Tensor residual_in = tensor("residual_in");
  Tensor residual_out = tensor("residual_out");
  Tensor scale = tensor("scale");
  /// The columns that share a scale; 0 for the whole row.
  int group = size("group");
};

struct Softmax : Launch {
  static constexpr const char* kName = "Softmax";
  using Launch::Launch;

  int m = size("m");
  int n = size("n");
  Tensor x = tensor("x");
  Tensor out = tensor("out");
};

struct LayerNorm : Launch {
  static constexpr const char* kName = "LayerNorm";
  using Launch::Launch;

  int m = size("m");
  int n = size("n");
  float eps = real("eps");
  Tensor x = tensor("x");
  Tensor weight = tensor("weight");
  Tensor bias = tensor("bias");
  Tensor out = tensor("out");
  Tensor mean = tensor("mean");
  Tensor rstd = tensor("rstd");
};

struct SiluAndMul : Launch {
  static constexpr const char* kName = "SiluAndMul";
  using Launch::Launch;

  int m = size("m");
  /// Of `out`; `x` is twice as wide.
  int n = size("n");
  Tensor x = tensor("x");
  Tensor out = tensor("out");
};

struct Rope : Launch {
  static constexpr const char* kName = "Rope";
  using Launch::Launch;

  int m = size("m");
  int heads = size("heads");
  int n = size("n");
  /// How many of a head's `n` elements are rotated.
  int rotary = size("rotary");
  bool interleaved = size("interleaved") != 0;
  Tensor x = tensor("x");
  Tensor cos = tensor("cos");
  Tensor sin = tensor("sin");
  Tensor positions = tensor("positions");
  /// `x` itself, where the case is in place.
  Tensor out = tensor("out") ? tensor("out") : x;
};

struct Quantize : Launch {
  static constexpr const char* kName = "Quantize";
  using Launch::Launch;

  int m = size("m");
  int n = size("n");
  /// The columns that share a scale; 0 for the whole row.
  int group = size("group");
  Tensor x = tensor("x");
  Tensor out = tensor("out");
  Tensor scale = tensor("scale");
};

struct TopK : Launch {
  static constexpr const char* kName = "TopK";
  using Launch::Launch;

  int m = size("m");
  int n = size("n");
  int k = size("k");
  Tensor x = tensor("x");
  Tensor values = tensor("values");
  Tensor indices = tensor("indices");
};

struct Attention : Launch {
  static constexpr const char* kName = "Attention";
  using Launch::Launch;

  int batch = size("batch");
  int heads = size("heads");
  int kv_heads = size("kv_heads");
  /// The queries, the keys, and the size of a head.
  int m = size("m");
  int n = size("n");
  int d = size("d");
  bool causal = size("causal") != 0;
  float scale = real("scale");
  Tensor q = tensor("q");
  Tensor k = tensor("k");
  Tensor v = tensor("v");
  Tensor out = tensor("out");
};

struct Gemm : Launch {
  static constexpr const char* kName = "Gemm";
  using Launch::Launch;

  int m = size("m");
  int n = size("n");
  int k = size("k");
  int batch = size("batch");
  float alpha = real("alpha");
  float beta = real("beta");
  Tensor a = tensor("a");
  Tensor b = tensor("b");
  Tensor c = tensor("c");
  Tensor bias = tensor("bias");
};

/// An op that the target declares itself. docs/custom-ops.md describes how.
struct Custom : Launch {
  static constexpr const char* kName = "Custom";
  using Launch::Launch;
  using Launch::size;

  [[nodiscard]] float scalar(const char* name) const { return real(name); }
  Tensor operator[](const char* name) const {
    const Tensor found = tensor(name);
    if (!found) link::fail_lookup("tensor", name);
    return found;
  }
};

/// Zeroed int32 words for ranks to signal through.
struct Flags : Tensor {
  static constexpr int kWords = kFlagWords;
  operator int*() const { return data<int>(); }
};

/// One tensor on each rank. Every rank can reach all of them.
template <class T = Tensor>
class PerRank {
 public:
  PerRank(const link::Call& call, const char* name) : call_(call), name_(name) {}
  T operator[](int rank) const { return T{call_.tensor(name_, rank)}; }

 private:
  const link::Call& call_;
  const char* name_;
};

/// What the ops with several ranks have.
struct RankLaunch : Launch {
  using Launch::Launch;

  int rank = call().rank;
  int world = call().world;
  int n = size("n");
  PerRank<Flags> flags{call(), "flags"};
  PerRank<> workspaces{call(), "workspace"};

  [[nodiscard]] Share share(int of_rank) const { return share_of(n, world, of_rank); }
};

struct Collective : RankLaunch {
  using RankLaunch::RankLaunch;

  PerRank<> in{call(), "in"};
  PerRank<> out{call(), "out"};
};

struct AllReduce : Collective {
  static constexpr const char* kName = "AllReduce";
  using Collective::Collective;
};

struct ReduceScatter : Collective {
  static constexpr const char* kName = "ReduceScatter";
  using Collective::Collective;
};

struct AllGather : Collective {
  static constexpr const char* kName = "AllGather";
  using Collective::Collective;
};

struct AllToAll : Collective {
  static constexpr const char* kName = "AllToAll";
  using Collective::Collective;
};

struct GemmAllScatter : RankLaunch {
  static constexpr const char* kName = "GemmAllScatter";
  using RankLaunch::RankLaunch;

  int m = size("m");
  int k = size("k");
  Tensor a = tensor("a");
  Tensor b = tensor("b");
  PerRank<> c{call(), "c"};
};

}  // namespace wavefuzz
