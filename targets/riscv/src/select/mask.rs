//! RVV masks. One whose active lanes all come first is a length instead, which `vsetvli` takes.

use passel_riscv_opcodes::*;
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::{Flags, Inst, IntCC, Opcode, Type, Value, View};
use passel_sdk::mir::{Anchor, Reg};

use super::Riscv;
use super::condition::Test;
use super::extension::ZERO;
use super::vector::shape_of;
use crate::features::ZBB;

use VectorOp::*;

/// The active lanes are those below `length` that `mask` has. Without either, there is no such limit.
#[derive(Clone, Copy, Default)]
pub(super) struct Active {
    pub mask: Option<Reg>,
    pub length: Option<Reg>,
}

/// How far to look through a mask's `and`s.
const DEPTH: u32 = 6;

impl Riscv<'_> {
    fn vector_bytes(&mut self, op: MakeOp) -> Reg {
        let register = Anchor::Name(self.out.intern_name("vlenb"));
        self.make(op, register)
    }

    /// `vscale << count`.
    pub(super) fn vscale_shifted(&mut self, count: u32) -> Reg {
        let bytes = self.vector_bytes(MakeOp::CheckedVectorBytes);
        self.with(
            if count < 4 { ImmediateOp::Srli } else { ImmediateOp::Slli },
            bytes,
            count.abs_diff(4),
        )
    }

    pub(super) fn lane_count(&mut self, ty: Type) -> Reg {
        let bytes = self.vector_bytes(MakeOp::Csrr);
        self.with(ImmediateOp::Srli, bytes, 4 - ty.lanes().ilog2())
    }

    fn least(&mut self, left: Reg, right: Reg) -> Reg {
        if self.machine.has(ZBB) {
            return self.whole(ArithmeticOp::Minu, left, right);
        }
        let test = Test { right: right.into(), ..Test::against_zero(IntCC::Ule, left) };
        self.choose(self.machine.word_type(), test, left, right.into())
    }

    fn is_prefix(&self, mask: Value, depth: u32) -> bool {
        match self.ir.view_of(mask) {
            _ if depth == 0 => false,
            View::MaskPrefix(_) | View::MaskBefore(_) => true,
            View::And(and) => {
                self.is_prefix(and.lhs, depth - 1) && self.is_prefix(and.rhs, depth - 1)
            }
            View::FirstFaultingLoad(load) => self.is_prefix(load.mask, depth - 1),
            _ => self.ir.is_ones(mask),
        }
    }

    pub(super) fn active(&mut self, mask: Value) -> Active {
        self.active_within(mask, DEPTH)
    }

    fn active_within(&mut self, mask: Value, depth: u32) -> Active {
        let (func, ty) = (self.ir, self.ir.ty(mask));
        let length = match func.view_of(mask) {
            _ if func.is_ones(mask) => return Active::default(),
            View::MaskPrefix(count) => {
                let (count, lanes) = (self.extended(count.operand, ZERO), self.lane_count(ty));
                self.least(count, lanes)
            }
            View::MaskBefore(before) if depth > 0 => {
                self.first_active(before.operand, Flags::NONE, depth - 1)
            }
            View::FirstFaultingLoad(_) if self.is_prefix(mask, DEPTH) => {
                let load = func.def_inst(mask).expect("it is a result");
                self.reg(func.result(load));
                self.lanes_read_by(load)
            }
            View::And(and)
                if depth > 0
                    && (self.is_prefix(and.lhs, depth) || self.is_prefix(and.rhs, depth)) =>
            {
                let [left, right] =
                    [and.lhs, and.rhs].map(|side| self.active_within(side, depth - 1));
                let length =
                    left.length.zip(right.length).map(|(left, right)| self.least(left, right));
                let both = left
                    .mask
                    .zip(right.mask)
                    .map(|(left, right)| self.vector(Vmand, ty, left, right));
                return Active {
                    mask: both.or(left.mask).or(right.mask),
                    length: length.or(left.length).or(right.length),
                };
            }
            _ => return Active { mask: Some(self.reg(mask)), length: None },
        };
        Active { mask: None, length: Some(length) }
    }

    /// The register in which a first-faulting load leaves how many lanes it got through.
    pub(super) fn lanes_read_by(&mut self, load: Inst) -> Reg {
        let known = self.lanes_read.iter().find(|entry| entry.0 == load).map(|entry| entry.1);
        known.unwrap_or_else(|| {
            let count = self.general();
            self.lanes_read.push((load, count));
            count
        })
    }

    /// Asks `vcpop` or `vfirst` about the lanes of `mask` below `length`.
    fn query(&mut self, op: VectorOp, ty: Type, mask: Reg, length: Option<Reg>) -> Reg {
        let result = self.general();
        self.emit_vector(Vector {
            result,
            left: Some(mask.into()),
            length,
            ..Self::blank(op, shape_of(ty.condition()))
        })
    }

    pub(super) fn count_active(&mut self, ty: Type, Active { mask, length }: Active) -> Reg {
        match (mask, length) {
            (Some(mask), _) => self.query(Vcpop, ty, mask, length),
            (_, Some(length)) => length,
            _ => self.lane_count(ty),
        }
    }

    /// The index of the first active lane, or -1.
    fn find_first(&mut self, mask: Value, depth: u32) -> Reg {
        let (ty, active) = (self.ir.ty(mask), self.active_within(mask, depth));
        let lanes = active.mask.unwrap_or_else(|| self.vector_constant(ty, 1));
        self.query(Vfirst, ty, lanes, active.length)
    }

    /// The index of the first active lane, or the lane count.
    fn first_active(&mut self, mask: Value, flags: Flags, depth: u32) -> Reg {
        let first = self.find_first(mask, depth);
        if flags.contains(Flags::NONZERO) {
            return first;
        }
        let lanes = self.lane_count(self.ir.ty(mask));
        self.least(first, lanes)
    }

    pub(super) fn has_active_lane(&mut self, mask: Value) -> Test {
        Test::against_zero(IntCC::Sge, self.find_first(mask, DEPTH))
    }

    pub(super) fn has_inactive_lane(&mut self, mask: Value) -> Test {
        let (ty, mask) = (self.ir.ty(mask), self.reg(mask));
        let inactive = self.vector(Vmnor, ty, mask, mask);
        Test::against_zero(IntCC::Sge, self.query(Vfirst, ty, inactive, None))
    }

    /// The mask of the first `length` lanes, which are no more than there are.
    pub(super) fn prefix_mask(&mut self, ty: Type, length: Reg) -> Reg {
        let numbers = ty.with_lane(Type::int(128 / ty.lanes()));
        let positions = self.nullary(Vid, numbers);
        self.vector(Vmsltu, numbers, positions, length)
    }

    /// Selects an operation whose operands are masks, or that makes one from a count.
    pub(super) fn select_mask(&mut self, inst: Inst, ty: Type) -> Option<Reg> {
        let (func, opcode) = (self.ir, self.ir.opcode(inst));
        Some(match func.view(inst) {
            View::MaskCount(count) => {
                let active = self.active(count.operand);
                self.count_active(func.ty(count.operand), active)
            }
            View::MaskFirst(first) => self.first_active(first.operand, func.flags(inst), DEPTH),
            View::MaskPrefix(_) => {
                let length = self.active(func.result(inst)).length?;
                self.prefix_mask(ty, length)
            }
            View::MaskBefore(before) => {
                let mask = self.reg(before.operand);
                self.vector_unary(Vmsbf, ty, mask)
            }
            View::Xor(not) if ty.is_mask() && func.is_ones(not.rhs) => {
                let mask = self.reg(not.lhs);
                self.vector(Vmnor, ty, mask, mask)
            }
            View::And(pair) | View::Or(pair) | View::Xor(pair) if ty.is_mask() => {
                let (plain, complementing) = match opcode {
                    Opcode::AND => (Vmand, Some(Vmandn)),
                    Opcode::OR => (Vmor, Some(Vmorn)),
                    _ => (Vmxor, None),
                };
                let complemented =
                    |(left, right)| Some((complementing?, left, self.sole_not(right)?));
                let (op, left, right) = complemented((pair.lhs, pair.rhs))
                    .or_else(|| complemented((pair.rhs, pair.lhs)))
                    .unwrap_or((plain, pair.lhs, pair.rhs));
                let (left, right) = (self.reg(left), self.reg(right));
                self.vector(op, ty, left, right)
            }
            _ => return None,
        })
    }
}
