"""Seeded random loops: searches, filters and dense loops, in many spellings and combinations.

The data holds ordinary values from 10 to 99, and a few special ones outside that range. Exits test
for special values, so that loops run for a while; other conditions split the ordinary ones.
"""

import re
from collections.abc import Callable
from random import Random

# In the order of `enum kind` in driver.c.
TYPES = ["int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t",
         "float", "double"]
ARRAYS = "abcd"
PRELUDE = """#include <stddef.h>
#include <stdint.h>
#ifndef AT
#define AT(p) (*(p))
#endif
static const uint8_t classes[256] = {[0] = 1, [1] = 3, [3] = 1, [32] = 2, [44] = 2, [65 ... 80] = 2,
                                     [120] = 1, [125] = 3, [255] = 1};
typedef uint16_t two_bytes __attribute__((aligned(1), may_alias));
static inline int is_special(long x) { return x < 4 || x > 122; }
"""


class Loop:
    """One function, `loop_SEED`, which reads `a` and `b` and writes `c` and `d`."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.random = Random(seed)
        choice, chance = self.random.choice, self.chance
        common = choice(TYPES)
        self.types = {name: common if chance(0.6) else choice(TYPES) for name in ARRAYS}
        self.restrict = chance(0.5)
        self.backward = chance(0.12)
        self.by_pointer = chance(0.25)
        self.stride = choice([2, 2, 3, 4]) if chance(0.12) and not self.by_pointer else 1
        self.outputs = ["c", "d"]
        self.stepped = set[str]()
        self.declarations: list[str] = []
        self.results: list[str] = []
        self.has_exit = False
        families = [[self.leave] * 3 + [self.reduce, self.store],
                    [self.pack] * 4 + [self.leave, self.store, self.expand, self.reduce],
                    [self.store] * 3 + [self.reduce] * 2 + [self.select, self.recur]]
        makers: list[Callable[[], str]] = choice(families)
        self.body = [choice(makers)() for _ in range(choice([1, 1, 2, 2, 3]))]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def variable(self, ctype: str, start: str) -> str:
        name = f"v{len(self.declarations)}"
        self.declarations.append(f"{ctype} {name} = {start};")
        if self.chance(0.9):
            self.results.append(name)
        return name

    def element(self, array: str, offset: int = 0) -> str:
        if self.by_pointer:
            self.stepped.add(array)
            return f"AT({array} + {offset})"
        if self.stride > 1 and array == "a":
            return f"AT(a + {self.stride} * i + {self.random.randrange(self.stride)})"
        return f"AT({array} + i + {offset})"

    def read(self) -> str:
        return self.element(self.random.choice("aab"), self.random.choice([0] * 9 + [1, -1]))

    def integer(self) -> str:
        text = self.read()
        return f"(int){text}" if self.types[text[3]] in ("float", "double") else text

    def value(self, depth: int = 2) -> str:
        """An integer expression that cannot overflow, of magnitude below 2**30."""
        small = self.random.randrange(1, 9)
        if depth == 0 or self.chance(0.3):
            return self.random.choice([f"(int16_t){self.integer()}"] * 5 + ["(int8_t)key", "(uint8_t)i"])
        x, y = self.value(depth - 1), self.value(depth - 1)
        return self.random.choice([
            f"({x} + {y})", f"({x} - {y})", f"({x} ^ {y})", f"({x} & {y})", f"({x} * {small})",
            f"((int8_t){x} * (int8_t){y})", f"({x} >> {small})", f"({x} / {small})",
            f"({x} < {y} ? {x} : {y})", f"({self.split()} ? {x} : {y})", f"__builtin_abs({x} - {y})"])

    def stored(self, array: str) -> str:
        """Something to store, often a plain copy."""
        text = self.read()
        fits = self.types[text[3]] == self.types[array] or self.types[text[3]] not in ("float", "double")
        return text if fits and self.chance(0.5) else self.value()

    def split(self, depth: int = 1) -> str:
        """A condition that is often true and often false."""
        bound = self.random.randrange(12, 98)
        if depth and self.chance(0.25):
            return f"({self.split(0)} {self.random.choice(['&&', '||', '&'])} {self.split(0)})"
        return self.random.choice([
            f"({self.read()} < {bound})", f"({self.read()} >= {bound})", f"({self.read()} > key)",
            f"({self.read()} != {self.read()})", f"(({self.integer()} & 3) == 0)",
            f"((classes[(uint8_t){self.integer()}] & 2) != 0)"])

    def special(self, depth: int = 1) -> str:
        """A condition that is seldom true."""
        if depth and self.chance(0.3):
            return self.random.choice([f"({self.special(0)} || {self.special(0)})",
                                       f"({self.split(0)} && {self.special(0)})"])
        x = self.read()
        if not self.by_pointer and self.chance(0.1):
            return f"({x} == AT(b + 2) - 100)"
        if self.types[x[3]].endswith("int8_t") and self.chance(0.15):
            return f"(AT((two_bytes *)({x[3:-1]})) == (uint16_t)(key << 8))"
        return self.random.choice([
            f"({x} == 0)", f"({x} < 6)", f"({x} > 110)", f"!({x} >= 10 && {x} < 100)",
            f"({x} == 1 || {x} == 3 || {x} == 125)", f"({x} + {self.read()} > 200)",
            f"(classes[(uint8_t){self.integer()}] & 1)", f"is_special({self.integer()})"])

    def leave(self) -> str:
        self.has_exit = True
        action = self.random.choice(["break;", "break;", "goto out;", "return 77 + (uint64_t)i;",
                                     f"return (uint64_t){self.integer()};"])
        if self.chance(0.12):
            cases = "case 0: case 2: case 3: case 120:"
            return f"switch ((uint8_t){self.integer()}) {{ {cases} goto out; case 127: return 5; }}"
        if self.chance(0.1):
            left = self.variable(self.random.choice(["int", "unsigned", "size_t"]), "key")
            return self.random.choice([f"if ({self.split()} && --{left} == 0) {action}",
                                       f"if ({left} <= 1) {action} {left} -= {self.split()};"])
        if self.chance(0.08):
            return f"if (i {'<' if self.backward else '>'} key * 3) {action}"
        return f"if ({self.special()}) {action}"

    def store(self) -> str:
        if not self.outputs:
            return self.reduce()
        array = self.outputs.pop()
        if not self.by_pointer and self.chance(0.12):
            return " ".join(f"AT({array} + 2 * i + {k}) = {self.stored(array)};" for k in (0, 1))
        place = self.element(array)
        first, second = (f"{place} = {self.stored(array)};" for _ in range(2))
        return self.random.choice([first] * 4 + [
            f"if ({self.split()}) {first}", f"if ({self.split()}) {first} else {second}",
            f"{place} += {self.value(1)} & 7;"])

    def pack(self) -> str:
        if not self.outputs:
            return f"{self.variable('int', '0')} += {self.split()};"
        array, condition = self.outputs.pop(), self.split()
        kept = self.stored(array)
        if self.chance(0.2):
            self.results.append(f"({array} - {array}0)")
            self.declarations.append(f"{self.types[array]} *{array}0 = {array};")
            return f"if ({condition}) AT({array}++) = {kept};"
        count = self.variable(self.random.choice(["int", "unsigned", "size_t", "long"]), self.random.choice("003"))
        if self.chance(0.2):
            fields = self.random.choice([2, 2, 3, 4])
            stores = [f"AT({array} + {fields} * {count} + {k}) = {self.stored(array)};" for k in range(fields)]
            self.random.shuffle(stores)
            return f"if ({condition}) {{ {' '.join(stores)} {count}++; }}"
        if self.outputs and self.chance(0.3):
            other = self.outputs.pop()
            if self.chance(0.5):
                return (f"if ({condition}) {{ AT({array} + {count}) = {kept}; "
                        f"AT({other} + {count}) = {self.stored(other)}; {count}++; }}")
            return (f"if ({condition}) AT({array} + {count}++) = {kept}; "
                    f"else AT({other} + {self.variable('int', '0')}++) = {self.stored(other)};")
        return self.random.choice([f"if ({condition}) AT({array} + {count}++) = {kept};"] * 3 + [
            f"if ({count} >= key) break; if ({condition}) AT({array} + {count}++) = {kept};",
            f"if ({condition}) AT({array} + ++{count}) = {kept};",
            (f"if ({condition}) AT({array} + {count}++) = {kept}; "
             f"else if ({self.split()}) AT({array} + {count}++) = {self.stored(array)};"),
            f"AT({array} + {count}) = {kept}; {count} += {condition};",
            f"if ({condition}) {{ if ({count} == key) break; AT({array} + {count}++) = {kept}; }}",
            f"if ({condition}) {{ AT({array} + {count}++) = {kept}; if ({count} >= key) break; }}"])

    def expand(self) -> str:
        if not self.outputs or self.by_pointer:
            return self.reduce()
        array, count = self.outputs.pop(), self.variable("int", "0")
        taken = f"AT(b + {count}++)" if self.types["b"] == self.types[array] else f"(int)AT(b + {count}++)"
        return f"{self.element(array)} = {self.element('a')} > 50 ? {taken} : 9;"

    def reduce(self) -> str:
        ctype = self.random.choice(["uint32_t", "uint32_t", "uint64_t", "uint16_t", "int64_t"])
        total, x = self.variable(ctype, self.random.choice(["0", "key"])), self.value()
        return self.random.choice([
            f"{total} += {x};", f"{total} += {x};", f"{total} -= {x};", f"{total} ^= {x};",
            f"{total} |= {x};", f"if ({self.split()}) {total} += {x};", f"if ({self.split()}) {total}++;",
            f"if (({ctype}){x} > {total}) {total} = {x};", f"{total} += {self.integer()};",
            f"{total} += __builtin_abs((uint8_t){self.integer()} - (uint8_t){self.integer()});"])

    def select(self) -> str:
        where = self.variable(self.random.choice(["int", "long"]), "-1")
        if self.chance(0.3):
            return f"if ({self.split()}) {where} = i;"
        best, x = self.variable("int", "key"), f"(int){self.integer()}"
        return f"if ({x} {self.random.choice(['<', '<=', '>', '>='])} {best}) {{ {best} = {x}; {where} = i; }}"

    def recur(self) -> str:
        previous, total = self.variable("int", "key"), self.variable("unsigned", "0")
        return f"{total} += {previous} * 3 ^ {self.value(1)}; {previous} = {self.value(1)};"

    def source(self) -> str:
        counter = self.random.choice(["int", "long"] if self.backward else ["int", "unsigned", "long", "size_t"])
        bound = self.random.choice([counter] * 3 + ["long", "size_t"])
        if counter == "unsigned" and any("i + -1" in statement for statement in self.body):
            counter = "int"
        if counter == "unsigned":
            self.body = [re.sub(r"\+ (\d \* i \+ \d|i \+ \d)\)", r"+ (\1))", text) for text in self.body]
        start, test, sign = ("n - 1", "i >= 0", "--") if self.backward else ("0", "i < limit", "++")
        if not self.backward and self.chance(0.15):
            test = "i != limit"
        if self.has_exit and not self.backward and self.chance(0.2):
            test = "1"
        steps = ", ".join(f"{name}{sign}" for name in ["i", *sorted(self.stepped)])
        body = "\n        ".join(self.body)
        loop = self.random.choice([
            f"for (; {test}; {steps}) {{\n        {body}\n    }}",
            f"while ({test}) {{\n        {body}\n        {steps};\n    }}",
            f"if ({test}) do {{\n        {body}\n    }} while ({steps}, {test});"])
        qualifier = "restrict " if self.restrict else ""
        parameters = ", ".join(f"{self.types[name]} *{qualifier}{name}" for name in ARRAYS)
        results = "".join(f" * 31 + (uint64_t){name})" for name in self.results)
        return (f"uint64_t NAME({self.seed})({parameters}, int n, int key)\n{{\n"
                f"    {counter} i = {start}; {bound} limit = n;\n    {' '.join(self.declarations)}\n    {loop}\n"
                f"out:\n    return {'(' * len(self.results)}(uint64_t){self.random.choice('iii1')}{results};\n}}\n")

    def entry(self) -> str:
        """Its row of the driver's table."""
        kinds = ", ".join(str(TYPES.index(self.types[name])) for name in ARRAYS)
        return f"LOOP({self.seed}, {int(self.restrict)}, {kinds})\n"
