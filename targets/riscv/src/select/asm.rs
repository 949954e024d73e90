//! The constraints and register names of RISC-V inline assembly.

use passel_riscv_opcodes::registers::{FLOATS, FP, VECTORS, encoded};
use passel_riscv_opcodes::*;
use passel_sdk::codegen::inline_asm::{AsmSelector, Constraint};
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::{Type, Value};
use passel_sdk::mir::{Address, Bank, Reg};

use super::Riscv;

pub const CONSTRAINTS: &[(&str, Constraint)] = &[
    ("f", Constraint::Bank(FLOATS)),
    ("A", Constraint::Memory),
    ("I", Constraint::Immediate),
    ("K", Constraint::Immediate),
    ("S", Constraint::Immediate),
    // As in `rJ`, zero is only an alternative, and a register always serves.
    ("J", Constraint::Bank(Bank::INTEGER)),
];

impl<'a> AsmSelector<'a> for Riscv<'a> {
    const CONSTRAINTS: &'static [(&'static str, Constraint)] = CONSTRAINTS;
    const SCRATCH: Option<(Reg, &'static str)> = Some((registers::SCRATCH, "mv"));

    fn named_register(&self, name: &str) -> Option<Option<Reg>> {
        let (letter, number) = name.split_at_checked(1)?;
        let reg = match (letter, number.parse()) {
            _ if matches!(name, "vl" | "vtype" | "vxrm" | "vxsat" | "frm") => return Some(None),
            _ if name == "fp" => FP,
            ("x", Ok(number @ ..32)) => encoded(Bank::INTEGER, number),
            ("f", Ok(number @ ..32)) => encoded(FLOATS, number),
            ("v", Ok(number @ ..32)) => encoded(VECTORS, number),
            _ => INSTRUCTION_SET.register_named(name)?,
        };
        let is_reserved = ["sp", "gp", "tp", "zero"].contains(&INSTRUCTION_SET.register_name(reg));
        Some(Some(reg).filter(|_| !is_reserved))
    }

    /// A bare base register suits every instruction.
    fn asm_address(&mut self, value: Value) -> Address {
        Address::based(self.reg(value), 0)
    }

    fn move_to_bank(&mut self, reg: Reg, ty: Type, bank: Bank) -> Reg {
        let (width, float) = if ty.bytes() > 4 { (8, Type::F64) } else { (4, Type::F32) };
        match bank {
            _ if self.out.bank(reg) == bank => reg,
            FLOATS => self.compute(ComputeOp::FloatOfBits, width, float, reg),
            _ => self.compute(ComputeOp::FloatBits, width, Type::I32, reg),
        }
    }

    fn store_temporary(&mut self, address: Address, value: Value) -> Address {
        let (ty, value) = (self.ir.ty(value), self.stored(value));
        self.store(ty, address, value);
        Address::based(self.make(MakeOp::AddressOf, address), 0)
    }
}
