//! Conditions that depend on one byte, however they are spelt: comparisons, a `switch`, a constant
//! table. Trying all 256 bytes gives the class, which one or two table lookups then test.

use super::build::Grower;
use super::narrow::compare;
use super::{Kind, Node};
use crate::Rejection;
use passel_sdk::analysis::{Extension, Linear};
use passel_sdk::ir::{
    Attributes, IntCC, Opcode, Type, Value, ValueDef, View, fold_binary, fold_cast,
    fold_int_compare, sign_extend,
};
use rustc_hash::FxHashMap;

/// The operations that each way of testing a class takes.
const ONE_LOOKUP: usize = 3;
const TWO_LOOKUPS: usize = 7;

/// A value for each byte; `None` where it is undefined.
type Column = Vec<Option<u128>>;

impl Grower<'_> {
    pub fn byte_class(&mut self, values: &[Value]) -> Result<Option<Node>, Rejection> {
        let &[condition] = values else { return Ok(None) };
        if self.func.ty(condition) != Type::I1
            || self.costs.scalable
            || !self.costs.is_cheap(Opcode::TABLE_LOOKUP, Type::I8)
        {
            return Ok(None);
        }
        let mut inputs = Inputs::default();
        let byte = self
            .find_inputs(condition, &mut inputs)
            .and(inputs.byte)
            .filter(|_| inputs.work > ONE_LOOKUP);
        let Some(byte) = byte else { return Ok(None) };
        let mut columns = FxHashMap::from_iter([(byte, (0..256).map(Some).collect())]);
        // An index outside its table is undefined, so the byte may be in the class or not.
        let class: Vec<bool> =
            self.evaluate(condition, &mut columns).iter().map(|&truth| truth == Some(1)).collect();
        for truth in [true, false] {
            let members: Vec<u8> =
                (0..=255).filter(|&byte: &u8| class[usize::from(byte)] == truth).collect();
            if let Some(table) = by_low_nibble(&members) {
                let byte = self.node(byte)?;
                let expected = self.nibble_lookup(table, byte, 0);
                return Ok(Some(self.op(
                    compare(if truth { IntCC::Eq } else { IntCC::Ne }),
                    &[expected, byte],
                    Type::I1,
                )));
            }
        }
        for truth in [true, false].into_iter().filter(|_| inputs.work > TWO_LOOKUPS) {
            if let Some([low, high]) = by_both_nibbles(|byte| class[byte] == truth) {
                let byte = self.node(byte)?;
                let halves = [self.nibble_lookup(low, byte, 0), self.nibble_lookup(high, byte, 4)];
                let both = self.op(Opcode::AND, &halves, Type::I8);
                return Ok(Some(self.op_constant(
                    compare(if truth { IntCC::Ne } else { IntCC::Eq }),
                    both,
                    0,
                    Type::I1,
                )));
            }
        }
        Ok(None)
    }

    fn nibble_lookup(&mut self, table: [u8; 16], byte: Node, shift: u128) -> Node {
        let index = if shift == 0 {
            self.op_constant(Opcode::AND, byte, 15, Type::I8)
        } else {
            self.op_constant(Opcode::LSHR, byte, shift, Type::I8)
        };
        self.add(Kind::Lookup { table, index }, Type::I8, 1)
    }

    /// The index and the reader of a load from constant data.
    fn table(&self, value: Value) -> Option<(Value, impl Fn(u128) -> Option<u128>)> {
        let (func, declarations) = (self.func, self.cx.declarations());
        let (View::Load(passel_sdk::ir::operands::Load { address, .. })
        | View::MaskedLoad(passel_sdk::ir::operands::MaskedLoad { address, .. })) =
            func.view_of(value)
        else {
            return None;
        };
        let sum = Linear::of(func, address);
        let &[a, b] = &sum.terms[..] else { return None };
        let (base, index) = if func.is_constant(a.value) { (a, b) } else { (b, a) };
        let (size, width) = (u64::from(func.ty(value).bytes()), func.ty(index.value).bits());
        let (extent, initializer, bytes) = match func.def(base.value) {
            ValueDef::Data(blob, _) => (func.blob(blob).len() as u64, None, func.blob(blob)),
            ValueDef::Symbol(symbol) => {
                let data = Some(&declarations[symbol])
                    .filter(|data| data.has(Attributes::CONSTANT) && data.is_final())?;
                (
                    data.size,
                    Some(
                        Some(&data.initializer)
                            .filter(|initializer| initializer.relocations.is_empty())?,
                    ),
                    &[][..],
                )
            }
            _ => return None,
        };
        let read = move |bits: u128| {
            let number = if index.extension == Extension::Zero {
                bits as i64
            } else {
                sign_extend(bits, width) as i64
            };
            let offset =
                u64::try_from(number.checked_mul(index.factor)?.checked_add(sum.constant)?)
                    .ok()
                    .filter(|offset| offset + size <= extent)?;
            let byte = |at: u64| {
                initializer.map_or_else(|| bytes[at as usize], |initializer| initializer.byte(at))
            };
            Some((0..size).rev().fold(0, |bits, at| bits << 8 | u128::from(byte(offset + at))))
        };
        (base.factor == 1 && func.ty(value).is_int() && func.ty(index.value).is_int())
            .then_some((index.value, read))
    }

    /// Succeeds if `value` is computed from constants and at most one byte.
    fn find_inputs(&self, value: Value, inputs: &mut Inputs) -> Option<()> {
        let (func, ty) =
            (self.func, Some(self.func.ty(value)).filter(|ty| ty.is_int() && ty.bits() <= 64)?);
        if func.const_bits(value).is_some() || inputs.seen.contains(&value) {
            return Some(());
        }
        inputs.seen.push(value);
        let inst = func.def_inst(value).filter(|_| !self.body.is_invariant(func, value));
        if let Some((index, _)) = inst.and(self.table(value)) {
            inputs.work += 2 * TWO_LOOKUPS;
            self.find_inputs(index, inputs)
        } else if let Some(inst) = inst.filter(|&inst| is_evaluable(func.opcode(inst))) {
            inputs.work += (ty.bytes() as usize).max(1);
            func.operands(inst).iter().try_for_each(|&operand| self.find_inputs(operand, inputs))
        } else {
            (ty == Type::I8 && inputs.byte.replace(value).is_none()).then_some(())
        }
    }

    fn evaluate(&self, value: Value, columns: &mut FxHashMap<Value, Column>) -> Column {
        let (func, ty) = (self.func, self.func.ty(value));
        let Some(inst) = func.def_inst(value).filter(|_| !columns.contains_key(&value)) else {
            return columns
                .get(&value)
                .cloned()
                .unwrap_or_else(|| vec![func.const_bits(value); 256]);
        };
        let column: Column = if let Some((index, read)) = self.table(value) {
            // A masked load gives an unused value where its index may be out of range.
            self.evaluate(index, columns)
                .into_iter()
                .map(|index| Some(index.and_then(&read).unwrap_or(0)))
                .collect()
        } else {
            let (opcode, from) = (func.opcode(inst), func.ty(func.operands(inst)[0]));
            let operands: Vec<Column> = func
                .operands(inst)
                .iter()
                .map(|&operand| self.evaluate(operand, columns))
                .collect();
            let entry = |byte: usize| match (func.view(inst), &operands[..]) {
                (View::Select(_), [condition, a, b]) => {
                    if condition[byte]? == 1 {
                        a[byte]
                    } else {
                        b[byte]
                    }
                }
                (View::Icmp(op), [a, b]) => {
                    Some(fold_int_compare(op.cc, from, a[byte]?, b[byte]?).into())
                }
                (_, [a]) => fold_cast(opcode, from, ty, a[byte]?),
                // A shift by too much may give anything.
                (_, [a, b]) => Some(fold_binary(opcode, ty, a[byte]?, b[byte]?).unwrap_or(0)),
                _ => None,
            };
            (0..256).map(entry).collect()
        };
        columns.insert(value, column.clone());
        column
    }
}

#[derive(Default)]
struct Inputs {
    byte: Option<Value>,
    seen: Vec<Value>,
    /// Roughly how many operations on full vectors of bytes the condition takes as written.
    work: usize,
}

fn is_evaluable(opcode: Opcode) -> bool {
    opcode.is_int_binary()
        || matches!(
            opcode,
            Opcode::ICMP | Opcode::SELECT | Opcode::ZEXT | Opcode::SEXT | Opcode::TRUNC
        )
}

/// The one member with each low nibble, if no two share one.
fn by_low_nibble(members: &[u8]) -> Option<[u8; 16]> {
    // An unused entry matches nothing, since its own low nibble is wrong.
    let mut table = std::array::from_fn(|nibble| nibble as u8 ^ 1);
    let mut claim =
        |&byte: &u8| std::mem::replace(&mut table[usize::from(byte & 15)], byte) & 15 != byte & 15;
    members.iter().all(&mut claim).then_some(table)
}

/// Tables for the low and the high nibble whose entries share a bit exactly for members. Each bit
/// stands for one pattern of low nibbles, so there may be eight patterns.
fn by_both_nibbles(is_member: impl Fn(usize) -> bool) -> Option<[[u8; 16]; 2]> {
    let (mut low, mut high, mut patterns) = ([0; 16], [0; 16], Vec::new());
    for (row, entry) in high.iter_mut().enumerate() {
        let pattern: Vec<usize> = (0..16).filter(|column| is_member(16 * row + column)).collect();
        if !pattern.is_empty() {
            let place =
                patterns.iter().position(|known| *known == pattern).unwrap_or(patterns.len());
            *entry = 1u8.checked_shl(place as u32)?;
            pattern.iter().for_each(|&column| low[column] |= *entry);
            if place == patterns.len() {
                patterns.push(pattern);
            }
        }
    }
    Some([low, high])
}
