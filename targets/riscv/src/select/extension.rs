//! Settles what the upper bits of each narrow integer's register hold, so that none is extended twice.
//!
//! First, the users that need an extension say so, and that is passed back through logic, selects and
//! block parameters. It decides the cases with a choice: which load to use, and whether a truncation
//! extends. Then the facts are passed forward, assuming the best of a loop until shown otherwise.

use std::collections::VecDeque;

use passel_sdk::analysis::{KnownBits, low_bits, sign_bits};
use passel_sdk::ir::{
    Edge, Function, Inst, Opcode, Param, ParamFlags, Type, Value, ValueDef, View, sign_extend,
};
use passel_sdk::plugin::Context;
use passel_sdk::table::Table;

use super::bits::single_bit_update;
use super::{Riscv, fits_immediate};
use crate::features::{Machine, ZBA, ZBB, ZBKB};
use passel_riscv_opcodes::{ArithmeticOp, ComputeOp, ImmediateOp};
use passel_sdk::codegen::select::Selector;
use passel_sdk::mir::Reg;

/// A set of ways in which a register is filled. A value without its top bit can have both.
pub type Fill = u8;
pub const ANY: Fill = 0;
pub const SIGN: Fill = 1;
pub const ZERO: Fill = 2;
const BOTH: Fill = SIGN | ZERO;

fn fill_of(has_sign: bool, has_zeros: bool) -> Fill {
    (if has_sign { SIGN } else { ANY }) | if has_zeros { ZERO } else { ANY }
}

/// The number in the register of an integer constant.
pub fn held_number(ty: Type, bits: u128) -> i64 {
    let signed = sign_extend(bits, ty.bits()) as i64;
    let is_signed = ty.bits() >= 32 || ty == Type::I16 && fits_immediate(signed);
    if is_signed { signed } else { bits as i64 }
}

/// How the psABI extends a parameter or result. It extends the sign of even an `unsigned`.
pub fn promised(param: &Param) -> Fill {
    match param.flags {
        flags if !flags.intersects(ParamFlags::SEXT | ParamFlags::ZEXT) => ANY,
        flags if flags.contains(ParamFlags::SEXT) || param.ty == Type::I32 => SIGN,
        _ => ZERO,
    }
}

/// The same for a value on its way out. A runtime routine's `int` has no flag to say what it is.
pub fn required(param: &Param) -> Fill {
    if param.ty == Type::I32 { SIGN } else { promised(param) }
}

pub struct Extensions {
    machine: Machine,
    wanted: Table<Value, Fill>,
    known: Table<Value, Fill>,
}

impl Extensions {
    /// Also extends the rare arguments of a block parameter whose frequent ones are extended anyway.
    pub fn settle(cx: &Context, func: &mut Function, machine: Machine) -> Self {
        let first = Self::of(func, machine);
        let lacking = |&param: &Value| {
            first.is_narrow(func.ty(param)) && first.wanted[param] & !first.known[param] != 0
        };
        let params: Vec<Value> = func
            .blocks()
            .skip(1)
            .flat_map(|block| func.params(block))
            .copied()
            .filter(lacking)
            .collect();
        if params.is_empty() {
            return first;
        }
        let (frequencies, mut rare) =
            (cx.analyses().frequencies(cx.declarations(), func), Vec::new());
        let frequency_of =
            |value| func.def_block(value).map_or(0.0, |block| frequencies.block(block));
        for param in params {
            let fill =
                if first.wanted[param] & !first.known[param] & ZERO != 0 { ZERO } else { SIGN };
            let unfilled = func.incoming_values(param).filter(|&(_, argument)| {
                argument != param && first.fill(func, argument) & fill == 0
            });
            let edges: Vec<Edge> = unfilled.map(|(edge, _)| edge).collect();
            let cost: f32 = edges.iter().map(|&edge| frequencies.block(func.source(edge))).sum();
            let is_extension = |&user: &Inst| {
                func.opcode(user) == if fill == ZERO { Opcode::ZEXT } else { Opcode::SEXT }
            };
            let saving: f32 = func
                .users(param)
                .filter(is_extension)
                .map(|user| frequency_of(func.result(user)))
                .sum();
            rare.extend(
                edges.into_iter().filter(|_| 3.0 * cost < saving).map(|edge| (edge, param, fill)),
            );
        }
        for &(edge, param, fill) in &rare {
            let ValueDef::Param(_, position) = func.def(param) else {
                unreachable!("it is a parameter")
            };
            let (ty, argument) = (func.ty(param), func.arguments(edge)[position]);
            let mut b = func.at_end(func.source(edge));
            let wide = b.value(
                if fill == ZERO { Opcode::ZEXT } else { Opcode::SEXT },
                &[argument],
                machine.word_type(),
            );
            let filled = b.trunc(ty, wide);
            func.set_argument(edge, position, filled);
        }
        if rare.is_empty() { first } else { Self::of(func, machine) }
    }

    fn of(func: &Function, machine: Machine) -> Self {
        let mut this =
            Self { machine, wanted: func.value_table(ANY), known: func.value_table(BOTH) };
        func.all_insts().for_each(|inst| this.want_operands(func, inst));
        let defined = |block| {
            func.params(block)
                .iter()
                .copied()
                .chain(func.insts(block).flat_map(|inst| func.results(inst)))
        };
        let all = func.reverse_postorder().into_iter().flat_map(defined);
        let mut pending: VecDeque<Value> =
            all.filter(|&value| this.is_narrow(func.ty(value))).collect();
        // Each waits only once, or a parameter with many arguments would be visited for each.
        let mut is_pending = func.value_table(true);
        while let Some(value) = pending.pop_front() {
            is_pending[value] = false;
            let fill = this.known[value] & this.made(func, value);
            if std::mem::replace(&mut this.known[value], fill) != fill {
                let fed = |place| {
                    func.receiver(place)
                        .map(|(_, param)| param)
                        .or(func.results(func.user(place)).next())
                };
                pending.extend(
                    func.uses(value)
                        .filter_map(fed)
                        .filter(|&fed| !std::mem::replace(&mut is_pending[fed], true)),
                );
            }
        }
        this
    }

    pub fn is_narrow(&self, ty: Type) -> bool {
        ty.is_int() && !ty.is_vector() && ty.bits() < self.machine.bits()
    }

    /// How the register of `value` is filled.
    pub fn fill(&self, func: &Function, value: Value) -> Fill {
        let ty = func.ty(value);
        match func.const_bits(value) {
            _ if !self.is_narrow(ty) => BOTH,
            Some(bits) => {
                let is_signed = i128::from(held_number(ty, bits)) == sign_extend(bits, ty.bits());
                fill_of(is_signed, held_number(ty, bits) >= 0)
            }
            None => self.known[value],
        }
    }

    fn want_operands(&mut self, func: &Function, inst: Inst) {
        use Opcode as O;
        let operands = func.operands(inst);
        let is_word = operands.first().is_some_and(|&first| func.ty(first) == Type::I32);
        let (values, params) = match func.view(inst) {
            View::Call(call) => (call.arguments, &func.call_signature(call.signature).params),
            View::Return(exit) => (exit.values, &func.signature.results),
            view => {
                let fill = match (view, func.opcode(inst)) {
                    (View::Icmp(compare), _) if compare.cc.is_signed() || is_word => SIGN,
                    (_, O::ZEXT)
                        if is_word && KnownBits::of(func, operands[0]).is_non_negative() =>
                    {
                        SIGN
                    }
                    (_, O::ZEXT) => ZERO,
                    (_, O::SEXT | O::SMULH | O::SMIN | O::SMAX | O::ASM) => SIGN,
                    (_, O::UMIN | O::UMAX) if is_word => SIGN,
                    (_, O::ASHR) if !is_word => SIGN,
                    _ => return,
                };
                return operands.iter().for_each(|&value| self.want(func, value, fill));
            }
        };
        values
            .iter()
            .zip(params)
            .for_each(|(&value, param)| self.want(func, value, required(param)));
    }

    fn want(&mut self, func: &Function, value: Value, fill: Fill) {
        let mut pending = smallvec::SmallVec::<[Value; 8]>::from_elem(value, 1);
        while let Some(value) = pending.pop() {
            if self.wanted[value] & fill == fill || !self.is_narrow(func.ty(value)) {
                continue;
            }
            self.wanted[value] |= fill;
            match (func.view_of(value), func.def(value)) {
                (View::And(and), _) if func.const_int(and.rhs).is_some_and(|mask| mask >= 0) => {}
                (View::And(pair) | View::Or(pair) | View::Xor(pair), _) => {
                    pending.extend([pair.lhs, pair.rhs])
                }
                (View::Select(select), _) => pending.extend([select.if_true, select.if_false]),
                (_, ValueDef::Param(..)) => {
                    pending.extend(func.incoming_values(value).map(|(_, argument)| argument))
                }
                _ => {}
            }
        }
    }

    /// What the code for `value` gives, by what is known of its operands so far.
    fn made(&self, func: &Function, value: Value) -> Fill {
        use Opcode as O;
        let (ty, wanted, of) = (func.ty(value), self.wanted[value], |value| self.fill(func, value));
        let (inst, position) = match func.def(value) {
            _ if ty == Type::I1 => return ZERO,
            ValueDef::Param(block, position) if block == func.entry() => {
                return promised(&func.signature.params[position]);
            }
            ValueDef::Result(inst, position) => (inst, position),
            _ => {
                return func
                    .incoming_values(value)
                    .fold(BOTH, |all, (_, argument)| all & of(argument));
            }
        };
        let is_word = ty == Type::I32;
        match func.view(inst) {
            _ if single_bit_update(func, self.machine, inst).is_some() => {
                wanted & fill_of(is_word, false)
            }
            View::Call(call) => promised(&func.call_signature(call.signature).results[position]),
            View::And(and) if of(and.lhs) == BOTH || of(and.rhs) == BOTH => BOTH,
            View::And(and) => of(and.lhs) & of(and.rhs) | (of(and.lhs) | of(and.rhs)) & ZERO,
            View::Or(pair) | View::Xor(pair) => of(pair.lhs) & of(pair.rhs),
            View::Select(select) => of(select.if_true) & of(select.if_false),
            View::Load(_) | View::SpeculativeLoad(_) => match wanted {
                ZERO => ZERO,
                ANY if !is_word => ZERO,
                _ => SIGN,
            },
            View::Trunc(cast) if matches!(func.view_of(cast.operand), View::Zext(back) if func.ty(back.operand) == ty) => {
                of(cast.operand) & ZERO
            }
            View::Trunc(cast) => match self.kept_by_truncation(func, cast.operand, ty) {
                kept if is_word && wanted & SIGN != 0 && kept & SIGN == 0 => SIGN,
                kept => kept,
            },
            View::Lshr(shift)
                if func
                    .const_bits(shift.rhs)
                    .is_some_and(|count| count % u128::from(ty.bits()) != 0) =>
            {
                BOTH
            }
            _ => match func.opcode(inst) {
                O::ZEXT | O::CLZ | O::CTZ | O::POPCOUNT => BOTH,
                O::SEXT | O::ASHR | O::SMIN | O::SMAX => SIGN,
                O::LSHR | O::BSWAP | O::BITREVERSE | O::UMIN | O::UMAX if !is_word => ZERO,
                O::ASM | O::CUSTOM => ANY,
                O::BITCAST if func.ty(func.operands(inst)[0]) == ty => of(func.operands(inst)[0]),
                _ => fill_of(is_word, false),
            },
        }
    }

    /// How the register of `wide` is filled, seen as holding a `ty`.
    pub fn kept_by_truncation(&self, func: &Function, wide: Value, ty: Type) -> Fill {
        let dropped = func.ty(wide).bits() - ty.bits();
        let (fill, possible) = (self.fill(func, wide), KnownBits::of(func, wide).possible());
        let is_signed = fill & SIGN != 0 && sign_bits(func, wide) > dropped;
        fill_of(is_signed, fill != ANY && possible <= low_bits(ty.bits()))
    }
}

impl Riscv<'_> {
    pub(super) fn fill(&self, value: Value) -> Fill {
        self.extensions.fill(self.ir, value)
    }

    /// The number that a constant is when its register is filled this way.
    pub(super) fn filled_number(&self, value: Value, fill: Fill) -> Option<i64> {
        let (bits, ty) = (self.ir.const_bits(value)?, self.ir.ty(value));
        Some(self.wrapped(if fill == SIGN {
            sign_extend(bits, ty.bits()) as i64
        } else {
            bits as i64
        }))
    }

    /// Whether the register of `value` is filled this way already.
    pub(super) fn is_filled(&self, value: Value, fill: Fill) -> bool {
        self.fill(value) & fill == fill
            || self.fill(value) != ANY && KnownBits::of(self.ir, value).is_non_negative()
    }

    pub(super) fn extended(&mut self, value: Value, fill: Fill) -> Reg {
        if let Some(number) = self.filled_number(value, fill).filter(|_| fill != ANY) {
            return self.number(number);
        }
        let (source, bits) = (self.reg(value), self.ir.ty(value).bits());
        if self.is_filled(value, fill) {
            return source;
        }
        let is_non_negative =
            bits == 32 && fill == ZERO && KnownBits::of(self.ir, value).is_non_negative();
        self.extend(source, bits, if is_non_negative { SIGN } else { fill })
    }

    /// Extends the low `bits` bits of a register.
    pub(super) fn extend(&mut self, source: Reg, bits: u32, fill: Fill) -> Reg {
        let machine = self.machine;
        match (fill, bits) {
            (SIGN, 1) => self.whole(ArithmeticOp::Sub, 0, source),
            (SIGN, 32) => self.unary(ComputeOp::SextW, source),
            (SIGN, 16) if machine.has(ZBB) => self.unary(ComputeOp::SextH, source),
            (SIGN, 8) if machine.has(ZBB) => self.unary(ComputeOp::SextB, source),
            (ZERO, ..12) => self.with(ImmediateOp::Andi, source, (1 << bits) - 1),
            (ZERO, 32) if machine.has(ZBA) => self.unary(ComputeOp::ZextW, source),
            (ZERO, 32) if machine.has(ZBKB) => self.whole(ArithmeticOp::Pack, source, 0),
            (ZERO, 16) if machine.has(ZBB) => self.unary(ComputeOp::ZextH, source),
            (ZERO, 16) if machine.has(ZBKB) => self.arithmetic(ArithmeticOp::Pack, 4, source, 0),
            _ => self.shift_twice(source, machine.bits() - bits, machine.bits() - bits, fill),
        }
    }

    pub(super) fn shift_twice(&mut self, source: Reg, left: u32, right: u32, fill: Fill) -> Reg {
        let raised = self.with(ImmediateOp::Slli, source, left);
        self.with(if fill == SIGN { ImmediateOp::Srai } else { ImmediateOp::Srli }, raised, right)
    }
}
