//! Questions about the IR that every target's instruction selection asks.

use super::abi::Place;
use super::select::Selection;
use super::symbols::is_direct;
use crate::analysis::{Root, root_of};
use crate::ir::operands::Binary;
use crate::ir::text::print_inst;
use crate::ir::{Access, Flags, Inst, Opcode, Param, ParamFlags, Value, ValueDef, View};
use crate::mir::generic::{Marker, MarkerOp};
use crate::mir::{Address, Operand, SlotKind};
use crate::plugin::Error;
use crate::table::Handle;

/// How a fused instruction combines a product with an addend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    /// `product + addend`.
    Sum,
    /// `product - addend`.
    MinusAddend,
    /// `addend - product`.
    MinusProduct,
}

impl<'a> Selection<'a> {
    /// Whether `value` is the result of an instruction with this opcode.
    pub fn is(&self, value: Value, opcode: Opcode) -> bool {
        self.ir.def_inst(value).is_some_and(|inst| self.ir.opcode(inst) == opcode)
    }

    /// `x`, if `value` is a complement of it that only the root uses.
    pub fn sole_not(&self, value: Value) -> Option<Value> {
        let View::Xor(xor) = self.sole_view(value) else { return None };
        self.ir.is_ones(xor.rhs).then_some(xor.lhs)
    }

    /// Folding a sum of two registers keeps both alive, so it pays only near the sum, and only if
    /// nothing needs the sum itself.
    pub fn is_cheap_to_repeat(&self, pointer: Value) -> bool {
        const MAX_USERS: usize = 8;
        let func = self.ir;
        let is_address = |user| match func.view(user) {
            View::Store(store) => store.value != pointer,
            View::PtrAdd(add) => func.const_int(add.offset).is_some(),
            _ => func.opcode(user).has_access(),
        };
        match func.use_count(pointer) {
            1 => self.is_in_block(pointer) || !self.is_colder(pointer),
            count => {
                self.is_in_block(pointer)
                    && (count > MAX_USERS || func.users(pointer).all(is_address))
            }
        }
    }

    /// `base + offset`, if the base is a constant address that needs no table.
    pub fn constant_address(&mut self, base: Value, offset: i64) -> Option<Address> {
        let is_plain = match self.ir.def(base) {
            ValueDef::Symbol(symbol) => {
                is_direct(&self.declarations[symbol], self.target.options(), false)
            }
            def => matches!(def, ValueDef::Slot(_) | ValueDef::Data(..)),
        };
        Some(
            Address::anchored(
                (is_plain && (0..1 << 20).contains(&offset)).then(|| self.anchor(base))??,
            )
            .plus(offset),
        )
    }

    /// `x`, if `offset` is `x * size`.
    pub fn scaled_by(&self, offset: Value, size: u32) -> Option<Value> {
        match self.ir.view_of(offset) {
            _ if size == 1 => Some(offset),
            View::Shl(shl) if self.ir.const_int(shl.rhs) == Some(size.ilog2().into()) => {
                Some(shl.lhs)
            }
            View::Mul(mul) if self.ir.const_int(mul.rhs) == Some(size.into()) => Some(mul.lhs),
            _ => None,
        }
    }

    /// `pointer` as a base and a constant offset that `fits`, or that a constant address can take.
    pub fn peel_offsets(&self, pointer: Value, fits: impl Fn(i64) -> bool) -> (Value, i64) {
        let (func, mut base, mut offset) = (self.ir, pointer, 0i64);
        while let View::PtrAdd(add) = func.view_of(base)
            && !self.is_next_iteration(base, add.base)
            && let Some(total) =
                func.const_int(add.offset).and_then(|step| step.checked_add(offset))
            && (fits(total) || func.is_constant(add.base) && (0..1 << 20).contains(&total))
        {
            (base, offset) = (add.base, total);
        }
        (base, offset)
    }

    /// Whether `next` replaces `current` round a loop. Reaching back to `current` once `next` exists
    /// would cost a copy.
    pub fn is_next_iteration(&self, next: Value, current: Value) -> bool {
        const MAX_USES: usize = 16;
        matches!(self.ir.def(current), ValueDef::Param(..))
            && self
                .ir
                .uses(next)
                .take(MAX_USES)
                .any(|place| self.ir.receiver(place).is_some_and(|(_, param)| param == current))
    }

    /// Whether to compute a condition again at the root. Far from where it stands, that keeps its
    /// operands alive instead of its result.
    pub fn is_worth_evaluating(&self, value: Value) -> bool {
        let func = self.ir;
        let Some(inst) = func.def_inst(value) else { return false };
        let against_constant =
            func.opcode(inst) == Opcode::ICMP && func.is_constant(func.operands(inst)[1]);
        self.is_in_block(value)
            || against_constant
            || func.use_count(value) == 1 && !self.is_colder(value)
    }

    /// If `flag` is that of an overflow check in the root's block, which can be made again for the
    /// flags: whether that should also define its first result, and so replace it.
    pub fn repeatable_check(&self, flag: Value) -> Option<bool> {
        let ValueDef::Result(inst, 1) = self.ir.def(flag) else { return None };
        (self.ir.opcode(inst).is_overflow_check() && self.is_in_block(flag))
            .then(|| self.should_absorb(inst))
    }

    /// Whether someone waits for the first result of `inst`, and the root may emit it.
    pub fn should_absorb(&self, inst: Inst) -> bool {
        self.is_needed(self.ir.result(inst)) && self.can_absorb(inst)
    }

    /// What a shift count comes from, for hardware that reads only as many low bits as `bits` needs.
    pub fn bare_count(&self, mut count: Value, bits: u32) -> Value {
        let needed = u128::from(bits - 1);
        loop {
            count = match self.ir.view_of(count) {
                View::And(and)
                    if self.ir.const_bits(and.rhs).is_some_and(|mask| mask & needed == needed) =>
                {
                    and.lhs
                }
                View::Zext(cast) | View::Sext(cast) | View::Trunc(cast)
                    if self.ir.ty(cast.operand).bits() > 1 =>
                {
                    cast.operand
                }
                _ => return count,
            };
        }
    }

    /// The product and the addend, if `inst` is an `fma`, or may fuse with a product that only it uses.
    pub fn fusion(&self, inst: Inst) -> Option<(Fusion, Binary, Value)> {
        let func = self.ir;
        let may_contract = |flags: Flags| flags.intersects(Flags::CONTRACT | Flags::FAST);
        let product = |value| match self.sole_view(value) {
            View::Fmul(mul)
                if may_contract(func.flags(inst)) && may_contract(func.flags_of(value)) =>
            {
                Some(mul)
            }
            _ => None,
        };
        Some(match func.view(inst) {
            View::Fma(fma) => (Fusion::Sum, Binary { lhs: fma.lhs, rhs: fma.rhs }, fma.addend),
            View::Fadd(add) if let Some(mul) = product(add.rhs) => (Fusion::Sum, mul, add.lhs),
            View::Fadd(add) => (Fusion::Sum, product(add.lhs)?, add.rhs),
            View::Fsub(sub) if let Some(mul) = product(sub.rhs) => {
                (Fusion::MinusProduct, mul, sub.lhs)
            }
            View::Fsub(sub) => (Fusion::MinusAddend, product(sub.lhs)?, sub.rhs),
            _ => return None,
        })
    }

    /// Opens the function, and defines the needed parameters that are in registers. Returns the
    /// needed ones that are on the stack, with their addresses.
    pub fn receive_registers(&mut self, places: &[Place]) -> Vec<(Value, &'a Param, Address)> {
        let func = self.ir;
        let (mut operands, mut on_stack) = (Vec::new(), Vec::new());
        for ((&value, param), &place) in
            func.params(func.entry()).iter().zip(&func.signature.params).zip(places)
        {
            match place {
                _ if !self.is_needed(value) => {}
                Place::Reg(physical) => {
                    let reg = self.temporary(param.ty);
                    operands.push(Operand::output(reg).fixed_to(physical));
                    self.define(value, reg);
                }
                Place::Stack(offset) => on_stack.push((
                    value,
                    param,
                    Address::slot(self.out.frame.landmark(SlotKind::INCOMING)).plus(offset.into()),
                )),
            }
        }
        self.emit_with(Marker { op: MarkerOp::Arguments, width: 0 }, &operands);
        on_stack
    }

    /// Like [`Selection::annotate`], but also records which object `pointer` is in, where that is
    /// known, as a base within [`crate::mir::WHOLE_FUNCTION`].
    pub fn annotate_object(&mut self, pointer: Value, mut access: Access) {
        const SHARED: usize = 1;
        let func = self.ir;
        let base = match root_of(func, pointer) {
            Root::Slot(slot) => Some(SHARED + 1 + 2 * slot.index()),
            Root::Param(position)
                if func.signature.params[position].flags.contains(ParamFlags::RESTRICT) =>
            {
                Some(SHARED + 2 + 2 * position)
            }
            Root::Param(_) | Root::Symbol(_) => Some(SHARED),
            _ => None,
        };
        if let Some(base) = base.and_then(|base: usize| u16::try_from(base).ok()) {
            (access.tag.scope, access.tag.base) = (crate::mir::WHOLE_FUNCTION, base);
        }
        self.annotate(access);
    }

    /// The error for an instruction that the target has no code for.
    pub fn no_code(&self, inst: Inst) -> Error {
        self.error(format!(
            "this target has no code for `{}`",
            print_inst(self.declarations, self.ir, inst)
        ))
    }
}
