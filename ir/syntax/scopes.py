"""Which value each name in the text stands for."""

from dataclasses import dataclass, field, replace
from itertools import count

from ir.literals import print_type
from ir.program import Block, Op, Value
from ir.syntax.scanner import Scanner
from ir.syntax.types import same_type
from ir.types import Type
from ir.verbatim import UNKNOWN_TYPE


@dataclass(slots=True)
class _Region:
    start: int
    block_start: int
    names: list[str] = field(default_factory=list)


class Scope:
    """The values of one function, or of one module outside its functions."""

    def __init__(self, scanner: Scanner) -> None:
        self.visible: dict[str, Value] = {}
        self._scanner = scanner
        self._regions: list[_Region] = []
        self._taken: set[str] = set()
        self._serials = count(1)
        # Uses that wait for a definition in a later block, each with its position.
        self._awaited: dict[str, tuple[Value, int]] = {}
        # Types that became known after a value was first met.
        self._learned: dict[str, Type] = {}

    def enter_region(self) -> None:
        self._regions.append(_Region(self._scanner.position, self._scanner.position))

    def start_block(self) -> None:
        self._regions[-1].block_start = self._scanner.position

    def leave_region(self) -> None:
        for name in self._regions.pop().names:
            del self.visible[name]

    def claim(self, wanted: str) -> str:
        """A name that no other value of the function has."""
        name = wanted
        if "#" in name or name in self._taken:
            stem = wanted.replace("#", "_")
            name = stem = f"%v{stem[1:]}" if stem[1].isdigit() else stem
            while name in self._taken:
                name = f"{stem}_{next(self._serials)}"
        self._taken.add(name)
        return name

    def define(self, name: str, type: Type, at: int) -> Value:
        """The first result of a group is "%x", and the others "%x#1" and so on."""
        if name in self.visible:
            self._scanner.fail(f"redefinition of {name[:40]}", at)
        region = self._regions[-1]
        if name in self._awaited:
            value, used_at = self._awaited.pop(name)
            if not region.start <= used_at < region.block_start:
                self._scanner.fail(f"{name[:40]} is used before its definition", used_at)
            value = self._with_type(value, type, used_at)
        else:
            value = Value(self.claim(name), type)
        self.visible[name] = value
        region.names.append(name)
        return value

    def use(self, name: str, type: Type, at: int) -> Value:
        value = self.visible.get(name)
        if value is not None and value.type == type:
            return value
        name = name.removesuffix("#0")
        if name in self.visible:
            return self._with_type(self.visible[name], type, at)
        if name not in self._awaited:
            self._awaited[name] = Value(self.claim(name), type), at
        return self._with_type(self._awaited[name][0], type, at)

    def _with_type(self, value: Value, type: Type, at: int) -> Value:
        if type == UNKNOWN_TYPE:
            return value
        if value.type == UNKNOWN_TYPE:
            value = Value(value.name, self._learned.setdefault(value.name, type))
        if not same_type(value.type, type):
            used, defined = print_type(type)[:200], print_type(value.type)[:200]
            self._scanner.fail(f"{value.name[:40]} is used as {used}, but it is {defined}", at)
        return value

    def finish(self, body: Block) -> Block:
        for name, (_, at) in self._awaited.items():
            self._scanner.fail(f"use of the undefined value {name[:40]}", at)
        return self._retype_block(body) if self._learned else body

    def _retype(self, values: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple(Value(name, self._learned.get(name, type)) for name, type in values)

    def _retype_block(self, block: Block) -> Block:
        return Block(block.arguments, tuple(map(self._retype_op, block.ops)))

    def _retype_op(self, op: Op) -> Op:
        if op.name in ISOLATED:
            return op
        return replace(
            op,
            operands=self._retype(op.operands),
            results=self._retype(op.results),
            regions=tuple(map(self._retype_block, op.regions)),
        )


# Operations whose regions see no value from outside.
ISOLATED = frozenset({"builtin.module", "func.func"})
