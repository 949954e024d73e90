//! Logic, and the instructions of Zbb, Zbc, Zbs and Zbkb.

use passel_riscv_opcodes::*;
use passel_sdk::analysis::{KnownBits, low_bits};
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::Binary as Pair;
use passel_sdk::ir::{Function, Inst, IntCC, Opcode, Type, Value, View};
use passel_sdk::mir::Reg;

use super::Riscv;
use super::extension::{SIGN, ZERO};
use crate::features::{Machine, ROTATES, ZBA, ZBKB, ZBS};
use crate::numbers;

use {ArithmeticOp::*, ImmediateOp::*};

/// `n`, if `bit` is `1 << n`.
fn bit_position(func: &Function, bit: Value) -> Option<Value> {
    let View::Shl(shift) = func.view_of(bit) else { return None };
    (func.const_bits(shift.lhs) == Some(1) && func.ty(bit).bits() >= 32).then_some(shift.rhs)
}

/// The instruction, the value and the position, if `inst` sets, clears or flips one variable bit.
pub fn single_bit_update(
    func: &Function,
    machine: Machine,
    inst: Inst,
) -> Option<(ArithmeticOp, Value, Value)> {
    let (op, pair) = match func.view(inst) {
        _ if !machine.has(ZBS) => return None,
        View::Or(pair) => (Bset, pair),
        View::Xor(pair) => (Binv, pair),
        View::And(pair) => (Bclr, pair),
        _ => return None,
    };
    let position = |mask: Value| {
        let bit = match func.view_of(mask) {
            View::Xor(not) if op == Bclr && func.is_ones(not.rhs) => not.lhs,
            _ => Some(mask).filter(|_| op != Bclr)?,
        };
        bit_position(func, bit)
    };
    [(pair.lhs, pair.rhs), (pair.rhs, pair.lhs)]
        .into_iter()
        .find_map(|(value, mask)| Some((op, value, position(mask)?)))
}

impl Riscv<'_> {
    pub(super) fn select_bits(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let (width, opcode) = (self.alu_width(ty), self.ir.opcode(inst));
        if let Some((op, value, position)) = single_bit_update(self.ir, self.machine, inst) {
            let (value, position) =
                (self.reg_or_zero(value), self.shift_count(position, self.machine.word));
            let changed = self.whole(op, value, position);
            let must_extend =
                width < self.machine.word && self.fill(self.ir.result(inst)) & SIGN != 0;
            return Some(if must_extend { self.extend(changed, 32, SIGN) } else { changed });
        }
        Some(match self.ir.view(inst) {
            View::Or(pair) if let Some(packed) = self.packed(ty, pair) => packed,
            View::And(pair) | View::Or(pair) | View::Xor(pair) => {
                self.select_logic(opcode, ty, pair)
            }
            View::Rotl(rotate) | View::Rotr(rotate) => {
                let (value, is_left) = (self.reg(rotate.lhs), opcode == Opcode::ROTL);
                if let Some(count) = self.ir.const_int(rotate.rhs) {
                    let count = if is_left { count.wrapping_neg() } else { count };
                    return Some(self.immediate(
                        Rori,
                        width,
                        value,
                        count & i64::from(ty.bits() - 1),
                    ));
                }
                let count = self.shift_count(rotate.rhs, width);
                self.arithmetic(if is_left { Rol } else { Ror }, width, value, count)
            }
            View::Smin(pair) | View::Smax(pair) | View::Umin(pair) | View::Umax(pair) => {
                let (op, is_signed) = match opcode {
                    Opcode::SMIN => (Min, true),
                    Opcode::SMAX => (Max, true),
                    Opcode::UMIN => (Minu, false),
                    _ => (Maxu, false),
                };
                // Extending the sign keeps the unsigned order too.
                let fill = if is_signed || ty.bits() >= 32 { SIGN } else { ZERO };
                let [left, right] = [pair.lhs, pair.rhs].map(|value| self.compared(value, fill));
                self.whole(op, left, right)
            }
            View::Abs(abs) => {
                let value = self.extended(abs.operand, SIGN);
                let negated = self.arithmetic(Sub, width, 0, value);
                self.whole(Max, value, negated)
            }
            View::Clz(count) | View::Ctz(count) | View::Popcount(count) => {
                let op = match opcode {
                    Opcode::CLZ => ComputeOp::Clz,
                    Opcode::CTZ => ComputeOp::Ctz,
                    _ => ComputeOp::Cpop,
                };
                let source = self.reg(count.operand);
                self.compute(op, width, ty, source)
            }
            View::Bswap(reverse) | View::Bitreverse(reverse) => {
                let source = self.reg(reverse.operand);
                let mut reversed = self.unary(ComputeOp::Rev8, source);
                if opcode == Opcode::BITREVERSE {
                    reversed = self.unary(ComputeOp::Brev8, reversed);
                }
                self.with(
                    if ty == Type::I32 { Srai } else { Srli },
                    reversed,
                    self.machine.bits() - ty.bits(),
                )
            }
            View::Clmul(pair) => self.binary(Clmul, width, pair),
            View::Clmulr(pair) => self.binary(Clmulr, width, pair),
            _ => return None,
        })
    }

    /// `1 << n` by one instruction.
    pub(super) fn single_bit(&mut self, opcode: Opcode, ty: Type, shift: Pair) -> Option<Reg> {
        let is_bit = opcode == Opcode::SHL
            && self.held(shift.lhs) == Some(1)
            && ty.bits() == self.machine.bits();
        (is_bit && self.machine.has(ZBS)).then(|| {
            let position = self.shift_count(shift.rhs, self.machine.word);
            self.whole(Bset, 0, position)
        })
    }

    /// The flag `value`, if it tests whether one bit is set.
    pub(super) fn extracted_bit(&mut self, value: Value) -> Option<Reg> {
        let (func, View::Icmp(compare)) = (self.ir, self.ir.view_of(value)) else { return None };
        let View::And(and) = self.sole_view(compare.lhs) else { return None };
        if compare.cc != IntCC::Ne || !func.is_zero(compare.rhs) {
            return None;
        } else if let Some(mask) = func.const_bits(and.rhs).filter(|mask| mask.is_power_of_two()) {
            let (source, bits) = (self.reg(and.lhs), self.machine.bits());
            return Some(match mask.ilog2() {
                0 => self.with(Andi, source, 1),
                position if self.machine.has(ZBS) => self.with(Bexti, source, position),
                position => self.shift_twice(source, bits - 1 - position, bits - 1, ZERO),
            });
        }
        let mut orders =
            [(and.lhs, and.rhs), (and.rhs, and.lhs)].into_iter().filter(|_| self.machine.has(ZBS));
        let (source, position) =
            orders.find_map(|(source, mask)| Some((source, bit_position(func, mask)?)))?;
        let (source, position) =
            (self.reg_or_zero(source), self.shift_count(position, self.machine.word));
        Some(self.whole(Bext, source, position))
    }

    /// A value with the low `bits` bits of `value`, if the others are zero.
    fn low_field(&self, value: Value, bits: u32) -> Option<Value> {
        match self.ir.view_of(value) {
            View::Zext(cast) if self.ir.ty(cast.operand).bits() == bits => Some(cast.operand),
            View::And(and) if self.ir.const_bits(and.rhs) == Some(low_bits(bits).into()) => {
                Some(and.lhs)
            }
            _ => (KnownBits::of(self.ir, value).possible() <= low_bits(bits)).then_some(value),
        }
    }

    /// Two halves or two bytes side by side. The result is filled as well as the `or` would be.
    fn packed(&mut self, ty: Type, pair: Pair) -> Option<Reg> {
        if !self.machine.has(ZBKB) || ty.bits() < 32 {
            return None;
        }
        let parts = |(low, high): (Value, Value)| {
            let View::Shl(shift) = self.sole_view(high) else { return None };
            match self.held(shift.rhs)? as u32 {
                8 => Some((
                    Packh,
                    self.machine.word,
                    self.low_field(low, 8)?,
                    self.low_field(shift.lhs, 8)?,
                )),
                half if half == ty.bits() / 2 => {
                    let high = self.low_field(shift.lhs, half).unwrap_or(shift.lhs);
                    Some((Pack, self.alu_width(ty), self.low_field(low, half)?, high))
                }
                _ => None,
            }
        };
        let (op, width, lhs, rhs) =
            parts((pair.lhs, pair.rhs)).or_else(|| parts((pair.rhs, pair.lhs)))?;
        Some(self.binary(op, width, Pair { lhs, rhs }))
    }

    /// `x`, if `value` complements the whole register that holds it.
    fn complemented(&self, value: Value) -> Option<Value> {
        let View::Xor(xor) = self.ir.view_of(value) else { return None };
        (self.machine.has(ROTATES) && self.held(xor.rhs) == Some(-1) && !self.is_colder(value))
            .then_some(xor.lhs)
    }

    fn select_logic(&mut self, opcode: Opcode, ty: Type, Pair { mut lhs, mut rhs }: Pair) -> Reg {
        let (plain, complementing) = match opcode {
            Opcode::AND => (And, Andn),
            Opcode::OR => (Or, Orn),
            _ => (Xor, Xnor),
        };
        if self.held(rhs).is_none()
            && (self.held(lhs).is_some() || self.complemented(lhs).is_some())
        {
            (lhs, rhs) = (rhs, lhs);
        }
        if let Some(result) =
            self.held(rhs).and_then(|number| self.logic_with_number(plain, ty, lhs, number))
        {
            return result;
        }
        let (op, rhs) = self.complemented(rhs).map_or((plain, rhs), |inner| (complementing, inner));
        self.binary(op, self.machine.word, Pair { lhs, rhs })
    }

    /// The bits of a mask within a register.
    fn unsigned(&self, number: i64) -> u64 {
        number as u64 & low_bits(self.machine.bits())
    }

    fn logic_with_number(
        &mut self,
        op: ArithmeticOp,
        ty: Type,
        value: Value,
        number: i64,
    ) -> Option<Reg> {
        if op == And && number > 0 && number & number.wrapping_add(1) == 0 {
            return self.low_bits_of(ty, value, number.count_ones());
        } else if let View::Xor(xor) = self.sole_view(value)
            && (op, number) == (Xor, -1)
            && self.machine.has(ROTATES)
            && single_bit_update(self.ir, self.machine, self.ir.def_inst(value)?).is_none()
        {
            return Some(self.binary(Xnor, self.machine.word, xor));
        }
        let (by_number, by_bit, changed) = match op {
            And => (Andi, Bclri, self.unsigned(!number)),
            Or => (Ori, Bseti, self.unsigned(number)),
            _ => (Xori, Binvi, self.unsigned(number)),
        };
        let (op, number) = match () {
            () if fits_immediate(number) => (by_number, number),
            () if self.machine.has(ZBS) && changed.is_power_of_two() => {
                (by_bit, changed.ilog2().into())
            }
            () => return None,
        };
        let source = self.reg(value);
        Some(self.with(op, source, number))
    }

    /// The low `length` bits of `value`, which may be a field that a shift brought there.
    fn low_bits_of(&mut self, ty: Type, value: Value, length: u32) -> Option<Reg> {
        let (bits, has_bext) = (self.machine.bits(), length == 1 && self.machine.has(ZBS));
        if let View::Lshr(shift) | View::Ashr(shift) = self.sole_view(value) {
            let position = self.held(shift.rhs).filter(|&position| position >= 0);
            match position.map(|position| position.min(64) as u32) {
                Some(position) if position + length <= ty.bits() => {
                    let source = self.reg(shift.lhs);
                    return Some(match has_bext {
                        true => self.with(Bexti, source, position),
                        false => {
                            self.shift_twice(source, bits - position - length, bits - length, ZERO)
                        }
                    });
                }
                None if has_bext => {
                    let (source, position) =
                        (self.reg(shift.lhs), self.shift_count(shift.rhs, self.machine.word));
                    return Some(self.whole(Bext, source, position));
                }
                _ => {}
            }
        }
        // One `and` is better in a small loop, which keeps the mask in a register.
        let is_hoisted = self.is_in_loop()
            && self.ir.block_count() < 24
            && !(length == 16 && self.machine.has(ROTATES)
                || length == 32 && self.machine.has(ZBA))
            && numbers::steps(self.machine, low_bits(length) as i64).is_some();
        if length > 11 && is_hoisted {
            return None;
        }
        let source = self.reg(value);
        Some(match length + 1 == bits && self.machine.has(ZBS) {
            true => self.with(Bclri, source, length),
            false => self.extend(source, length, ZERO),
        })
    }
}
