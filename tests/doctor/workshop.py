"""Builds small programs and libraries for Linux and Windows, runs them, and asks the doctor about them."""

import json
import os
import subprocess
from pathlib import Path

from tests.cli.harness import ROOT, launch, text

PEERS = ROOT / "build/peers"
WINE = ROOT / "tools/wine.sh"
COMPILERS = {"elf": "cc", "pe": "x86_64-w64-mingw32-gcc-posix", "pe32": "i686-w64-mingw32-gcc-posix"}

# Loads the library that it is given, and prints what its function `answer` returns.
HOST = """
#include <stdio.h>
#ifdef _WIN32
#include <windows.h>
#define OPEN(path) (SetErrorMode(3), LoadLibraryA(path))
#define FIND (void*)GetProcAddress
#else
#include <dlfcn.h>
#define OPEN(path) dlopen(path, RTLD_NOW)
#define FIND dlsym
#endif
int main(int argc, char** argv) {
  void* library = OPEN(argv[1]);
  if (library) printf("%d", ((int (*)(void))FIND(library, "answer"))());
  return !library;
}
"""


def build(path, source, *options, kind=None):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = kind or ("pe" if path.suffix.lower() in (".dll", ".exe", ".pyd") else "elf")
    shared = [] if "main(" in source else ["-shared", "-fPIC"]
    named = [f"-Wl,-soname,{path.name}"] if kind == "elf" and shared else []
    command = [COMPILERS[kind], "-w", "-o", path, *shared, *named, "-xc", "-", "-xnone", *options]
    subprocess.run(command, input=source, text=True, check=True)
    return path


def giving(number, name="value"):
    return f"int {name}(void) {{ return {number}; }}"


def calling(callee="value", name="answer"):
    return f"int {callee}(void); int {name}(void) {{ return {callee}(); }}"


def import_library(dll, *names):
    """For a DLL that need not exist."""
    Path(f"{dll}.def").write_text("\n".join([f"LIBRARY {dll}", "EXPORTS", *names]))
    command = ["x86_64-w64-mingw32-dlltool", "-d", f"{dll}.def", "-l", f"{dll}.a"]
    subprocess.run(command, check=True)
    return f"{dll}.a"


def really(program, *arguments, path=(), variables=None):
    """What the real loader makes of it: the program's output, or None if it fails."""
    folders = [str(Path(folder).resolve()) for folder in path]
    is_pe = str(program).endswith(".exe")
    search = {"WINEPATH": ";".join(folders), "WINEDEBUG": "-all"} if is_pe else {"LD_LIBRARY_PATH": ":".join(folders)}
    command = [*([WINE, "64"] if is_pe else []), Path(program).resolve(), *arguments]
    Path("elsewhere").mkdir(exist_ok=True)
    environment = os.environ | search | (variables or {})
    done = subprocess.run(command, capture_output=True, env=environment, cwd="elsewhere", timeout=120, check=False)
    return done.stdout.decode() if done.returncode == 0 and done.stdout else None


class Diagnosis:
    def __init__(self, *arguments):
        done = launch("doctor", *arguments, "--json")
        assert done.stdout, done.stderr
        self.__dict__.update(json.loads(text(done.stdout)))
        self.errors = [finding for finding in self.findings if finding["severity"] == "error"]
        assert done.returncode == bool(self.errors)

    def path_of(self, name):
        return Path(next(one["path"] for one in self.dependencies if one["name"].lower() == name.lower())).resolve()

    def only(self, rule, severity, file):
        assert [(one["rule"], one["severity"], Path(one["file"]).name) for one in self.findings] == [
            (rule, severity, file)
        ]
        return self.findings[0]
