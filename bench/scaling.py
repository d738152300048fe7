"""How compile time, memory and code grow with the input."""

from pathlib import Path

from setting import Compiler, Cost, Setting, call
from shapes import SEEDS, SHAPES, count_instructions, generate
from table import Table

GROWTH = 10
CHARTED_SHAPES = {"dependent-chain": "one block", "branches": "branches", "kernels": "many kernels"}
CHARTED_SIZES = [0.03, 0.1, 0.3, 1, 3, 10, 30, 100]
PATIENCE_SECONDS = 4
CHART_STYLE = """
set terminal svg size 720,420 font "sans-serif,13" background "white"
set logscale xy
set xlabel "IR instructions"
set ylabel "CPU time"
set format x "%.0s%c"
set ytics ("1 ms" 0.001, "10 ms" 0.01, "100 ms" 0.1, "1 s" 1, "10 s" 10, "100 s" 100, "1000 s" 1000)
set grid linecolor "#d0d0d0"
set key bottom right
"""
COLOURS = ["#0072b2", "#d55e00"]
POINTS = [7, 9, 5]


def measure(setting: Setting, text: str) -> tuple[Cost, int]:
    """What a module costs to compile, and the bytes of its object."""
    module, output = setting.assemble(text), setting.folder / "generated.o"
    setting.swell.run(module, "-filetype=obj", "-o", str(output))
    return setting.swell.cost(module, repeats=setting.repeats), output.stat().st_size


def report_scaling(setting: Setting) -> None:
    """the time, memory and code that ten times the input takes, along each axis"""
    growths = dict.fromkeys(("time grew", "memory grew", "code grew"), "{:.1f}x")
    table = Table("at ten times the size", {"instructions": "{}", "ms": "{:.0f}", "MiB": "{:.0f}", **growths})
    empty, _ = measure(setting, "")
    for name in setting.shapes or SHAPES:
        size = setting.sized(SHAPES[name][1])
        for kind, seed in SEEDS.items():
            texts = [generate(name, factor * size, seed, setting.processor) for factor in (1, GROWTH)]
            (small, small_bytes), (large, large_bytes) = (measure(setting, text) for text in texts)
            # Without what any run takes, which would flatter the ratio.
            taken = [max(cost.peak_mib - empty.peak_mib, 1) for cost in (small, large)]
            figures = count_instructions(texts[1]), 1000 * large.cpu_seconds, large.peak_mib
            grew = large.cpu_seconds / small.cpu_seconds, taken[1] / taken[0], large_bytes / small_bytes
            table.add(f"{name}, {kind}", *figures, *grew)


def write_shapes(setting: Setting) -> None:
    """writes the generated modules into the current folder"""
    for name in setting.shapes or SHAPES:
        size = setting.sized(SHAPES[name][1])
        for kind, seed in SEEDS.items():
            Path(f"{name}.{kind}.ll").write_text(generate(name, size, seed, setting.processor))


def curve(setting: Setting, compiler: Compiler, shape: str) -> str:
    """Lines of instructions and seconds, up to the size at which patience runs out."""
    build, usual = SHAPES[shape]
    points = ""
    for factor in CHARTED_SIZES:
        text = build(setting.sized(round(factor * usual)), SEEDS["divergent"])
        repeats = 1 if compiler.is_llc else setting.repeats
        seconds = compiler.cost(setting.assemble(text), repeats=repeats).cpu_seconds
        points += f"{count_instructions(text)} {seconds}\n"
        if seconds > PATIENCE_SECONDS:
            break
    return points


def print_chart(setting: Setting) -> None:
    """an SVG of compile time against input size, beside the peer's; it needs gnuplot"""
    plots = []
    data = ""
    for compiler, colour in zip((setting.swell, setting.peer), COLOURS, strict=True):
        for (shape, label), point in zip(CHARTED_SHAPES.items(), POINTS, strict=True):
            title = f"{compiler.program.name}: {label}"
            plots.append(f'"-" with linespoints linecolor "{colour}" pointtype {point} pointsize 0.6 title "{title}"')
            data += curve(setting, compiler, shape) + "e\n"
    print(call("gnuplot", text=f"{CHART_STYLE}plot {', '.join(plots)}\n{data}").stdout.strip())
