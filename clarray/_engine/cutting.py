"""Where to cut a graph that is too large for one kernel."""

from .._runtime.device import Device
from .graph import Node
from .steps import CONSTANT, decode
from .trace import Trace

# Compile time grows faster than a kernel's length, and registers run out.
MAX_STEPS = 320
MAX_OPERANDS = 48
MAX_OUTPUTS = 8  # more would make each combination of results a new compile

_LONG = 12  # operations in a chain that is cut in halves


class _Limits:
    def __init__(self, device: Device, shape: tuple[int, ...]) -> None:
        rank = len(shape) - shape.count(1)
        self.room = device.argument_bytes - 192 - 16 * rank
        self.operand_bytes = max(16 + 8 * rank, self.room // MAX_OPERANDS)

    def fullness(self, steps: int, operands: int, constants: int) -> float:
        return max(steps / MAX_STEPS, (operands * self.operand_bytes + constants * 8) / self.room)


def cuts(device: Device, trace: Trace) -> list[list[Node]] | None:
    """Return None if one kernel can hold a trace, and otherwise groups of nodes to store first."""
    steps = len(trace.places) + len(trace.constants)
    if steps < 8:
        return None
    limits = _Limits(device, trace.roots[0][2].shape)
    outputs = len(trace.roots) + len(trace.folds) + 4
    if limits.fullness(steps, len(trace.offsets) + outputs, len(trace.constants)) <= 1:
        return None
    waist = _waist(trace)
    return [waist] if 0 < len(waist) <= MAX_OUTPUTS else [[n] for n in _quarters(trace, limits)]


def _waist(trace: Trace) -> list[Node]:
    """Return the values through which the second half of a long chain reads the first."""
    depths: dict[Node, int] = {}
    for node in trace.sources_first():
        depths[node] = 1 + max((depths.get(source, 0) for source in node.sources()), default=0)
    half = max(depths.values()) // 2
    if 2 * half < _LONG:
        return []
    read = (source for node in depths if depths[node] > half for source in node.sources())
    return [node for node in dict.fromkeys(read) if half // 2 < depths.get(node, 0) <= half]


def _quarters(trace: Trace, limits: _Limits) -> list[Node]:
    """Return the values that fill a quarter of a kernel, so that an operation on a few fits one."""
    steps, numbers = decode(trace.code)
    results = [numbers[trace.places[root]] for root in trace.roots]
    nodes = {numbers[trace.places[trace.inlined[n]]]: n for n in trace.sources_first()[::-1]}
    needs: list[int] = []  # for each value, the set of steps that it needs, as bits
    operands = constants = 0
    found = []
    for number, (action, *rest) in enumerate(steps):
        own = bits = 1 << number
        if action is CONSTANT:
            constants |= own
        elif isinstance(action, str):
            operands |= own
        else:
            for source in rest:
                bits |= needs[source]
            counts = (b.bit_count() for b in (bits, bits & operands, bits & constants))
            if limits.fullness(*counts) > 0.25 and number in nodes and number not in results:
                found.append(nodes[number])
                bits = own
                operands |= own
        needs.append(bits)
    return found
