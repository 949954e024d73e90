//! The constraints and register names of A32 inline assembly.

use passel_arm_opcodes::registers::{FLOATS, QUADS, d, q, r, with_overlapping};
use passel_arm_opcodes::*;
use passel_sdk::codegen::inline_asm::{AsmSelector, Constraint};
use passel_sdk::codegen::select::Selector;
use passel_sdk::ir::{Type, Value};
use passel_sdk::mir::{Address, Bank, Reg, RegClass, RegSet};

use super::{Arm, Shape};

pub const CONSTRAINTS: &[(&str, Constraint)] = &[
    ("l", Constraint::Bank(Bank::INTEGER)),
    ("t", Constraint::Bank(FLOATS)),
    ("w", Constraint::Bank(FLOATS)),
    ("w", Constraint::Bank(QUADS)),
    ("Q", Constraint::Memory),
    ("Uv", Constraint::Memory),
    ("I", Constraint::Immediate),
    ("J", Constraint::Immediate),
    ("K", Constraint::Immediate),
    ("L", Constraint::Immediate),
    ("M", Constraint::Immediate),
];

impl<'a> AsmSelector<'a> for Arm<'a> {
    const CONSTRAINTS: &'static [(&'static str, Constraint)] = CONSTRAINTS;
    const SCRATCH: Option<(Reg, &'static str)> = Some((registers::SCRATCH, "mov"));

    fn named_register(&self, name: &str) -> Option<Option<Reg>> {
        let (letter, number) = name.split_at_checked(1)?;
        Some(Some(match (letter, number.parse::<usize>()) {
            _ if matches!(name, "sp" | "r13" | "fpscr" | "vfpcc") => return Some(None),
            _ if let Some(position) =
                ["sl", "fp", "ip", "", "lr"].iter().position(|&alias| alias == name) =>
            {
                r(10 + position)
            }
            ("r", Ok(number @ ..15)) => r(number),
            ("s", Ok(number @ ..32)) => d(number / 2),
            ("d", Ok(number @ ..16)) => d(number),
            ("d", Ok(number @ ..32)) => q(number / 2),
            ("q", Ok(number @ ..16)) => q(number),
            _ => return None,
        }))
    }

    fn clobbered_with(&self, registers: RegSet) -> RegSet {
        with_overlapping(registers)
    }

    /// An odd `s` or `d` register is only ever part of what holds a value. Of the `q` registers, only
    /// those that overlap no `d` register are certain to be free.
    fn can_hold_operand(&self, name: &str) -> bool {
        match name.split_at_checked(1).map(|(letter, number)| (letter, number.parse::<usize>())) {
            Some(("s", Ok(number))) => number % 2 == 0 && number < 24,
            Some(("d", Ok(number))) => number < 12,
            Some(("q", Ok(number))) => number >= 6,
            _ => true,
        }
    }

    /// A bare base register suits every instruction.
    fn asm_address(&mut self, value: Value) -> Address {
        Address::based(self.reg(value), 0)
    }

    fn move_to_bank(&mut self, reg: Reg, ty: Type, bank: Bank) -> Reg {
        match (self.out.bank(reg), bank) {
            (from, to) if from == to => reg,
            (Bank::INTEGER, FLOATS) => self.float_unary(FloatUnaryOp::FromCore, 4, Type::F32, reg),
            (FLOATS, Bank::INTEGER) => self.float_unary(FloatUnaryOp::LowToCore, 4, Type::I32, reg),
            (Bank::INTEGER, _) => self.unary(UnaryOp::Dup, Shape::half(4), reg),
            (_, Bank::INTEGER) => self.extract_lane(Type::I32, reg, 0),
            _ => {
                let bytes = if bank == FLOATS && ty.bytes() <= 4 { 4 } else { 8 };
                let result = self.out.new_reg(RegClass::new(bank, bytes));
                self.emit(FloatUnary {
                    op: FloatUnaryOp::LowDouble,
                    width: 8,
                    result,
                    source: reg,
                });
                result
            }
        }
    }

    fn store_temporary(&mut self, address: Address, value: Value) -> Address {
        let reg = self.stored(value);
        self.store(self.ir.ty(value), address, reg);
        Address::based(self.make(MakeOp::AddressOf, address), 0)
    }
}
