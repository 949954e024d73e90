//! Addressing modes, and the addresses of symbols.

use passel_sdk::codegen::select::Selector;
use passel_sdk::codegen::symbols::{is_direct, is_near, tls_model};
use passel_sdk::ir::{Access, Attributes, Symbol, Value, ValueDef, View};
use passel_sdk::mir::{Address, Anchor, Immediate, Operand, Reg, Source};
use passel_sdk::target::TlsModel;
use passel_x86_64_opcodes::registers::{CALLER_SAVED, RAX};
use passel_x86_64_opcodes::*;

use super::X86;

/// Leaves room for a frame offset or a symbol's address to be added within 32 bits.
const MAX_ANCHORED_OFFSET: i64 = 1 << 19;

/// `base + index * scale + offset`, over IR values.
#[derive(Clone, Copy)]
pub struct Sum {
    pub base: Option<Value>,
    pub index: Option<(Value, u8)>,
    pub offset: i64,
}

impl X86<'_> {
    /// The address of an access, which the instruction that uses it will be marked with.
    pub(super) fn accessed(&mut self, pointer: Value, access: Access) -> Address {
        let sum = self.decompose(pointer);
        let address = match sum.base.and_then(|base| self.ir.const_symbol(base)) {
            Some(symbol)
                if sum.index.is_none()
                    && sum.offset.abs() < MAX_ANCHORED_OFFSET
                    && self.tls(symbol) == Some(TlsModel::LOCAL_EXEC) =>
            {
                Address {
                    offset: sum.offset,
                    modifier: THREAD,
                    ..Address::anchored(Anchor::Symbol(symbol))
                }
            }
            _ => self.compose(sum),
        };
        self.folded_access = Some((address, access));
        address
    }

    /// The address that `pointer` holds, fit for `lea` too.
    pub(super) fn address(&mut self, pointer: Value) -> Address {
        self.compose(self.decompose(pointer))
    }

    fn decompose(&self, pointer: Value) -> Sum {
        let mut sum = Sum { base: Some(pointer), index: None, offset: 0 };
        self.absorb_pointer(&mut sum);
        sum
    }

    /// Moves as much as is worthwhile of the computation of a pointer `base` into the sum.
    pub(super) fn absorb_pointer(&self, sum: &mut Sum) {
        const MAX_STEPS: usize = 6;
        for _ in 0..MAX_STEPS {
            let Some(base) = sum.base else { return };
            let View::PtrAdd(add) = self.ir.view_of(base) else { return };
            if self.is_next_iteration(base, add.base) {
                return;
            }
            if !self.absorb_offset(sum, add.offset, 1) {
                if sum.index.is_some()
                    || self.ir.is_constant(add.offset)
                    || !self.is_cheap_to_repeat(base)
                {
                    return;
                }
                self.absorb_index(sum, add.offset);
            }
            sum.base = Some(add.base);
        }
    }

    /// Adds `value * scale` to the offset, if it is a constant and fits.
    pub(super) fn absorb_offset(&self, sum: &mut Sum, value: Value, scale: u8) -> bool {
        let total = self
            .ir
            .const_int(value)
            .and_then(|number| number.checked_mul(scale.into())?.checked_add(sum.offset));
        total
            .filter(|&total| i32::try_from(total).is_ok())
            .map(|total| sum.offset = total)
            .is_some()
    }

    /// Makes `value` the index, taking in its shift and its constant terms.
    pub(super) fn absorb_index(&self, sum: &mut Sum, mut value: Value) {
        let mut scale = 1u8;
        loop {
            let factor = |rhs, factors: [i64; 3]| {
                let position =
                    factors.iter().position(|&factor| self.ir.const_int(rhs) == Some(factor))?;
                Some(scale << (position + 1)).filter(|&scale| scale <= 8)
            };
            (value, scale) = match self.ir.view_of(value) {
                View::Shl(shl) if let Some(scale) = factor(shl.rhs, [1, 2, 3]) => (shl.lhs, scale),
                View::Mul(mul) if let Some(scale) = factor(mul.rhs, [2, 4, 8]) => (mul.lhs, scale),
                View::Add(add)
                    if (self.ir.use_count(value) == 1 || self.is_in_block(value))
                        && !self.is_next_iteration(value, add.lhs)
                        && self.absorb_offset(sum, add.rhs, scale) =>
                {
                    (add.lhs, scale)
                }
                _ => break,
            };
        }
        sum.index = Some((value, scale));
    }

    pub(super) fn compose(&mut self, sum: Sum) -> Address {
        let mut address = Address::ZERO.plus(sum.offset);
        if let Some((index, scale)) = sum.index {
            (address.index, address.scale) = (self.reg(index), scale);
        }
        let Some(base) = sum.base else { return address };
        // Only a slot, which is relative to a register, goes together with an index.
        let can_anchor = sum.offset.abs() < MAX_ANCHORED_OFFSET
            && match self.ir.def(base) {
                ValueDef::Slot(_) => true,
                ValueDef::Symbol(symbol) => sum.index.is_none() && self.is_direct(symbol),
                ValueDef::Data(..) => sum.index.is_none(),
                _ => false,
            };
        match can_anchor.then(|| self.anchor(base)).flatten() {
            Some(anchor) => address.anchor = anchor,
            None => address.base = self.reg(base),
        }
        address
    }

    fn tls(&self, symbol: Symbol) -> Option<TlsModel> {
        let data = &self.declarations[symbol];
        data.has(Attributes::THREAD_LOCAL).then(|| tls_model(data, self.target.options()))
    }

    fn is_direct(&self, symbol: Symbol) -> bool {
        is_direct(&self.declarations[symbol], self.target.options(), true)
    }

    /// Puts the address of a symbol, a slot or data in a register.
    pub(super) fn address_of(&mut self, constant: Value) -> Reg {
        let anchor = self.anchor(constant).expect("the constant is an address");
        let address = Address::anchored(anchor);
        match anchor {
            Anchor::Symbol(symbol) if let Some(model) = self.tls(symbol) => {
                self.thread_local_address(anchor, model)
            }
            Anchor::Symbol(symbol) if self.is_direct(symbol) => self.lea(8, address),
            Anchor::Symbol(_) | Anchor::Name(_) => {
                self.compute(ComputeOp::Mov, 8, Address { modifier: GOT, ..address })
            }
            _ => self.lea(8, address),
        }
    }

    fn thread_local_address(&mut self, anchor: Anchor, model: TlsModel) -> Reg {
        if model < TlsModel::INITIAL_EXEC {
            let (result, target) = (self.general(), Source::from(anchor));
            let extra = [Operand::output(result).fixed_to(RAX), Operand::clobbers(CALLER_SAVED)];
            self.put_with(
                Transfer { op: TransferOp::CallForThreadLocal, width: 8, target },
                &extra,
            );
            return result;
        }
        let base = self.compute(ComputeOp::Mov, 8, Address { modifier: THREAD, ..Address::ZERO });
        if model == TlsModel::LOCAL_EXEC {
            return self
                .lea(8, Address { anchor, modifier: THREAD_OFFSET, ..Address::based(base, 0) });
        }
        let offset = self.compute(
            ComputeOp::Mov,
            8,
            Address { modifier: GOT_THREAD_OFFSET, ..Address::anchored(anchor) },
        );
        self.lea(8, Address::indexed(base, offset, 1))
    }

    /// The operand of a call to `callee`, if that is a symbol.
    pub(super) fn direct_target(&mut self, callee: Value) -> Option<Source> {
        let options = self.target.options();
        let is_local = match self.ir.def(callee) {
            ValueDef::Symbol(symbol) if self.tls(symbol).is_none() => {
                is_near(&self.declarations[symbol], options)
            }
            ValueDef::Runtime(_) => false,
            _ => return None,
        };
        let anchor = self.anchor(callee)?;
        Some(match (is_local, options.no_plt) {
            (true, _) => Source::from(anchor),
            (false, false) => Source::Immediate(Immediate { anchor, value: 0, modifier: PLT }),
            (false, true) => Address { modifier: GOT, ..Address::anchored(anchor) }.into(),
        })
    }
}
