"""Runs the hosts that INLAY_BUILD holds, through INLAY_LAUNCHER if that is set, with or without a fault."""

import functools
import os
import shlex
from pathlib import Path

import pytest

from tests.hosts import samples
from tests.hosts.launch import launch

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("INLAY_BUILD", ROOT / "build/release")).resolve()
HOSTS = BUILD / "hosts"
IS_WINDOWS = (HOSTS / "run.exe").exists()
LIBRARY = HOSTS / "inlay.dll" if IS_WINDOWS else BUILD / "lib/libinlay.so"
# Hosts run in a folder of their own, so a relative path to the launcher would not hold.
LAUNCHER = [
    os.path.abspath(word) if "/" in word and os.path.isfile(word) else word
    for word in shlex.split(os.environ.get("INLAY_LAUNCHER", ""))
]
TIME_OUT = 600 if IS_WINDOWS else 180

linux_only = pytest.mark.skipif(IS_WINDOWS, reason="does not apply to Windows")


@functools.cache
def named_sample(name):
    return samples.NAMED[name]()


class Host:
    def __init__(self, folder, fault):
        self.folder = folder
        self.fault = fault

    def __call__(self, program, *arguments, sample="convolutions", threads=4, plugin="shared", variables=(), under=()):
        """The facts from a host that gets to its end and prints nothing else. A sample is a name or a saved file."""
        if sample in samples.NAMED:
            sample = named_sample(sample).save(self.folder, sample)
        twin = "_faulty" if self.fault else ""
        ending = ".exe" if IS_WINDOWS else ""
        path = HOSTS / f"{program}{twin}{ending}"
        if not path.exists():  # its faults are in the plug-in
            path = HOSTS / f"{program}{ending}"
        module = HOSTS / f"{plugin}_plugin{twin}{'.dll' if IS_WINDOWS else '.so'}"
        if not module.exists():  # it has its faults built in
            module = module.with_stem(f"{plugin}_plugin")
        module = module.name if IS_WINDOWS else module
        command = [*LAUNCHER, *under, path, module, sample, str(threads), *map(str, arguments)]
        outcome = launch(command, self.folder, {"ENGINE_VARIANT": self.fault or "", **dict(variables)}, TIME_OUT)
        assert outcome.mishap is None, f"the host {outcome.mishap}: {outcome}"
        assert not outcome.noise, f"something printed: {outcome}"
        return outcome.facts


def expect(facts, **wanted):
    """A blank in a fact's name is written as an underscore. None stands for a fact that is not reported."""
    found = {name.replace(" ", "_"): value for name, value in facts.items()}
    wrong = [f"{name} is {found.get(name)}" for name, value in wanted.items() if str(found.get(name)) != str(value)]
    assert not wrong, f"{', '.join(wrong)}; all facts: {facts}"


def catches(**faults):
    """Also runs the test with each of these faults of support/faults.c, where it must fail with the given words."""

    def decorate(test):
        @functools.wraps(test)
        def run(host, **arguments):
            if host.fault is None:
                test(host, **arguments)
                return
            with pytest.raises(AssertionError, match=faults[host.fault]):
                test(host, **arguments)

        names = ["inlay", *(f"fails if it {fault}" for fault in faults)]
        return pytest.mark.parametrize("host", [None, *faults], ids=names, indirect=True)(run)

    return decorate
