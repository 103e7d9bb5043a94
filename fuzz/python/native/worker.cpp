// The worker's loop, over targets that Python declares. It holds the interpreter's lock only while it calls Python.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <chrono>

#include "fuzz/driver/worker/serve.h"
#include "fuzz/python/native/bindings.h"

namespace wavefuzz::python {
namespace {

using link::Occasion;
using link::Use;
using link::Verb;

/// Python may keep a view for longer than the call lives.
struct CallView {
  const link::Call* call;

  [[nodiscard]] const link::Call& get() const {
    if (call == nullptr) throw std::runtime_error("this op belongs to a call that has ended");
    return *call;
  }
  /// Only for the hooks that may launch kernels.
  [[nodiscard]] const RankCall& launch() const {
    return static_cast<const RankCall&>(get());  // NOLINT(cppcoreguidelines-pro-type-static-cast-downcast)
  }
};

struct Stop {
  Status status;
  std::string message;
};

/// Python's side raises nothing: it returns a `Stop` or a `Symptom` for this to throw.
template <class Function>
nb::object call_python(Function function) {
  nb::object result;
  try {
    result = function();
  } catch (const nb::python_error& error) {
    throw cannot_check(std::string("wavefuzz's own Python code failed: ") + error.what());
  }
  if (nb::isinstance<Symptom>(result)) throw LauncherFailure(nb::cast<Symptom>(result));
  if (nb::isinstance<Stop>(result)) throw Error(nb::cast<Stop&>(result).status, nb::cast<Stop&>(result).message);
  return result;
}

link::Hook hook_of(nb::callable function) {
  const auto adapter = [](void (*erased)(), const link::Call& call) {
    const nb::gil_scoped_acquire lock;
    return nb::cast<int64_t>(call_python([&] {
      const nb::object view = nb::cast(CallView{&call});
      nb::object result = nb::handle(reinterpret_cast<PyObject*>(erased))(view);
      nb::cast<CallView&>(view).call = nullptr;
      return result;
    }));
  };
  return {reinterpret_cast<void (*)()>(function.release().ptr()), adapter};
}

class PythonLoader final : public Loader {
 public:
  const Library& load(const std::string& path, Device& device, Board& own_board) override {
    board = &own_board;
    // Triton loads each kernel as it is first launched, which waits for peers that spin on the same card.
    if (on_gpu) device.most_ranks = 1;
    const nb::gil_scoped_acquire lock;
    call_python([&] { return session.attr("load")(path); });
    return library;
  }

  void begin_fuzzing() override {
    const nb::gil_scoped_acquire lock;
    call_python([&] { return session.attr("begin_fuzzing")(); });
  }

  void annotate(Verdict& verdict) override {
    const nb::gil_scoped_acquire lock;
    const auto remark = nb::cast<std::string>(call_python([&] { return session.attr("take_remark")(); }));
    for (Symptom& symptom : verdict.symptoms)
      symptom.message.insert(std::min(symptom.message.find('\n'), symptom.message.size()), remark);
  }

  nb::handle session;
  bool on_gpu = false;
  Library library;
  Board* board = nullptr;
};

PythonLoader& loader() {
  static PythonLoader own;
  return own;
}

/// Not bound through nanobind, which would catch what the loop throws.
PyObject* serve_session(PyObject* /*module*/, PyObject* session) {
  loader().session = session;
  loader().on_gpu = nb::cast<bool>(loader().session.attr("on_gpu"));
  PyEval_SaveThread();
  serve(loader());
}

/// Time in the midst of a case that is neither the kernel's to answer for nor part of the run's `seconds`.
class Compilation {
 public:
  void begin() {
    constexpr double kMostSeconds = 3600;
    allowed_ = loader().board->allowed_seconds.exchange(kMostSeconds);
    start_ = std::chrono::steady_clock::now();
  }

  void end() const {
    Board& board = *loader().board;
    board.compiling += (std::chrono::steady_clock::now() - start_).count();
    // This starts the supervisor's clock again.
    board.steps += 2;
    board.allowed_seconds = allowed_;
  }

 private:
  double allowed_ = 0;
  std::chrono::steady_clock::time_point start_;
};

void bind_declarations(nb::module_& module) {
  nb::enum_<Verb>(module, "Verb")
      .value("RANGE", Verb::kRange)
      .value("MULTIPLE", Verb::kMultiple)
      .value("CHOOSE", Verb::kChoose)
      .value("ALLOW", Verb::kAllow)
      .value("KNOB", Verb::kKnob)
      .value("KNOB_RANGE", Verb::kKnobRange)
      .value("SET", Verb::kSet)
      .value("SIZE", Verb::kSize)
      .value("TENSOR", Verb::kTensor)
      .value("REFERENCE", Verb::kReference)
      .value("SCALAR", Verb::kScalar)
      .value("SHAPE", Verb::kShape);
  nb::enum_<Occasion>(module, "Occasion")
      .value("LAUNCH", Occasion::kLaunch)
      .value("WHERE", Occasion::kWhere)
      .value("WORKSPACE", Occasion::kWorkspace)
      .value("PERSISTENT_WORKSPACE", Occasion::kPersistentWorkspace)
      .value("SET_UP", Occasion::kSetUp);
  nb::enum_<Use>(module, "Use", nb::is_arithmetic())
      .value("INPUT", Use::kInput)
      .value("OUTPUT", Use::kOutput)
      .value("UPDATED", Use::kUpdated)
      .value("SCRATCH", Use::kScratch)
      .value("INDICES", Use::kIndices)
      .value("DISTINCT_INDICES", Use::kDistinctIndices)
      .value("OFFSETS", Use::kOffsets);
  nb::class_<Declared>(module, "Declared")
      .def("say",
           [](Declared& declared, Verb verb, std::string name, std::vector<double> numbers,
              std::vector<std::string> words) {
             declared.clauses.push_back({verb, std::move(name), std::move(numbers), std::move(words)});
           })
      .def("attach", [](Declared& declared, Occasion occasion,
                        nb::callable function) { declared.attach(occasion, hook_of(std::move(function))); })
      .def("define", [](Declared& declared, Verb verb, const char* name, nb::callable function) {
        declared.define(verb, name, hook_of(std::move(function)));
      });
  module.def(
      "declare",
      [](std::string name, std::string op) -> Declared& {
        Declared& declared = loader().library.targets.emplace_back();
        declared.name = std::move(name);
        declared.op = std::move(op);
        return declared;
      },
      nb::rv_policy::reference);
}

void bind_call(nb::module_& module) {
  nb::class_<CallView>(module, "Call")
      .def_prop_ro("rank", [](const CallView& view) { return view.get().rank; })
      .def_prop_ro("world", [](const CallView& view) { return view.get().world; })
      .def_prop_ro("compute_units", [](const CallView& view) { return view.get().compute_units; })
      .def_prop_ro("stream", [](const CallView& view) { return std::bit_cast<uintptr_t>(view.get().stream); })
      .def_prop_ro("poison", [](const CallView& view) { return view.launch().poison; })
      .def_prop_ro("seed", [](const CallView& view) { return view.launch().seed(); })
      .def("scalar", [](const CallView& view, const char* name) { return view.get().scalar(name); })
      .def("knob", [](const CallView& view, const char* name) { return view.get().knob(name); })
      .def("tensor",
           [](const CallView& view, const char* name, int rank) {
             const Tensor found = view.get().tensor(name, rank);
             const std::tuple fields(std::bit_cast<uintptr_t>(found.pointer), format(found.dtype).name, found.rows,
                                     found.columns, found.row_stride, found.column_stride, found.batch_stride);
             return found ? std::optional(fields) : std::nullopt;
           })
      .def("share",
           [](const CallView& view, int64_t length, int rank) {
             const auto [first, count] = share_of(length, view.get().world, rank);
             return std::tuple(first, count);
           })
      .def("refuse", [](const CallView& view, const char* reason, bool postponed) {
        view.launch().refuse(reason);
        view.launch().postponed = postponed;
      });
}

}  // namespace

void bind_worker(nb::module_& module) {
  bind_declarations(module);
  bind_call(module);
  nb::class_<Symptom>(module, "Symptom")
      .def("__init__",
           [](Symptom* self, std::string kind, std::string site, std::string message, std::string location) {
             new (self) Symptom{std::move(kind), std::move(site), std::move(message), std::move(location)};
           });
  nb::class_<Stop>(module, "Stop").def("__init__", [](Stop* self, int status, std::string message) {
    new (self) Stop{static_cast<Status>(status), std::move(message)};
  });
  nb::class_<Compilation>(module, "Compilation")
      .def(nb::init<>())
      .def("begin", &Compilation::begin)
      .def("end", &Compilation::end);
  module.def("allow_seconds", [](double more) { loader().board->allowed_seconds += more; });
  static std::array<PyMethodDef, 2> plain{{{"serve", serve_session, METH_O, nullptr}}};
  PyModule_AddFunctions(module.ptr(), plain.data());
}

}  // namespace wavefuzz::python
