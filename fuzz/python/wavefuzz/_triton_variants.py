"""Which variants of a Triton kernel run, on any device: the autotuner's configs, and how often one is compiled."""

import threading
from typing import Any

from triton.runtime import JITFunction

from wavefuzz import _native
from wavefuzz._errors import Refused
from wavefuzz._launch import Launch, current
from wavefuzz._triton_autotune import KNOB, Autotuners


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
        self._autotuners = Autotuners(self._choose, self._remark)
        self._knob_values = 1
        self._compiling = threading.RLock()
        self._wrap_jit()

    def declare_knob(self, declared: _native.Declared) -> None:
        self._knob_values = self._autotuners.most_configs
        if self._knob_values > 1:
            declared.say(_native.Verb.KNOB, KNOB, list(range(self._knob_values)), [])

    def _choose(self, configs: int) -> int:
        launch = current()
        if launch is None:
            return 0
        # An autotuner that is made during a call may have more configs than the knob has values.
        return launch._call.knob(KNOB) if configs <= self._knob_values else launch._call.seed

    def _remark(self, text: str) -> None:
        if launch := current():
            launch._remarks.append(text)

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
