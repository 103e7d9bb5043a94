#include "fuzz/sim/compile/compiler.h"

#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>

#include <cstdlib>
#include <unordered_map>

#include "fuzz/sim/compile/translator.h"
#include "fuzz/sim/exec/control.h"

namespace wavefuzz::sim {
namespace {

constexpr int kMostCompilations = 4;
/// The stencils are optimized already. What is left is to fold the constants into them, and to drop repeated work.
constexpr const char* kPasses =
    "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "sroa,early-cse<memssa>,jump-threading,vector-combine,instcombine<no-verify-fixpoint>,simplifycfg";

/// How many runs of a piece take about as long as compiling it. 0 means never.
uint32_t patience() {
  static const uint32_t kRuns = [] {
    const char* text = std::getenv("WAVEFUZZ_SIM_COMPILE_AFTER");
    uint32_t runs = 0;
    return text == nullptr || llvm::StringRef(text).getAsInteger(10, runs) ? 100000 : std::min(runs, 1U << 30);
  }();
  return kRuns;
}

const Op* hand_back(Piece* piece, const Op* op, std::byte* frame, Wave* wave);

class Compiler {
 public:
  /// Null where the system allows no code to be made, which leaves all to the interpreter.
  static Compiler* get() {
    // Never destroyed: programs launch kernels from their own static destructors.
    static Compiler* const kCompiler = []() -> Compiler* {
      llvm::InitializeNativeTarget();
      llvm::InitializeNativeTargetAsmPrinter();
      auto jit = llvm::expectedToOptional(llvm::orc::LLJITBuilder().create());
      return jit ? new Compiler(std::move(*jit)) : nullptr;
    }();
    return kCompiler;
  }

  /// Null if the system gives it no memory to run in.
  Handler compile(Piece& piece) {
    llvm::Module module("piece", context_);
    module.setDataLayout(machine_->createDataLayout());
    module.setTargetTriple(machine_->getTargetTriple());
    llvm::Function& function = translate(piece, hand_back, module, stencils_);
    function.setName("piece" + std::to_string(++compiled_));
    function.addFnAttr("tune-cpu", machine_->getTargetCPU());
    optimize(function);
    auto object = llvm::cantFail(llvm::orc::SimpleCompiler(*machine_)(module));
    llvm::cantFail(jit_->addObjectFile(std::move(object)));
    const auto address = llvm::expectedToOptional(jit_->lookup(function.getName()));
    return address ? address->toPtr<Handler>() : nullptr;
  }

 private:
  explicit Compiler(std::unique_ptr<llvm::orc::LLJIT> jit)
      : jit_(std::move(jit)),
        machine_(llvm::cantFail(llvm::cantFail(llvm::orc::JITTargetMachineBuilder::detectHost())
                                    .setRelocationModel(llvm::Reloc::PIC_)
                                    .setCodeModel(llvm::CodeModel::Small)
                                    .createTargetMachine())) {}

  void optimize(llvm::Function& function) {
    llvm::PassBuilder builder(machine_.get());
    llvm::FunctionAnalysisManager analyses;
    builder.registerFunctionAnalyses(analyses);
    llvm::ModuleAnalysisManager module_analyses;
    analyses.registerPass([&] { return llvm::ModuleAnalysisManagerFunctionProxy(module_analyses); });
    llvm::FunctionPassManager passes;
    llvm::cantFail(builder.parsePassPipeline(passes, kPasses));
    passes.run(function, analyses);
  }

  std::unique_ptr<llvm::orc::LLJIT> jit_;
  std::unique_ptr<llvm::TargetMachine> machine_;
  llvm::LLVMContext context_;
  Stencils stencils_{context_};
  uint64_t compiled_ = 0;
};

void compile(Piece& piece) {
  const Op& first = piece.first_op();
  if (piece.compilations == 0) piece.extend();
  // What was wrong with the earlier ones may be the grouping itself.
  piece.groups_loads = ++piece.compilations < kMostCompilations;
  const Handler code = Compiler::get() != nullptr ? Compiler::get()->compile(piece) : nullptr;
  first.run = code != nullptr ? code : first.primitive->run;
}

const Op* hand_back(Piece* piece, const Op* op, std::byte* frame, Wave* wave) {
  if (++piece->refusals == patience()) {
    if (piece->runs < 16 * piece->refusals && piece->compilations < kMostCompilations) compile(*piece);
    piece->runs = piece->refusals = 0;
  }
  return go_on_at(op, frame, *wave);
}

/// By their first ops. Never destroyed, like the compiler.
std::unordered_map<const Op*, Piece>& pieces() {
  static auto& all = *new std::unordered_map<const Op*, Piece>;
  return all;
}

const Op* warm_up(const Op* op, std::byte* frame, Wave& wave) {
  if (op->patience-- > 0) [[likely]]
    return op->primitive->run(op, frame, wave);
  compile(pieces().at(op));
  return op;
}

}  // namespace

void compile_when_hot(const Program& program) {
  if (patience() == 0) return;
  for (uint32_t block = 0; block < program.blocks.size(); ++block) {
    for (const Op* first = &program.ops[program.blocks[block].body_op]; first != end_of(program, block);) {
      const std::span<const Op> ops = stretch_from(program, block, first);
      if (ops.size() > 1 || is(*first, "branch") || is(*first, "jump")) {
        pieces().emplace(first, Piece{program, {{block, ops}}});
        // Of pieces that run equally often the earliest goes first, since it may take in the others.
        first->patience = patience() + uint64_t{patience()} * (first - program.ops.data()) / program.ops.size();
        first->run = warm_up;
      }
      first += ops.size();
    }
  }
}

}  // namespace wavefuzz::sim
