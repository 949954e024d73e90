//! The constraints and register names of AArch64 inline assembly.

use passel_aarch64_opcodes::registers::{COUNTER, p, v, x};
use passel_aarch64_opcodes::*;
use passel_sdk::codegen::inline_asm::{AsmSelector, Constraint};
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::{Type, Value};
use passel_sdk::mir::{Address, Bank, Reg};

use super::Arm;

pub const CONSTRAINTS: &[(&str, Constraint)] = &[
    ("w", Constraint::Bank(Bank::VECTOR)),
    ("x", Constraint::Below(Bank::VECTOR, 16)),
    ("y", Constraint::Below(Bank::VECTOR, 8)),
    // Our own, for the lists of registers that `arm_neon.h` names.
    ("Uw", Constraint::Next(Bank::VECTOR)),
    ("Upa", Constraint::Bank(Bank::PREDICATE)),
    ("Upl", Constraint::Bank(Bank::PREDICATE)),
    ("Uph", Constraint::Fixed(COUNTER)),
    // The registers that can number a group of ZA's vectors, and a slice of a tile.
    ("Uci", Constraint::Fixed(x(8))),
    ("Ucj", Constraint::Fixed(x(12))),
    ("Q", Constraint::Memory),
    ("I", Constraint::Immediate),
    ("J", Constraint::Immediate),
    ("K", Constraint::Immediate),
    ("L", Constraint::Immediate),
    ("M", Constraint::Immediate),
    ("N", Constraint::Immediate),
    ("S", Constraint::Immediate),
    ("Z", Constraint::Immediate),
];

impl<'a> AsmSelector<'a> for Arm<'a> {
    const CONSTRAINTS: &'static [(&'static str, Constraint)] = CONSTRAINTS;
    const SCRATCH: Option<(Reg, &'static str)> = Some((registers::SCRATCH, "mov"));

    fn named_register(&self, name: &str) -> Option<Option<Reg>> {
        let (letter, number) = name.split_at_checked(1)?;
        let reg = match (letter, number.parse::<usize>()) {
            _ if matches!(name, "sp" | "ffr" | "za") => return Some(None),
            _ if name == "fp" => x(29),
            _ if name == "lr" => x(30),
            ("x" | "w" | "r", Ok(number @ ..31)) => x(number),
            ("v" | "q" | "d" | "s" | "z", Ok(number @ ..32)) => v(number),
            ("p", Ok(number @ ..16)) => p(number),
            _ => return None,
        };
        Some(Some(reg))
    }

    /// A bare base register suits every instruction.
    fn asm_address(&mut self, value: Value) -> Address {
        Address::based(self.reg(value), 0)
    }

    fn move_to_bank(&mut self, reg: Reg, ty: Type, bank: Bank) -> Reg {
        let [narrow, wide] =
            if bank == Bank::INTEGER { [Type::I32, Type::I64] } else { [Type::F32, Type::F64] };
        if self.out.bank(reg) == bank {
            reg
        } else {
            self.compute(ComputeOp::Fmov, if ty.bytes() > 4 { wide } else { narrow }, reg)
        }
    }

    fn store_temporary(&mut self, address: Address, value: Value) -> Address {
        let (width, value) = (self.ir.ty(value).bytes() as u8, self.stored(value));
        self.emit(Store { op: StoreOp::Str, width, address, value });
        Address::based(self.make(MakeOp::AddressOf, address), 0)
    }
}
