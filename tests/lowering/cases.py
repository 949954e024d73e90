"""The kinds of case. Each writes a function in IR, and the same thing as a C loop."""

import random
from collections.abc import Callable

INTEGERS = ["i8", "i16", "i32", "i64"]
FLOATS = ["f32", "f64"]


def bits(lane: str) -> int:
    return int(lane[1:])


def unsigned(lane: str) -> str:
    return lane.replace("i", "u")


class Case:
    """A function of the pointers `out` (v0), `a` (v1), `b` (v2) and `m` (v3), as it is built."""

    def __init__(self, chance: random.Random, name: str, vscale: int, indexed_lanes: int, is_32_bit: bool) -> None:
        """With a `vscale`, vectors are scalable, and the program must run with that length."""
        self.chance, self.name, self.vscale, self.indexed_lanes = chance, name, vscale, indexed_lanes
        # A 32-bit reference has no `__int128`.
        self.pointer, self.wide = ("ptr32", []) if is_32_bit else ("ptr", ["i128"])
        self.lines: list[str] = []
        self.title, self.body, self.lane, self.kind, self.lanes = "", "", "i8", "i", 0

    def start(self, title: str, lanes_from: list[str], scalar: bool = False, most: int = 16) -> None:
        """Chooses the lane type and the lane count, which is 0 for a scalar.

        A scalable vector has at most `most` lanes in each 16 bytes.
        """
        is_scalar = scalar and self.chance.random() < 0.25
        wide = self.wide if is_scalar and "i64" in lanes_from else []
        self.lane = self.chance.choice(lanes_from + wide)
        counts = [n for n in (1, 2, 4, 4, 8, 8, 16, 16, 32, 32, 64, 128) if n * bits(self.lane) <= 2048]
        if self.vscale:
            counts = [n * self.vscale for n in (2, 4, 8, 16) if n <= most and n * bits(self.lane) <= 128]
        self.lanes = 0 if is_scalar else self.chance.choice(counts)
        self.kind = "f" if self.lane in FLOATS else "i"
        self.title = f"{title} {self.type()}"

    def type(self, lane: str = "", lanes: int = 0) -> str:
        lane, lanes = lane or self.lane, lanes or self.lanes
        count = f"vscale x {lanes // self.vscale}" if self.vscale else lanes
        return f"<{count} x {lane}>" if lanes else lane

    def another_lane(self, lanes: list[str]) -> str:
        """A lane type to go beside this case's own. A scalable vector must fit one register."""
        room = 128 * self.vscale // self.lanes if self.vscale and self.lanes else 128
        return self.chance.choice([lane for lane in lanes if bits(lane) <= room])

    def value(self, ty: str, text: str) -> str:
        name = f"v{len(self.lines) + 10}"
        self.lines.append(f"{name}: {ty} = {text}")
        return name

    def load(self, pointer: str, lane: str = "") -> str:
        return self.value(self.type(lane), f"load {pointer}")

    def second(self, limit: int = 0) -> tuple[str, str]:
        """A second operand in IR and in C: loaded, constant or the same in all lanes."""
        ty, lane, form = self.type(), self.lane, self.chance.randrange(4)
        if form == 0 and self.kind == "i":
            number = self.chance.choice([0, 1, 3, 5, 7, 31, 64, 100, 127, -1, -128])
            number %= limit or 1 << bits(lane)
            return f"{ty} {number:#x}", f"(U)((u128){number >> 64}u << 32 << 32 | {number % 2**64}u)"
        is_uniform = form == 1 and self.lanes > 0
        own = lane if is_uniform else ty
        value, text = self.value(own, "load v2"), "b[0]" if is_uniform else "b[i]"
        if limit:
            value, text = self.value(own, f"and {value}, {limit - 1}"), f"({text} & {limit - 1})"
        return self.value(ty, f"splat {value}") if is_uniform else value, text

    def mask(self, depth: int = 2) -> tuple[str, str]:
        """A mask in IR, and the condition for its lane `i` in C."""
        ty, form = self.type("i1"), self.chance.randrange(9 if depth else 5)
        if form == 0 and self.lanes:
            count = self.value("i16", f"and {self.value('i16', 'load v3')}, {2 * self.lanes - 1}")
            return self.value(ty, f"mask_prefix {count}"), f"(i < (*(u16 *)m & {2 * self.lanes - 1}))"
        if form == 1 and 0 < self.lanes <= 64 and not self.vscale:
            return self.value(ty, f"mask_from_bits {self.value('i64', 'load v3')}"), "(*(u64 *)m >> i & 1)"
        if form < 5:
            lane = self.another_lane(INTEGERS + [f"i{min(bits(self.lane), 64)}"] * 4)
            cc, constant, test = self.chance.choice(
                [("slt", 0, "< 0"), ("sge", 0, ">= 0"), ("ugt", 2 ** (bits(lane) - 1) - 1, "< 0")]
            )
            mask = self.value(ty, f"icmp.{cc} {self.load('v3', lane)}, {self.type(lane)} {constant}")
            return mask, f"((({lane} *)m)[i] {test})"
        left, left_text = self.mask(depth - 1)
        if form == 5:
            return self.value(ty, f"xor {left}, 1"), f"!{left_text}"
        right, right_text = self.mask(depth - 1)
        op, sign = self.chance.choice([("and", "&"), ("or", "|"), ("xor", "^")])
        return self.value(ty, f"{op} {left}, {right}"), f"({left_text} {sign} {right_text})"

    def finish(self, value: str, lane: str, text: str, lanes: int = 0) -> None:
        """Stores `value`, whose lane `i` is `text` in C."""
        self.lines.append(f"store v0, {value}")
        self.body += f"for (int i = 0; i < {lanes or self.lanes or 1}; i++) (({lane} *)out)[i] = {text};"

    def each(self, statement: str) -> None:
        self.body += f"for (int i = 0; i < {self.lanes or 1}; i++) {{ {statement}; }}"

    def ir(self) -> str:
        body = "".join(f"  {line}\n" for line in self.lines)
        entry = "block0(v0: ptr, v1: ptr, v2: ptr, v3: ptr):"
        head = f"(ptr, ptr, ptr, ptr) {{\n{entry}".replace("ptr", self.pointer)
        return f"; {self.title}\ndefine @{self.name}{head}\n{body}  return\n}}\n"

    def reference(self) -> str:
        types = f"typedef {unsigned(self.lane)} U; typedef {self.lane} S; enum {{ W = {bits(self.lane)} }};"
        return (
            f"void {self.name}(void *, void *, void *, void *);\n"
            f"static void {self.name}_reference(void *out, void *a_, void *b_, void *m, void *got) {{\n"
            f"  {types} U *a = a_, *b = b_, *r = out, t; S s; i64 n = 0;\n  {self.body}\n}}\n"
        )

    def table_entry(self) -> str:
        size = bits(self.lane) // 8
        return f"{{\"{self.name} {self.title}\", {self.name}, {self.name}_reference, {size}, '{self.kind}'}}"


def pick(case: Case, table: dict[str, str]) -> tuple[str, str]:
    return case.chance.choice(list(table.items()))


LEAST = "((U)1 << W - 1)"
ARITHMETIC = {
    "add": "X + Y", "sub": "X - Y", "mul": "(u128)X * Y", "and": "X & Y", "or": "X | Y", "xor": "X ^ Y",
    "smin": "(S)X < (S)Y ? X : Y", "smax": "(S)X > (S)Y ? X : Y",
    "umin": "X < Y ? X : Y", "umax": "X > Y ? X : Y",
    "uadd_sat": "__builtin_add_overflow(X, Y, &t) ? -1 : t",
    "usub_sat": "__builtin_sub_overflow(X, Y, &t) ? 0 : t",
    "sadd_sat": f"__builtin_add_overflow((S)X, (S)Y, &s) ? {LEAST} - ((S)X >= 0) : s",
    "ssub_sat": f"__builtin_sub_overflow((S)X, (S)Y, &s) ? {LEAST} - ((S)X >= 0) : s",
    "uavg": "(X >> 1) + (Y >> 1) + ((X | Y) & 1)",
}  # fmt: skip
SHIFTS = {
    "shl": "(u128)X << Y", "lshr": "X >> Y", "ashr": "(S)X >> Y",
    "rotl": "(u128)X << Y | X >> (-Y & W - 1)", "rotr": "X >> Y | (u128)X << (-Y & W - 1)",
}  # fmt: skip
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def binary(case: Case, op: str, text: str, limit: int = 0) -> None:
    left, (right, right_text) = case.load("v1"), case.second(limit)
    result = case.value(case.type(), f"{op} {left}, {right}")
    case.finish(result, "U", text.replace("X", "a[i]").replace("Y", right_text))


def arithmetic(case: Case) -> None:
    op, text = pick(case, ARITHMETIC)
    case.start(op, INTEGERS, scalar=True)
    binary(case, op, text)


def high_product(case: Case) -> None:
    op, text = pick(case, {"umulh": "high(X, Y, W)", "smulh": "high(X, Y, W) - ((S)X < 0) * Y - ((S)Y < 0) * X"})
    case.start(op, INTEGERS)
    case.lanes *= case.chance.randrange(2)
    binary(case, op, text)


def shift(case: Case) -> None:
    op, text = pick(case, SHIFTS)
    case.start(op, INTEGERS, scalar=True)
    binary(case, op, text, bits(case.lane))


def division(case: Case) -> None:
    op, text = pick(case, {"udiv": "X / Y", "urem": "X % Y", "sdiv": "(S)X / Y", "srem": "(S)X % Y"})
    case.start(op, INTEGERS[2:] if case.vscale else INTEGERS, scalar=True)
    small = case.value(case.type(), f"and {case.load('v2')}, 127")
    divisor = case.value(case.type(), f"or {small}, 1")
    result = case.value(case.type(), f"{op} {case.load('v1')}, {divisor}")
    case.finish(result, "U", text.replace("X", "a[i]").replace("Y", "(int)(b[i] & 127 | 1)"))


def overflow(case: Case) -> None:
    sign, op = case.chance.choice("su"), case.chance.choice(["add", "sub", "mul"])
    case.start(f"{sign}{op}_overflow", INTEGERS + case.wide)
    case.lanes = 0
    case.lines.append(f"v8: {case.lane}, v9: i1 = {sign}{op}_overflow {case.load('v1')}, {case.load('v2')}")
    total = case.value(case.lane, f"add v8, {case.value(case.lane, 'zext v9')}")
    operands = "(S)a[0], (S)b[0], &s" if sign == "s" else "a[0], b[0], (U *)&s"
    case.body = f"n = __builtin_{op}_overflow({operands});"
    case.finish(total, "U", "s + n")


def bit_counting(case: Case) -> None:
    steps = {
        "popcount": "t += a[i] >> k & 1",
        "clz": "t += a[i] >> k == 0",
        "ctz": "t += (U)((u128)a[i] << k) == 0",
        "bswap": "t |= (U)(a[i] >> k & 1) << (k ^ W - 8)",
        "bitreverse": "t |= (U)(a[i] >> k & 1) << W - 1 - k",
        "abs": "t = (S)a[i] < 0 ? -a[i] : a[i]",
    }
    op, step = pick(case, steps)
    case.start(op, INTEGERS, scalar=True)
    result = case.value(case.type(), f"{op} {case.load('v1')}")
    case.finish(result, "U", f"({{ t = 0; for (int k = 0; k < W; k++) {step}; t; }})")


def float_arithmetic(case: Case) -> None:
    table = {"fadd": "X + Y", "fsub": "X - Y", "fmul": "X * Y", "fdiv": "X / Y", "fmin": "fmin(X, Y)",
             "fmax": "fmax(X, Y)", "copysign": "copysign(X, Y)", "fneg": "-X", "fabs": "fabs(X)",
             "floor": "floor(X)", "ceil": "ceil(X)", "ftrunc": "trunc(X)", "rint": "rint(X)"}  # fmt: skip
    op, text = pick(case, table)
    case.start(op, FLOATS, scalar=True)
    case.kind = "n" if op in ("fmin", "fmax") else "f"
    if "Y" in text:
        binary(case, op, text)
    else:
        case.finish(case.value(case.type(), f"{op} {case.load('v1')}"), "U", text.replace("X", "a[i]"))


def use_mask(case: Case, mask: str, text: str) -> None:
    """Observes a mask in one of the ways that there are."""
    lane, form = case.another_lane(INTEGERS), case.chance.randrange(9 if case.lanes else 3)
    if form == 0:
        chosen = case.value(case.type(), f"select {mask}, {case.load('v1')}, {case.load('v2')}")
        case.finish(chosen, "U", f"{text} ? a[i] : b[i]")
    elif form < 3:
        op, sign = ("zext", "") if form == 1 else ("sext", "-")
        case.finish(case.value(case.type(lane), f"{op} {mask}"), lane, f"{sign}(int){text}")
    elif form == 3:
        before = case.value(case.type(lane), f"sext {case.value(case.type('i1'), f'mask_before {mask}')}")
        case.finish(before, lane, f"(n |= {text}) - 1")
    else:
        queries = {"mask_any": f"n |= {text}", "mask_all": f"n = (n || !i) && {text}", "mask_count": f"n += {text}",
                   "mask_first": f"n += n == i && !{text}"}  # fmt: skip
        if case.lanes <= 64 and not case.vscale:
            queries["mask_bits"] = f"n |= (u64){text} << i"
        op, step = pick(case, queries)
        is_test = op in ("mask_any", "mask_all")
        answer = case.value("i1" if is_test else "i64", f"{op} {mask}")
        case.each(step)
        case.finish(case.value("i64", f"zext {answer}") if is_test else answer, "i64", "n", 1)
    case.title += f" use {form}"


def integer_comparison(case: Case) -> None:
    (cc, sign), is_signed = pick(case, COMPARISONS), case.chance.randrange(2)
    cc = cc if cc in ("eq", "ne") else "us"[is_signed] + cc
    case.start(f"icmp.{cc}", INTEGERS, scalar=True)
    left, (right, text), cast = case.load("v1"), case.second(), "(S)" * is_signed
    use_mask(case, case.value(case.type("i1"), f"icmp.{cc} {left}, {right}"), f"({cast}a[i] {sign} {cast}{text})")


def float_comparison(case: Case) -> None:
    (cc, sign), is_ordered = pick(case, COMPARISONS), case.chance.randrange(2)
    case.start(f"fcmp.{'uo'[is_ordered]}{cc}", FLOATS, scalar=True)
    case.kind = "n"
    mask = case.value(case.type("i1"), f"fcmp.{'uo'[is_ordered]}{cc} {case.load('v1')}, {case.load('v2')}")
    use_mask(case, mask, f"(isunordered(a[i], b[i]) ? {1 - is_ordered} : a[i] {sign} b[i])")


def mask_logic(case: Case) -> None:
    case.start("masks", INTEGERS + FLOATS)
    use_mask(case, *case.mask())


def conversion(case: Case) -> None:
    case.start("convert", INTEGERS + FLOATS, scalar=True, most=8)
    wide = [] if case.lanes else case.wide
    to = case.another_lane([lane for lane in INTEGERS + FLOATS + wide if lane != case.lane])
    source, text, is_signed = case.load("v1"), "a[i]", case.chance.randrange(2)
    if case.lane in FLOATS and to in FLOATS:
        op = "fpext" if to == "f64" else "fptrunc"
    elif case.lane in FLOATS:
        op, scale = f"fpto{'us'[is_signed]}i", 2.0 ** (min(bits(to), 64) - 9 - is_signed) * 0.75
        source = source if is_signed else case.value(case.type(), f"fabs {source}")
        source = case.value(case.type(), f"fmul {source}, {scale:f}")
        text = f"({to if is_signed else unsigned(to)})({'a[i]' if is_signed else '(U)fabs(a[i])'} * (U){scale:f})"
    elif to in FLOATS:
        op, text = f"{'us'[is_signed]}itofp", "(S)a[i]" if is_signed else text
    else:
        op, text = "trunc" if bits(to) < bits(case.lane) else f"{'zs'[is_signed]}ext", "(S)a[i]" if is_signed else text
    case.title += f" {op} {to}"
    case.finish(case.value(case.type(to), f"{op} {source}"), to, text)


def shuffle(case: Case) -> None:
    case.start("shuffle", INTEGERS + FLOATS)
    lanes, start = case.lanes, case.chance.randrange(case.lanes)
    count = max(1, case.chance.choice([lanes // 4, lanes // 2, lanes, lanes, lanes, 2 * lanes]))
    patterns: list[Callable[[int], int]] = [
        lambda i: case.chance.randrange(lanes),
        lambda i: case.chance.randrange(2 * lanes),
        lambda i: i % lanes + lanes * case.chance.randrange(2),
        lambda i: i // 2 + i % 2 * lanes + start % 2 * lanes // 2,
        lambda i: 2 * i + start % 2,
        lambda i: 3 * i + start % 3,
        lambda i: i + start,
        lambda i: i ^ start,
        lambda i: start * (i // 64 + 1),
        lambda i: start % 2 * i // 2,
    ]
    pattern = case.chance.choice(patterns)
    indices = [pattern(i) % (2 * lanes) for i in range(count)]
    operands = f"{case.load('v1')}, {case.load('v2')}, <{count} x i32> {indices}"
    case.body = f"int k[] = {{{str(indices)[1:-1]}}};"
    result = case.value(case.type(lanes=count), f"shuffle {operands}")
    case.finish(result, "U", f"k[i] < {lanes} ? a[k[i]] : b[k[i] - {lanes}]", count)


def lane_movement(case: Case) -> None:
    case.start("lanes", INTEGERS + FLOATS)
    ty, lanes, vector, form = case.type(), case.lanes, case.load("v1"), case.chance.randrange(3 if case.vscale else 5)
    position = case.chance.randrange(lanes)
    lane, text = f"i32 {position}", str(position)
    if case.chance.randrange(3) == 0:
        lane, text = case.value("i8", f"and {case.value('i8', 'load v3')}, {lanes - 1}"), f"(*(u8 *)m & {lanes - 1})"
    case.title += f" form {form}"
    if form == 0:
        case.finish(case.value(case.lane, f"extract_lane {vector}, {lane}"), "U", f"a[{text}]", 1)
    elif form == 1:
        changed = case.value(ty, f"insert_lane {vector}, {lane}, {case.value(case.lane, 'load v2')}")
        case.finish(changed, "U", f"i == {text} ? b[0] : a[i]")
    elif form == 2:
        case.finish(case.value(ty, f"reverse {vector}"), "U", f"a[{lanes - 1} - i]")
    elif form == 3:
        both = case.value(case.type(lanes=2 * lanes), f"concat {vector}, {case.load('v2')}")
        case.finish(both, "U", f"i < {lanes} ? a[i] : b[i - {lanes}]", 2 * lanes)
    else:
        size = max(1, lanes >> case.chance.randrange(1, 4))
        part = case.value(case.type(lanes=size), f"extract_part.{position // size} {vector}")
        case.finish(part, "U", f"a[{position // size * size} + i]", size)


def reduction(case: Case) -> None:
    op = case.chance.choice(["add", "and", "or", "xor", "smin", "smax", "umin", "umax"] + ["mul"] * (not case.vscale))
    case.start(f"reduce.{op}", INTEGERS)
    case.each(f"t = i ? ({ARITHMETIC[op].replace('X', 't').replace('Y', 'a[i]')}) : a[0]")
    case.finish(case.value(case.lane, f"reduce.{op} {case.load('v1')}"), "U", "t", 1)


def neighbour_sums(case: Case) -> None:
    op, term = pick(case, {"dot_pairs": "(i64)(S)a[i] * (S)b[i]", "sum_abs_diff": "__builtin_llabs((i64)a[i] - b[i])"})
    case.start(op, INTEGERS[:3])
    to = case.chance.choice([lane for lane in INTEGERS if bits(lane) > bits(case.lane)])
    group = bits(to) // bits(case.lane)
    case.lanes = max(case.lanes, group)
    sums = case.value(case.type(to, case.lanes // group), f"{op} {case.load('v1')}, {case.load('v2')}")
    case.lines.append(f"store v0, {sums}")
    case.each(f"n = (i % {group} ? n : 0) + {term}; (({to} *)out)[i / {group}] = n")


def table_lookup(case: Case) -> None:
    case.start("table_lookup", ["i8"])
    indices = case.value(case.type(), f"and {case.load('v2')}, -113")
    found = case.value(case.type(), f"table_lookup {case.value('<16 x i8>', 'load v1')}, {indices}")
    case.finish(found, "U", "b[i] & 128 ? 0 : a[b[i] & 15]")


def masked_access(case: Case) -> None:
    op = case.chance.choice(["masked_load", "expand_load", "masked_store", "compress_store", "compress", "expand"])
    case.start(op, INTEGERS + FLOATS, scalar="_" in op, most=16 if op.startswith("masked") else 4)
    mask, text = case.mask(1)
    element = "a[i]" if op.startswith("masked") else "a[n++]"
    if op.endswith("load"):
        fallback, otherwise = case.chance.choice([(case.load("v2"), "b[i]"), (f"{case.type()} 0", "0")])
        case.finish(case.value(case.type(), f"{op} v1, {mask}, {fallback}"), "U", f"{text} ? {element} : {otherwise}")
    elif op.endswith("store"):
        case.lines.append(f"{op} v0, {case.load('v1')}, {mask}")
        case.each(f"if ({text}) {element.replace('a[', 'r[')} = a[i]")
    else:
        moved = case.value(case.type(), f"{op} {case.load('v1')}, {mask}")
        case.lines.append(f"store v0, {moved}")
        case.body = f"memcpy(out, got, sizeof(U) * {case.lanes});"
        case.each(f"if ({text}) {'r[n++] = a[i]' if op == 'compress' else 'r[i] = a[n++]'}")


def indexed_access(case: Case) -> None:
    case.start("indexed", INTEGERS + FLOATS, most=case.indexed_lanes)
    lane, size = case.another_lane(INTEGERS), bits(case.lane) // 8
    mask, text = case.chance.choice([case.mask(1), (f"{case.type('i1')} 1", "1")])
    indices, index = case.value(case.type(lane), f"and {case.load('v2', lane)}, 63"), f"(({lane} *)b)[i] & 63"
    if case.chance.randrange(3):
        found = case.value(case.type(), f"gather.{size} v1, {indices}, {mask}, {case.load('v2')}")
        case.finish(found, "U", f"{text} ? a[{index}] : b[i]")
    else:
        case.lines.append(f"scatter.{size} v0, {indices}, {case.load('v1')}, {mask}")
        case.each(f"if ({text}) r[{index}] = a[i]")


FIXED_ONLY = (overflow, shuffle, neighbour_sums, table_lookup)
KINDS: list[Callable[[Case], None]] = [
    arithmetic, arithmetic, high_product, shift, division, overflow, bit_counting, float_arithmetic,
    integer_comparison, integer_comparison, float_comparison, mask_logic, mask_logic, conversion, conversion,
    shuffle, shuffle, lane_movement, reduction, neighbour_sums, table_lookup, masked_access, masked_access,
    masked_access, indexed_access,
]  # fmt: skip
