//! Peephole simplification: folds constants and rewrites small trees into canonical, cheaper ones.
//!
//!     before                  after
//!     a = add x, 3            c = icmp.eq x, 4
//!     c = icmp.eq a, 7
//!
//! Each rule is legal for every input, or makes a result less poisonous. The canonical form has
//! constants on the right, `add` for subtracting a constant, `shl` for a power of two, strict
//! comparisons with constants, and an address's constant offset added last.
//!
//! A rule adds its instructions just before the old one, and gives the value that replaces it.

mod arithmetic;
mod bitwise;
mod cast;
mod compare;
mod division;
mod float;
mod idioms;
mod memory;
mod select;
mod vector;

use passel_sdk::ir::{
    Attributes, Builder, Flags, Function, Inst, Opcode, Template, Value, View, fold_binary,
    fold_cast, fold_float_compare, fold_int_compare, fold_unary, operands::Binary,
};
use passel_sdk::plugin::{Context, Pass, PassOption, Property};
use passel_sdk::table::{Handle, Set};
use smallvec::SmallVec;

const LATE: PassOption<bool> = PassOption::flag(
    "late",
    false,
    "Also apply the rules that help the target but hide facts from other passes",
);

pub const PASS: Pass =
    Pass::function("combine", "Folds constants and simplifies small expressions", run)
        .options(&[LATE.spec()])
        .breaks(&[Property::LCSSA]);

#[derive(Default)]
struct Worklist {
    stack: Vec<Inst>,
    queued: Set<Inst>,
}

impl Worklist {
    fn push(&mut self, inst: Inst) {
        if self.queued.insert(inst) {
            self.stack.push(inst);
        }
    }

    fn pop(&mut self) -> Option<Inst> {
        self.stack.pop().inspect(|&inst| self.queued.remove(inst))
    }
}

fn run(cx: &mut Context, func: &mut Function) {
    // Unreachable code may define a value by itself, and rules would then never finish.
    let mut order = cx.analyses().dominators(func);
    if order.reverse_postorder().len() != func.block_count() {
        func.remove_unreachable_blocks();
        order = cx.analyses().dominators(func);
    }
    let mut work = Worklist::default();
    let blocks = order.reverse_postorder().iter().rev();
    blocks.flat_map(|&block| func.insts_backward(block)).for_each(|inst| work.push(inst));
    let rules = Rules {
        cx: *cx,
        late: cx.option(LATE),
        strict_float: cx.declarations()[func.symbol].has(Attributes::STRICT_FLOAT),
    };
    // Rules that undid each other would otherwise hang the compiler.
    let mut fuel = 64 * func.inst_count() + 1024;
    while let Some(inst) = work.pop().filter(|_| fuel > 0) {
        fuel -= 1;
        if !func.is_removed(inst) {
            rules.visit(func, inst, &mut work);
        }
    }
}

struct Rules<'a> {
    cx: Context<'a>,
    late: bool,
    strict_float: bool,
}

impl Rules<'_> {
    fn visit(&self, func: &mut Function, inst: Inst, work: &mut Worklist) {
        let (version, first_new) = (func.version(), func.next_new_inst());
        let operands: SmallVec<[Value; 4]> = func.operands(inst).iter().copied().collect();
        if func.is_dead(inst) {
            func.remove_inst(inst);
        } else if let Some(value) = self.simplify(&mut func.before(inst), inst) {
            func.users(func.result(inst)).for_each(|user| work.push(user));
            func.replace_inst(inst, value);
        } else if func.version() == version {
            return;
        } else if !func.is_removed(inst) {
            func.results(inst)
                .flat_map(|result| func.users(result))
                .for_each(|user| work.push(user));
            work.push(inst);
        }
        for operand in operands.into_iter().filter(|&operand| func.use_count(operand) <= 1) {
            if let Some(definition) = func.def_inst(operand) {
                // Many rules wait for an operand to have a single use.
                work.push(func.users(operand).next().unwrap_or(definition));
            }
        }
        (first_new.index()..func.next_new_inst().index())
            .rev()
            .for_each(|new| work.push(Inst::new(new)));
    }

    /// Gives a replacement for the one result of `inst`, or changes it in place, or does nothing.
    fn simplify(&self, b: &mut Builder, inst: Inst) -> Option<Value> {
        let opcode = b.opcode(inst);
        if opcode.is_lanewise() {
            if self.strict_float
                && b.operands(inst).iter().chain(&[b.result(inst)]).any(|&v| b.ty(v).is_float())
            {
                return None;
            } else if let Some(folded) = fold(b, inst) {
                return Some(folded);
            }
        }
        if let &[lhs, rhs] = b.operands(inst)
            && opcode.is_commutative()
            && b.is_constant(lhs)
            && !b.is_constant(rhs)
        {
            let template = b.template(inst);
            b.rewrite(inst, template, &[rhs, lhs]);
            return None;
        }
        let flags = b.flags(inst);
        match b.view(inst) {
            View::Add(op) => arithmetic::add(b, op, flags),
            View::Sub(op) => arithmetic::sub(b, op, flags),
            View::Mul(op) => arithmetic::mul(b, op, flags),
            View::Sdiv(op) | View::Udiv(op) | View::Srem(op) | View::Urem(op) => {
                division::simplify(b, opcode, op, flags)
            }
            View::Smin(op) | View::Smax(op) | View::Umin(op) | View::Umax(op) => {
                arithmetic::min_max(b, opcode, op)
            }
            View::Abs(op) => passel_sdk::analysis::KnownBits::of(b, op.operand)
                .is_non_negative()
                .then_some(op.operand),
            View::And(op) => bitwise::and(b, op),
            View::Or(op) => bitwise::or(b, op).or_else(|| idioms::merge(b, inst)),
            View::Xor(op) => bitwise::xor(b, op),
            View::Shl(op) => bitwise::shl(b, op),
            View::Lshr(op) => bitwise::lshr(b, op),
            View::Ashr(op) => bitwise::ashr(b, op),
            View::Icmp(op) => compare::int(b, op),
            View::Fcmp(op) => float::compare(b, op),
            View::Select(op) => select::simplify(b, op),
            View::Fadd(op) | View::Fsub(op) if self.late => float::fuse(b, &self.cx, inst, op),
            View::Fadd(op) | View::Fsub(op) | View::Fmul(op) | View::Fdiv(op) => {
                float::arithmetic(b, opcode, op, flags)
            }
            View::Fneg(op) => operand_of(b, Opcode::FNEG, op.operand),
            View::Bswap(op) => operand_of(b, Opcode::BSWAP, op.operand),
            View::PtrAdd(op) => memory::ptradd(b, op, flags),
            View::Load(load) => memory::constant_load(b, self.cx.declarations(), inst, load),
            View::Call(_) => memory::short_comparison(b, &self.cx, inst),
            View::IsConstant(op) => {
                let known = b.const_bits(op.operand).is_some();
                (known || self.late).then(|| b.bool(known))
            }
            View::Memcpy(_) | View::Memmove(_) | View::Memset(_) | View::Store(_) => {
                memory::simplify_write(b, self.cx.declarations(), inst);
                None
            }
            View::Branch(branch) => {
                if let Some(condition) = negated(b, branch.condition) {
                    b.rewrite(inst, Opcode::BRANCH, &[condition]);
                    b.swap_edges(branch.if_true, branch.if_false);
                }
                None
            }
            _ if opcode.is_cast() => {
                cast::simplify(b, inst, self.late).or_else(|| idioms::narrowed(b, inst))
            }
            _ => vector::simplify(b, inst),
        }
    }
}

/// The constant that a lane-wise instruction gives, if its operands are constants.
fn fold(b: &mut Builder, inst: Inst) -> Option<Value> {
    let (opcode, ty) = (b.opcode(inst), b.ty(b.result(inst)));
    let operands: SmallVec<[Value; 2]> =
        b.operands(inst).iter().map(|&v| b.is_constant(v).then_some(v)).collect::<Option<_>>()?;
    let from = b.ty(operands[0]);
    let lane = |b: &Builder, bits: &[u128]| match (b.view(inst), bits) {
        (View::Icmp(op), &[x, y]) => {
            Some(u128::from(fold_int_compare(op.cc, from, x, y)).wrapping_neg())
        }
        (View::Fcmp(op), &[x, y]) => {
            Some(u128::from(fold_float_compare(op.cc, from, x, y)).wrapping_neg())
        }
        (_, &[x]) if opcode.is_cast() => fold_cast(opcode, from, ty, x),
        (_, &[x]) if opcode != Opcode::IS_CONSTANT => fold_unary(opcode, ty, x),
        (_, &[x, y]) => fold_binary(opcode, ty, x, y),
        _ => None,
    };
    if operands.iter().any(|&operand| b.is_undef(operand))
        && operands.len() <= 2
        && b.can_speculate(inst)
    {
        // Zero is one of the values that `undef` may take.
        let bits =
            |&operand: &Value| if b.is_undef(operand) { Some(0) } else { b.const_bits(operand) };
        let result = lane(b, &operands.iter().map(bits).collect::<Option<SmallVec<[u128; 2]>>>()?)?;
        return Some(b.constant(ty, result));
    } else if let Some(bits) =
        operands.iter().map(|&v| b.const_bits(v)).collect::<Option<SmallVec<[u128; 2]>>>()
        && let Some(result) = lane(b, &bits)
    {
        return Some(b.constant(ty, result));
    } else if !ty.is_vector() || !ty.same_shape(from) || ty.lane_bits() > 64 {
        return None;
    }
    let columns: Vec<Vec<u64>> =
        operands.iter().map(|&v| b.const_lanes(v)).collect::<Option<_>>()?;
    let row = |index: usize| {
        columns
            .iter()
            .map(|column| column.get(index).map(|&bits| bits.into()))
            .collect::<Option<Vec<u128>>>()
    };
    let lanes: Vec<u64> = (0..ty.lanes() as usize)
        .map(|index| Some(lane(b, &row(index)?)? as u64))
        .collect::<Option<_>>()?;
    Some(b.vector(ty, &lanes))
}

/// The instruction behind `value`, if it has this opcode.
#[inline]
fn made_by(func: &Function, opcode: Opcode, value: Value) -> Option<Inst> {
    func.def_inst(value).filter(|&inst| func.opcode(inst) == opcode)
}

/// `x`, if `value` is `opcode x`.
#[inline]
fn operand_of(func: &Function, opcode: Opcode, value: Value) -> Option<Value> {
    made_by(func, opcode, value).map(|inst| func.operands(inst)[0])
}

/// The operands, if `value` is the binary `opcode`.
#[inline]
fn operands_of(func: &Function, opcode: Opcode, value: Value) -> Option<Binary> {
    match *func.operands(made_by(func, opcode, value)?) {
        [lhs, rhs] => Some(Binary { lhs, rhs }),
        _ => None,
    }
}

/// `x` and the sign-extended `c`, if `value` is `opcode x, c` on lanes of at most 64 bits.
#[inline]
fn with_constant(func: &Function, opcode: Opcode, value: Value) -> Option<(Value, i64)> {
    let op = operands_of(func, opcode, value)?;
    Some((op.lhs, number(func, op.rhs)?))
}

/// A constant of at most 64 bits, sign-extended.
#[inline]
fn number(func: &Function, value: Value) -> Option<i64> {
    func.const_int(value).filter(|_| func.ty(value).lane_bits() <= 64)
}

/// `x` and `n`, if `value` is the shift `opcode x, n` by less than the width.
fn shifted(func: &Function, opcode: Opcode, value: Value) -> Option<(Value, u32)> {
    let op = operands_of(func, opcode, value)?;
    Some((op.lhs, shift_amount(func, op.rhs)?))
}

fn shift_amount(func: &Function, amount: Value) -> Option<u32> {
    func.const_bits(amount).filter(|&n| n < func.ty(amount).lane_bits().into()).map(|n| n as u32)
}

/// `x`, if `value` is `not x`.
fn negated(func: &Function, value: Value) -> Option<Value> {
    operands_of(func, Opcode::XOR, value).filter(|op| func.is_ones(op.rhs)).map(|op| op.lhs)
}

/// `x`, if `value` is `0 - x`.
fn minus(func: &Function, value: Value) -> Option<Value> {
    operands_of(func, Opcode::SUB, value).filter(|op| func.is_zero(op.lhs)).map(|op| op.rhs)
}

fn used_once(func: &Function, value: Value) -> bool {
    func.use_count(value) == 1
}

/// The operands in both orders.
fn both_ways(op: Binary) -> [(Value, Value); 2] {
    [(op.lhs, op.rhs), (op.rhs, op.lhs)]
}

/// A constant of the same type as `like`.
fn constant_like(b: &mut Builder, like: Value, number: i64) -> Value {
    let ty = b.ty(like);
    b.int(ty, number)
}

/// `opcode (opcode x, c1), c2` as one operation, for an associative opcode.
fn merge_constants(b: &mut Builder, opcode: Opcode, op: Binary, flags: Flags) -> Option<Value> {
    let (inner, ty) = (operands_of(b, opcode, op.lhs)?, b.ty(op.lhs));
    let merged = fold_binary(opcode, ty, b.const_bits(inner.rhs)?, b.const_bits(op.rhs)?)?;
    let merged = b.constant(ty, merged);
    Some(b.value(Template { flags, ..opcode.into() }, &[inner.lhs, merged], ty))
}
