"""Times Inlay and the other runtimes for each model's format in turns, and checks that their outputs agree."""

import argparse
import sys
from pathlib import Path

from bench import models
from bench.compare import chart, report
from bench.compare.case import read_case
from bench.compare.engines import ENGINES
from bench.compare.measure import measure
from bench.compare.worker import Setup

ROOT = Path(__file__).resolve().parents[2]
MADE_MODELS = ROOT / "build/bench/models"
CORPUS = ROOT.parent / "shared/corpus"
CORPUS_FORMATS = ("onnx", "tensorflow", "mxnet", "openvino")


def main() -> int:
    options = parse_arguments()
    results = []
    for folder in options.models:
        if folder.parent == MADE_MODELS and not (folder / "case.json").exists():
            print(f"Making {folder}", file=sys.stderr)
            models.save(models.STANDARD_MODELS[folder.name](), folder)
        case = read_case(folder)
        engines = [
            name for name, engine in ENGINES.items() if name in options.engines and case.format in engine.formats
        ]
        if not engines:
            print(f"Skipping {case.name}: none of the chosen engines reads {case.format} models", file=sys.stderr)
            continue
        for threads in options.threads:
            setup = Setup(options.programs, case, threads, options.isa, bfloat16=options.bfloat16)
            results.append(measure(engines, setup, options.seconds))
            print(report.progress_line(results[-1]), file=sys.stderr)

    text = report.markdown(results)
    print(text, end="")
    if options.markdown:
        options.markdown.write_text(text, encoding="utf-8")
    if options.chart:
        options.chart.write_text(chart.svg(results), encoding="utf-8")
    if options.json:
        options.json.write_text(report.as_json(results))
    return 1 if any(result.failed for result in results) or not any(result.timings for result in results) else 0


def parse_arguments() -> argparse.Namespace:
    standard = [MADE_MODELS / name for name in models.STANDARD_MODELS]
    corpus = [file.parent for kind in CORPUS_FORMATS for file in sorted(CORPUS.glob(f"{kind}/*/expected.npz"))]
    known = {"standard": standard} | ({"corpus": corpus} if corpus else {})
    known |= {folder.name: [folder] for folder in standard + corpus}

    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="The exit status is 1 if outputs disagree, Inlay crashes or nothing could run.",
    )
    add = parser.add_argument
    add("--models", nargs="+", metavar="MODEL", help=f"{', '.join(known)}, or a folder like theirs (default: all)")
    add("--engines", nargs="+", choices=list(ENGINES), default=list(ENGINES), help="(default: all)")
    add("--threads", nargs="+", type=positive_integer, default=[1, 2], metavar="N", help="(default: 1 2)")
    add("--isa", choices=["sse2", "avx2", "avx512", "neon"], help="caps Inlay's instruction set, but not the peers'")
    add("--bfloat16", action="store_true", help="allow it to Inlay and OpenVINO; errors are reported, not judged")
    add("--seconds", type=float, default=5, help="of rounds for each model and thread count (default: 5)")
    add("--markdown", type=Path, metavar="FILE", help="also write the tables here")
    add("--json", type=Path, metavar="FILE", help="write every figure here")
    add("--chart", type=Path, metavar="FILE.svg", help="draw the ratios to the fastest peer here")
    add("--programs", type=Path, default=ROOT / "build/release/bench", metavar="DIR", help="holds bench_worker")
    options = parser.parse_args()

    for name in options.models or []:
        if name not in known and not Path(name, "case.json").is_file():
            parser.error(f"'{name}' is neither a folder with a case.json nor one of: {', '.join(known)}")
    for file in (options.markdown, options.json, options.chart):
        if file and not file.parent.is_dir():
            parser.error(f"cannot write {file}: there is no folder {file.parent}")
    chosen = [folder for name in options.models or known for folder in known.get(name, [Path(name).resolve()])]
    options.models = list(dict.fromkeys(chosen))
    return options


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a number from 1 up, not '{text}'")
    return int(text)


if __name__ == "__main__":
    sys.exit(main())
