"""Which variants of a Triton kernel run, on any device: the autotuner's configs, and how often one is compiled."""

import copy
import threading
from typing import Any

from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime import Autotuner, JITFunction
from triton.runtime.errors import OutOfResources, PTXASError

from wavefuzz import _native
from wavefuzz._errors import Refused
from wavefuzz._launch import Launch, current

KNOB = "autotune"


class Ration:
    """While fuzzing, a variant is compiled only once those before it have had their cases. Until then a case that
    needs a new one is dropped. It goes by counts, so that a seed gives the same run whatever Triton has cached."""

    _FREE_VARIANTS = 8
    _CASES_A_VARIANT = 16
    _DROPS_A_VARIANT = 128

    def __init__(self) -> None:
        self.in_force = False
        self._credit = float(self._FREE_VARIANTS)

    def note_case(self) -> None:
        self._credit += 1 / self._CASES_A_VARIANT

    def spend(self, launch: Launch) -> None:
        # A wrapper that is stopped between two kernels may be left in a state that it never expects.
        if self.in_force and self._credit < 1 and launch.world == 1 and launch._kernels == 0:
            self._credit += 1 / self._DROPS_A_VARIANT
            raise Refused("it needs a new variant of a kernel", postponed=True)
        self._credit = max(self._credit - 1, 0)


class Variants:
    def __init__(self) -> None:
        self.ration = Ration()
        self.most_configs = 1
        """Of any autotuner so far."""
        self._knob_values = 1
        self._compiling = threading.RLock()
        self._wrap_jit()
        self._wrap_autotuner()

    def declare_knob(self, declared: _native.Declared) -> None:
        self._knob_values = self.most_configs
        if self.most_configs > 1:
            declared.say(_native.Verb.KNOB, KNOB, list(range(self.most_configs)), [])

    def _wrap_jit(self) -> None:
        run, compile_variant = JITFunction.run, JITFunction._do_compile

        def counted_run(kernel: Any, *args: Any, **kwargs: Any) -> Any:
            compiled = run(kernel, *args, **kwargs)
            if launch := current():
                launch._kernels += 1
            return compiled

        def rationed_compile(*args: Any) -> Any:
            launch = current()
            if launch is None:
                return compile_variant(*args)
            with self._compiling:
                self.ration.spend(launch)
                compilation = _native.Compilation()
                compilation.begin()
                try:
                    return compile_variant(*args)
                finally:
                    compilation.end()

        JITFunction.run = counted_run
        JITFunction._do_compile = rationed_compile

    def _wrap_autotuner(self) -> None:
        construct, run = Autotuner.__init__, Autotuner.run

        def counted_construct(tuner: Any, *args: Any, **kwargs: Any) -> None:
            construct(tuner, *args, **kwargs)
            self.most_configs = max(self.most_configs, len(tuner.configs))

        def run_one_config(tuner: Any, *args: Any, **kwargs: Any) -> Any:
            launch = current()
            if launch is None or len(tuner.configs) == 1:
                return run(tuner, *args, **kwargs)
            # Ranks share the autotuner. With one config, its copy launches once, as it does when tuning is over.
            single = copy.copy(tuner)
            single.nargs = dict(zip(tuner.arg_names, args, strict=False))
            config = self._choose(launch, tuner.configs, single.prune_configs(kwargs))
            single.configs = [config]
            tuner.best_config = config
            settings = ", ".join(f"{name}={value}" for name, value in config.all_kwargs().items())
            launch._remarks.append(f"{tuner.base_fn.__name__} has {settings}")
            try:
                return run(single, *args, **kwargs)
            except (OutOfResources, CompileTimeAssertionFailure, PTXASError) as error:
                raise Refused(f"the autotuner would skip the config {settings}: {type(error).__name__}") from None

        Autotuner.__init__ = counted_construct
        Autotuner.run = run_one_config

    def _choose(self, launch: Launch, configs: list[Any], admitted: list[Any]) -> Any:
        # An autotuner that is made during a call may have more configs than the knob has values.
        index = launch._call.knob(KNOB) if len(configs) <= self._knob_values else launch._call.seed
        config = configs[index % len(configs)]
        return config if any(config is other for other in admitted) else admitted[index % len(admitted)]
