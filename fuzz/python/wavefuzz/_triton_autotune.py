"""Makes Triton's autotuners launch one config that the case chooses, and time nothing."""

import copy
from collections.abc import Callable
from typing import Any

from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime import Autotuner
from triton.runtime.errors import OutOfResources, PTXASError

from wavefuzz._errors import Refused

KNOB = "autotune"


class Autotuners:
    def __init__(self, choose: Callable[[int], int], remark: Callable[[str], None]) -> None:
        """`choose` is told the number of configs, and its answer counts modulo that."""
        self.most_configs = 1
        construct, run = Autotuner.__init__, Autotuner.run

        def counted_construct(tuner: Any, *args: Any, **kwargs: Any) -> None:
            construct(tuner, *args, **kwargs)
            self.most_configs = max(self.most_configs, len(tuner.configs))

        def run_one_config(tuner: Any, *args: Any, **kwargs: Any) -> Any:
            if len(tuner.configs) == 1:
                return run(tuner, *args, **kwargs)
            # Ranks share the autotuner. With one config, its copy launches once, as it does when tuning is over.
            single = copy.copy(tuner)
            single.nargs = dict(zip(tuner.arg_names, args, strict=False))
            admitted = list(single.prune_configs(kwargs))
            index = choose(len(tuner.configs))
            config = tuner.configs[index % len(tuner.configs)]
            if not any(config is other for other in admitted):
                config = admitted[index % len(admitted)]
            single.configs = [config]
            tuner.best_config = config
            settings = ", ".join(f"{name}={value}" for name, value in config.all_kwargs().items())
            remark(f"{tuner.base_fn.__name__} has {settings}")
            try:
                return run(single, *args, **kwargs)
            except (OutOfResources, CompileTimeAssertionFailure, PTXASError) as error:
                raise Refused(f"the autotuner would skip the config {settings}: {type(error).__name__}") from None

        Autotuner.__init__ = counted_construct
        Autotuner.run = run_one_config
