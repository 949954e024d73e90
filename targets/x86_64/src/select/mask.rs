//! Masks: comparisons that make them, logic on them, and the questions asked of them.
//!
//! With AVX-512 a mask is in a `k` register, whose bits past the last lane are arbitrary. Without,
//! it is a vector of all-ones and all-zeros lanes. Since those instructions can test only for `==`
//! and `>`, such a register may hold the complement of its mask, and the users make up for it.

use passel_sdk::analysis::KnownBits;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::operands::{Binary as Pair, IntCompare};
use passel_sdk::ir::{Function, Inst, IntCC, Opcode, Type, Value, View};
use passel_sdk::mir::{Bank, Operand, Reg, RegClass, Source};
use passel_sdk::table::Set;
use passel_x86_64_opcodes::*;

use super::vector_cast::Upper;
use super::{X86, by_lane, is_predicate, vector_width};
use crate::features::{AVX512, Machine, SSE41};

fn is_lane_mask(ty: Type) -> bool {
    ty.is_vector() && ty.is_mask() && !is_predicate(ty)
}

/// The bytes of a `k` register that a mask of this type needs.
pub fn predicate_width(ty: Type) -> u8 {
    ty.lanes().div_ceil(8) as u8
}

fn has_unsigned_min(ty: Type, machine: Machine) -> bool {
    ty.lane_bits() == 8 || ty.lane_bits() < 64 && machine.has(SSE41)
}

/// Whether the instructions for a comparison give the complement of its result.
fn is_complemented(cc: IntCC, ty: Type, machine: Machine) -> bool {
    let is_by_min = !cc.is_signed() && has_unsigned_min(ty, machine);
    if cc.is_equality() || is_by_min { !cc.holds_when_equal() } else { cc.holds_when_equal() }
}

/// Decides which masks are held as their complements.
pub fn choose_complements(func: &Function, machine: Machine) -> Set<Value> {
    let mut complemented = Set::default();
    let makes_mask = |inst: &Inst| {
        func.results(*inst).next().is_some_and(|result| is_lane_mask(func.ty(result)))
    };
    if machine.has(AVX512) || !func.all_insts().any(|inst| makes_mask(&inst)) {
        return complemented;
    }
    for inst in
        func.reverse_postorder().into_iter().flat_map(|block| func.insts(block)).filter(makes_mask)
    {
        let of = |value| complemented.contains(value);
        let is_complement = match func.view(inst) {
            View::Icmp(compare) => is_complemented(compare.cc, func.ty(compare.lhs), machine),
            View::Xor(xor) if func.is_ones(xor.rhs) => !of(xor.lhs),
            View::Xor(pair) => of(pair.lhs) != of(pair.rhs),
            View::And(pair) | View::Concat(pair) => of(pair.lhs) && of(pair.rhs),
            View::Or(pair) => of(pair.lhs) || of(pair.rhs),
            View::MaskCast(cast) => of(cast.operand),
            View::ExtractPart(part) => of(part.operand),
            _ => false,
        };
        if is_complement {
            complemented.insert(func.result(inst));
        }
    }
    complemented
}

impl X86<'_> {
    /// Selects `inst` if it computes a mask, or a number or a vector from one alone.
    pub(super) fn select_mask(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let (func, opcode) = (self.ir, self.ir.opcode(inst));
        let from = func.ty(*func.operands(inst).first()?);
        Some(match func.view(inst) {
            View::MaskBits(bits) => self.mask_bits(bits.operand),
            View::Sext(cast) if is_predicate(from) => {
                use UnaryOp::*;
                let mask = self.reg(cast.operand);
                self.unary(
                    by_lane(ty, [Pmovm2b, Pmovm2w, Pmovm2d, Pmovm2q]),
                    vector_width(ty),
                    mask,
                )
            }
            View::Sext(cast) if from.is_mask() => self.reg(cast.operand),
            _ if is_predicate(ty) => return self.select_predicate(inst, ty),
            _ if !ty.is_mask() => return None,
            View::Icmp(compare) => self.compare_lanes(compare),
            View::Fcmp(compare) => self.float_mask(compare),
            View::Xor(xor) if func.is_ones(xor.rhs) => self.held_reg(xor.lhs),
            View::And(pair) | View::Or(pair) | View::Xor(pair) => {
                self.lane_logic(opcode, vector_width(ty), pair)
            }
            View::MaskCast(cast) => {
                let mask = self.held_reg(cast.operand);
                match from.bits().cmp(&ty.bits()) {
                    std::cmp::Ordering::Less => self.extend_lanes(true, from, ty, mask.into()),
                    std::cmp::Ordering::Equal => mask,
                    std::cmp::Ordering::Greater => self.narrow_lanes(from, ty, mask, Upper::Sign),
                }
            }
            _ => return None,
        })
    }

    fn lane_logic(&mut self, opcode: Opcode, width: u8, Pair { lhs, rhs }: Pair) -> Reg {
        let (left, right) = (self.held_reg(lhs), self.held_reg(rhs));
        let (op, left, right) =
            match (opcode, self.complemented.contains(lhs), self.complemented.contains(rhs)) {
                (Opcode::XOR, ..) => (BinaryOp::Pxor, left, right),
                (Opcode::AND, false, false) | (Opcode::OR, true, true) => {
                    (BinaryOp::Pand, left, right)
                }
                (Opcode::AND, true, true) | (Opcode::OR, false, false) => {
                    (BinaryOp::Por, left, right)
                }
                (Opcode::AND, true, false) | (Opcode::OR, false, true) => {
                    (BinaryOp::Pandn, left, right)
                }
                _ => (BinaryOp::Pandn, right, left),
            };
        self.binary(op, width, left, right)
    }

    /// Gives the mask or its complement, as [`is_complemented`] says.
    fn compare_lanes(&mut self, IntCompare { cc, lhs, rhs }: IntCompare) -> Reg {
        use BinaryOp::*;
        let ty = self.ir.ty(lhs);
        let (width, equal) = (vector_width(ty), by_lane(ty, [Pcmpeqb, Pcmpeqw, Pcmpeqd, Pcmpeqq]));
        let cc = if is_complemented(cc, ty, self.machine) { cc.inverse() } else { cc };
        let greater = by_lane(ty, [Pcmpgtb, Pcmpgtw, Pcmpgtd, Pcmpgtq]);
        match cc {
            IntCC::Eq if equal == Pcmpeqq && !self.has(SSE41) => {
                let halves = self.commutative_vector(Pcmpeqd, width, Pair { lhs, rhs });
                let others = self.unary_with(UnaryOp::Pshufd, width, halves, Some(0b10_11_00_01));
                self.binary(Pand, width, halves, others)
            }
            IntCC::Eq => self.commutative_vector(equal, width, Pair { lhs, rhs }),
            IntCC::Sgt => self.binary_of(greater, width, lhs, rhs),
            IntCC::Slt => self.binary_of(greater, width, rhs, lhs),
            IntCC::Ule | IntCC::Uge => {
                // The operand that is used twice is the one that is not loaded here.
                let (twice, once) = if self.can_fold_vector(lhs) && !self.can_fold_vector(rhs) {
                    (rhs, lhs)
                } else {
                    (lhs, rhs)
                };
                let is_lesser = (cc == IntCC::Ule) == (twice == lhs);
                let op = by_lane(
                    ty,
                    if is_lesser {
                        [Pminub, Pminuw, Pminud, Pminuq]
                    } else {
                        [Pmaxub, Pmaxuw, Pmaxud, Pmaxuq]
                    },
                );
                let (value, other) = (self.reg(twice), self.vector_source(once));
                let extreme = self.binary(op, width, value, other);
                self.binary(equal, width, extreme, value)
            }
            _ => {
                let sign = 1 << (ty.lane_bits() - 1);
                let [left, right] =
                    if cc == IntCC::Ugt { [lhs, rhs] } else { [rhs, lhs] }.map(|value| {
                        let flipped =
                            self.repeated(ty, width, self.ir.const_bits(value).unwrap_or(0) ^ sign);
                        if self.ir.const_bits(value).is_some() {
                            return self.in_reg(width, flipped);
                        }
                        let reg = self.reg(value);
                        self.binary(Pxor, width, reg, flipped)
                    });
                self.binary(greater, width, left, right)
            }
        }
    }

    /// The top bits of a lane mask's register, and which of them count. A 16-bit lane gives two.
    fn sign_bits_of(&mut self, ty: Type, mask: Reg) -> (Reg, u32) {
        use UnaryOp::*;
        let bits = self.unary_to_general(
            by_lane(ty, [Pmovmskb, Pmovmskb, Movmskps, Movmskpd]),
            vector_width(ty),
            mask,
            None,
        );
        let count = if ty.lane_bits() == 16 { ty.bytes() } else { ty.lanes() };
        (bits, u32::MAX >> (32 - count))
    }

    /// A mask as an integer, with zeros past its last lane.
    pub(super) fn mask_bits(&mut self, mask: Value) -> Reg {
        let mut ty = self.ir.ty(mask);
        if is_predicate(ty) {
            let (result, source) = (self.general(), self.exact_predicate(mask, 8));
            self.put(MaskUnary {
                op: MaskUnaryOp::Kmov,
                width: predicate_width(ty),
                result,
                source,
            });
            return result;
        }
        // The parts of one mask share the move of its bits.
        if let View::ExtractPart(part) = self.ir.view_of(mask) {
            let mut bits = self.mask_bits(part.operand);
            if part.number > 0 {
                bits = self.shift(ShiftOp::Shr, 4, bits, i64::from(part.number * ty.lanes()));
            }
            return match ty.lanes() {
                lanes if (part.number + 1) * lanes == self.ir.ty(part.operand).lanes() => bits,
                8 => self.compute(ComputeOp::Movzb, 4, bits),
                lanes => self.alu(AluOp::And, 4, bits, (1 << lanes) - 1),
            };
        }
        let mut held = match self.sole_view(mask) {
            // Only the top bits are read.
            View::Icmp(IntCompare { cc: IntCC::Slt, lhs, rhs })
                if self.ir.is_zero(rhs) && self.ir.ty(lhs).lane_bits() == ty.lane_bits() =>
            {
                self.reg(lhs)
            }
            _ => self.held_reg(mask),
        };
        if ty.lane_bits() == 16 {
            held = self.narrow_lanes(ty, ty.with_lane(Type::M8), held, Upper::Sign);
            ty = ty.with_lane(Type::M8);
        }
        let (mut bits, all) = self.sign_bits_of(ty, held);
        if ty.bytes() < 16 {
            bits = self.alu(AluOp::And, 4, bits, i64::from(all));
        }
        if self.complemented.contains(mask) {
            self.alu(AluOp::Xor, 4, bits, i64::from(all as i32))
        } else {
            bits
        }
    }

    /// Gives the condition under which any lane is active, or with `needs_all`, every lane.
    pub(super) fn test_mask(&mut self, mask: Value, needs_all: bool) -> Condition {
        let ty = self.ir.ty(mask);
        if is_predicate(ty) && (ty.lanes() >= 8 || !needs_all) {
            return self.test_predicate(mask, needs_all);
        }
        let is_complement = self.complemented.contains(mask);
        let (mut bits, all) = match is_predicate(ty) {
            true => (self.mask_bits(mask), (1 << ty.lanes()) - 1),
            false => {
                let held = self.held_reg(mask);
                self.sign_bits_of(ty, held)
            }
        };
        if ty.bytes() < 16 {
            bits = self.alu(AluOp::And, 4, bits, i64::from(all));
        }
        if needs_all == is_complement {
            self.compare(CompareOp::Test, 4, bits, bits);
        } else {
            self.compare(CompareOp::Cmp, 4, bits, i64::from(all as i32));
        }
        if needs_all { Condition::Equal } else { Condition::NotEqual }
    }

    fn test_predicate(&mut self, mask: Value, needs_all: bool) -> Condition {
        let (ty, view) = (self.ir.ty(mask), self.sole_view(mask));
        if let Some(complement) = self.sole_not(mask) {
            return self.test_mask(complement, !needs_all).inverse();
        }
        let (op, lhs, rhs) = match view {
            View::Or(or) => (ExamineOp::Kortest, or.lhs, or.rhs),
            View::And(and)
                if !needs_all
                    && !self.is_sole_compare(and.lhs)
                    && !self.is_sole_compare(and.rhs) =>
            {
                (ExamineOp::Ktest, and.lhs, and.rhs)
            }
            _ => (ExamineOp::Kortest, mask, mask),
        };
        let left = self.exact_predicate(lhs, 8);
        let right = if rhs == lhs { left } else { self.exact_predicate(rhs, 8) };
        self.put(Examine { op, width: predicate_width(ty), left, right: right.into() });
        if needs_all { Condition::Below } else { Condition::NotEqual }
    }

    fn predicate_reg(&mut self) -> Reg {
        self.out.new_reg(RegClass::new(Bank::PREDICATE, 8))
    }

    fn predicate_op(
        &mut self,
        op: MaskBinaryOp,
        width: u8,
        left: Reg,
        right: impl Into<Source>,
    ) -> Reg {
        let result = self.predicate_reg();
        self.put(MaskBinary { op, width, result, left, right: right.into() });
        result
    }

    fn predicate_move(&mut self, op: MaskUnaryOp, width: u8, source: Reg) -> Reg {
        let result = self.predicate_reg();
        self.put(MaskUnary { op, width, result, source });
        result
    }

    pub(super) fn predicate_from_bits(&mut self, width: u8, bits: Reg) -> Reg {
        self.predicate_move(MaskUnaryOp::Kmov, width, bits)
    }

    pub(super) fn constant_predicate(&mut self, constant: Value) -> Reg {
        let lanes = self.ir.const_lanes(constant).expect("the constant is a mask");
        let bits = self.number(lanes.iter().rev().fold(0, |bits, &lane| bits << 1 | lane as i64));
        self.predicate_from_bits(predicate_width(self.ir.ty(constant)), bits)
    }

    /// A `k` register whose first `bits` bits are the mask's lanes and then zeros.
    pub(super) fn exact_predicate(&mut self, mask: Value, bits: u32) -> Reg {
        let (lanes, reg) = (self.ir.ty(mask).lanes(), self.reg(mask));
        if lanes >= bits || self.has_clear_upper_bits(mask, 3) {
            return reg;
        }
        if lanes >= 8 {
            return self.predicate_move(MaskUnaryOp::Kmov, (lanes / 8) as u8, reg);
        }
        let raised = self.predicate_op(MaskBinaryOp::Kshiftl, 1, reg, i64::from(8 - lanes));
        self.predicate_op(MaskBinaryOp::Kshiftr, 1, raised, i64::from(8 - lanes))
    }

    fn has_clear_upper_bits(&self, mask: Value, depth: u32) -> bool {
        let func = self.ir;
        let is_clear = |value| depth > 0 && self.has_clear_upper_bits(value, depth - 1);
        match func.view_of(mask) {
            View::Icmp(compare) => func.ty(compare.lhs).bytes() >= 16,
            View::Fcmp(compare) => func.ty(compare.lhs).bytes() >= 16,
            View::And(and) => is_clear(and.lhs) || is_clear(and.rhs),
            View::Or(or) => is_clear(or.lhs) && is_clear(or.rhs),
            View::MaskPrefix(_) => true,
            _ => func.is_constant(mask) && !func.is_undef(mask),
        }
    }

    fn is_sole_compare(&self, mask: Value) -> bool {
        matches!(self.sole_view(mask), View::Icmp(_) | View::Fcmp(_))
    }

    fn select_predicate(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        use MaskBinaryOp::*;
        let (func, width) = (self.ir, predicate_width(ty));
        let (op, lhs, rhs) = match func.view(inst) {
            View::Icmp(_) | View::Fcmp(_) => {
                return self.compare_to_predicate(func.result(inst), false, None);
            }
            View::Xor(xor) if func.is_ones(xor.rhs) && self.is_sole_compare(xor.lhs) => {
                return self.compare_to_predicate(xor.lhs, true, None);
            }
            View::Xor(xor) if func.is_ones(xor.rhs) => {
                let mask = self.reg(xor.lhs);
                return Some(self.predicate_move(MaskUnaryOp::Knot, width, mask));
            }
            View::And(and) if self.is_sole_compare(and.rhs) => {
                return self.compare_to_predicate(and.rhs, false, Some(and.lhs));
            }
            View::And(and) if self.is_sole_compare(and.lhs) => {
                return self.compare_to_predicate(and.lhs, false, Some(and.rhs));
            }
            View::And(and) if let Some(complement) = self.sole_not(and.lhs) => {
                (Kandn, complement, and.rhs)
            }
            View::And(and) if let Some(complement) = self.sole_not(and.rhs) => {
                (Kandn, complement, and.lhs)
            }
            View::And(and) => (Kand, and.lhs, and.rhs),
            View::Or(or) => (Kor, or.lhs, or.rhs),
            View::Xor(xor) => (Kxor, xor.lhs, xor.rhs),
            View::Concat(pair) if width > 1 => {
                ([Kunpckbw, Kunpckwd, Kunpckdq][width.ilog2() as usize - 1], pair.rhs, pair.lhs)
            }
            View::Concat(pair) => {
                let (low, high) = (self.exact_predicate(pair.lhs, 8), self.reg(pair.rhs));
                let raised = self.predicate_op(Kshiftl, 1, high, i64::from(ty.lanes() / 2));
                return Some(self.predicate_op(Kor, 1, low, raised));
            }
            View::ExtractPart(part) => {
                let (whole, shift) = (self.reg(part.operand), i64::from(part.number * ty.lanes()));
                return Some(if shift == 0 {
                    whole
                } else {
                    self.predicate_op(Kshiftr, predicate_width(func.ty(part.operand)), whole, shift)
                });
            }
            View::MaskFromBits(bits) => {
                let bits = self.reg(bits.operand);
                return Some(self.predicate_from_bits(width, bits));
            }
            View::MaskPrefix(prefix) => return Some(self.prefix_predicate(ty, prefix.operand)),
            _ => return None,
        };
        let (left, right) = (self.reg(lhs), self.reg(rhs));
        Some(self.predicate_op(op, width, left, right))
    }

    /// `bzhi` reads only the low byte of its count, so a larger one is clamped.
    fn prefix_predicate(&mut self, ty: Type, count: Value) -> Reg {
        let (lanes, is_small) =
            (ty.lanes(), KnownBits::of(self.ir, count).max() < 256 || self.is_lane_count(count));
        let mut count = if is_small { self.reg(count) } else { self.extended(count, false, 8) };
        if !is_small {
            let most = self.number(lanes.into());
            self.compare(CompareOp::Cmp, 8, count, i64::from(lanes));
            count = self.cmov(4, Condition::Below, count.into(), most);
        }
        let all = self.number((u64::MAX >> (64 - lanes)) as i64);
        let bits = self.combine(CombineOp::Bzhi, if lanes == 64 { 8 } else { 4 }, all, count);
        self.predicate_from_bits(predicate_width(ty), bits)
    }

    fn is_lane_count(&self, count: Value) -> bool {
        match self.ir.view_of(count) {
            View::Zext(cast) | View::Trunc(cast) => self.is_lane_count(cast.operand),
            view => matches!(view, View::Popcount(_) | View::Ctz(_)),
        }
    }

    /// A comparison, or its inverse, in the lanes that are active in `within`.
    fn compare_to_predicate(
        &mut self,
        mask: Value,
        is_inverted: bool,
        within: Option<Value>,
    ) -> Option<Reg> {
        let within = within.map(|within| Operand::input(self.reg(within)));
        let (ty, (op, left, right, immediate)) = match self.ir.view_of(mask) {
            View::Fcmp(mut compare) => {
                compare.cc = if is_inverted { compare.cc.inverse() } else { compare.cc };
                let (op, left, right, predicate) = self.float_predicate(compare);
                (self.ir.ty(compare.lhs), (op, left, right, Some(predicate)))
            }
            View::Icmp(compare) => {
                let cc = if is_inverted { compare.cc.inverse() } else { compare.cc };
                (self.ir.ty(compare.lhs), self.integer_predicate(IntCompare { cc, ..compare }))
            }
            _ => return None,
        };
        let result = self.predicate_reg();
        self.put_with(
            Binary { op, width: vector_width(ty), result, left, right, immediate },
            within.as_slice(),
        );
        Some(result)
    }

    fn integer_predicate(
        &mut self,
        IntCompare { mut cc, mut lhs, mut rhs }: IntCompare,
    ) -> (BinaryOp, Reg, Source, Option<i64>) {
        use BinaryOp::*;
        let ty = self.ir.ty(lhs);
        if cc.is_equality() && self.ir.is_zero(rhs) && !self.can_fold_vector(lhs) {
            let op = by_lane(
                ty,
                if cc == IntCC::Ne {
                    [Ptestmb, Ptestmw, Ptestmd, Ptestmq]
                } else {
                    [Ptestnmb, Ptestnmw, Ptestnmd, Ptestnmq]
                },
            );
            let View::And(and) = self.sole_view(lhs) else {
                let value = self.reg(lhs);
                return (op, value, value.into(), None);
            };
            let (lhs, rhs) = self.commuted_lanes(and.lhs, and.rhs);
            return (op, self.reg(lhs), self.vector_source(rhs), None);
        }
        if self.commuted_lanes(lhs, rhs).0 != lhs
            || self.ir.is_zero(rhs) && self.can_fold_vector(lhs)
        {
            (cc, lhs, rhs) = (cc.swapped(), rhs, lhs);
        }
        let op = by_lane(
            ty,
            if cc == cc.signed() {
                [Pcmpb, Pcmpw, Pcmpd, Pcmpq]
            } else {
                [Pcmpub, Pcmpuw, Pcmpud, Pcmpuq]
            },
        );
        let predicate = match cc.signed() {
            IntCC::Eq => 0,
            IntCC::Slt => 1,
            IntCC::Sle => 2,
            IntCC::Ne => 4,
            IntCC::Sge => 5,
            _ => 6,
        };
        (op, self.reg(lhs), self.vector_source(rhs), Some(predicate))
    }
}
