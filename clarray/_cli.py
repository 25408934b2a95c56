"""The `clarray` command."""

import argparse
import sys
from collections.abc import Sequence

from ._bench import table
from ._doctor import report
from ._runtime.discovery import default_device, devices
from ._tuner import command as tune


def _list_devices() -> int:
    chosen = default_device()
    for index, device in enumerate(devices()):
        print(f"{'*' if device is chosen else ' '} {index}  {device.kind:4}  {device}")
        if not device.is_host:
            float64 = "on the device" if device.fp64 else "on the host"
            print(
                f"           {device.compute_units} compute units, {device.memory / 1e9:.1f} GB, "
                f"float64 {float64}, driver {device.driver}"
            )
    print("* is the default. Set CLARRAY_DEVICE to an index, a kind, or part of a name.")
    return 0


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="clarray", description="NumPy-compatible arrays on OpenCL"
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("devices", help="list the devices, and mark the default one")
    doctor = commands.add_parser("doctor", help="describe the devices, and test the default one")
    doctor.add_argument("--json", action="store_true", help="print JSON instead of text")
    bench = commands.add_parser("bench", help="time clarray beside NumPy, CuPy and CLBlast")
    bench.add_argument("--json", action="store_true", help="print JSON instead of a table")
    bench.add_argument("--sizes", type=_positive, nargs="+", metavar="N", help="sides of matrices")
    bench.add_argument("--length", type=_positive, metavar="N", help="length of vectors")
    tune.add_options(commands.add_parser("tune", help="find faster kernel parameters"))
    args = parser.parse_args(argv)
    try:
        if args.command == "devices":
            return _list_devices()
        if args.command == "doctor":
            return report.run(args.json)
        if args.command == "tune":
            return tune.run(args)
        return table.run(args.sizes, args.length, args.json)
    except (ValueError, MemoryError) as error:  # a bad setting, or sizes beyond the device
        print(f"clarray: {error}", file=sys.stderr)
        return 2
