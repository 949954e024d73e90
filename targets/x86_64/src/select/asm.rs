//! The constraints and register names of x86-64 inline assembly.

use passel_sdk::codegen::inline_asm::{AsmSelector, Constraint};
use passel_sdk::ir::{Type, Value};
use passel_sdk::mir::{Address, Bank, Reg, RegClass};
use passel_x86_64_opcodes::registers::{
    GENERAL_NAMES, RAX, RBX, RCX, RDI, RDX, RSI, RSP, general, xmm,
};
use passel_x86_64_opcodes::*;

use super::X86;

pub const CONSTRAINTS: &[(&str, Constraint)] = {
    use Constraint::{Bank as Any, Fixed, Immediate};
    &[
        ("a", Fixed(RAX)),
        ("b", Fixed(RBX)),
        ("c", Fixed(RCX)),
        ("d", Fixed(RDX)),
        ("S", Fixed(RSI)),
        ("D", Fixed(RDI)),
        ("Q", Constraint::Below(Bank::INTEGER, 4)),
        ("R", Constraint::Below(Bank::INTEGER, 4)),
        ("q", Any(Bank::INTEGER)),
        (crate::flag_outputs::PREFIX, Any(Bank::INTEGER)),
        ("l", Any(Bank::INTEGER)),
        ("x", Any(Bank::VECTOR)),
        ("v", Any(Bank::VECTOR)),
        ("k", Any(Bank::PREDICATE)),
        ("Yk", Any(Bank::PREDICATE)),
        ("Yz", Fixed(xmm(0))),
        ("I", Immediate),
        ("J", Immediate),
        ("K", Immediate),
        ("L", Immediate),
        ("M", Immediate),
        ("N", Immediate),
        ("O", Immediate),
        ("e", Immediate),
        ("Z", Immediate),
    ]
};

impl<'a> AsmSelector<'a> for X86<'a> {
    const CONSTRAINTS: &'static [(&'static str, Constraint)] = CONSTRAINTS;

    fn named_register(&self, name: &str) -> Option<Option<Reg>> {
        let name = name.trim_start_matches('%');
        let mut lists =
            GENERAL_NAMES.iter().map(|names| &names[..]).chain([&["ah", "ch", "dh", "bh"][..]]);
        if let Some(number) = lists.find_map(|names| names.iter().position(|&known| known == name))
        {
            return Some(Some(general(number)).filter(|&reg| reg != RSP));
        }
        let number = |prefix: &str| name.strip_prefix(prefix)?.parse::<usize>().ok();
        if let Some(number) = ["xmm", "ymm", "zmm"].into_iter().find_map(number) {
            return Some((number < 16).then(|| xmm(number)));
        }
        if let Some(number @ ..8) = number("k") {
            return Some((number > 0).then(|| Reg::physical(Bank::PREDICATE, number)));
        }
        let is_unused = name == "st" || name.starts_with("st(") || number("mm").is_some();
        (is_unused || matches!(name, "flags" | "fpsr" | "fpcr" | "dirflag")).then_some(None)
    }

    fn asm_address(&mut self, value: Value) -> Address {
        self.address(value)
    }

    fn move_to_bank(&mut self, reg: Reg, ty: Type, bank: Bank) -> Reg {
        match (self.out.bank(reg), bank) {
            (from, to) if from == to => reg,
            (Bank::INTEGER, Bank::VECTOR) => {
                self.unary(if ty.bytes() > 4 { UnaryOp::MovqIn } else { UnaryOp::MovdIn }, 16, reg)
            }
            (Bank::VECTOR, Bank::INTEGER) => self.unary_to_general(
                if ty.bytes() > 4 { UnaryOp::MovqOut } else { UnaryOp::MovdOut },
                16,
                reg,
                None,
            ),
            (Bank::INTEGER, _) | (_, Bank::INTEGER) => {
                let result = self.out.new_reg(RegClass::new(bank, 8));
                self.put(MaskUnary { op: MaskUnaryOp::Kmov, width: 8, result, source: reg });
                result
            }
            _ => {
                let bits = self.move_to_bank(reg, ty, Bank::INTEGER);
                self.move_to_bank(bits, ty, bank)
            }
        }
    }

    fn store_temporary(&mut self, address: Address, value: Value) -> Address {
        self.store(address, value);
        address
    }
}
