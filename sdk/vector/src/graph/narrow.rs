//! Undoes C's promotions: computes in the narrowest lanes that give the bits that are needed.

use super::Node;
use super::build::{Built, Grower};
use crate::Rejection;
use crate::bundle::Bundle;
use passel_sdk::analysis::{KnownBits, low_bits, sign_bits};
use passel_sdk::ir::{Immediate, IntCC, Opcode, Template, Type, Value, View};

impl Grower<'_> {
    /// Whether each value equals the extension of its low `bits`.
    pub fn fits(&self, values: &[Value], bits: u32, signed: bool) -> bool {
        values.iter().all(|&value| match signed {
            true => sign_bits(self.func, value) + bits > self.func.ty(value).bits(),
            false => KnownBits::of(self.func, value).max() <= low_bits(bits).into(),
        })
    }

    /// The narrowest integer from `least` up that holds all of the values, and whether signed.
    fn holder(&self, bundles: &[Bundle], least: u32, may_be_signed: bool) -> Option<(Type, bool)> {
        let full = Some(self.func.ty(bundles[0][0])).filter(|ty| ty.is_int())?.bits();
        let choices = [8, 16, 32]
            .into_iter()
            .filter(|bits| (least..full).contains(bits))
            .flat_map(|bits| [(bits, true), (bits, false)]);
        let mut choices = choices.filter(|&(_, signed)| may_be_signed || !signed);
        let (bits, signed) = choices
            .find(|&(bits, signed)| bundles.iter().all(|bundle| self.fits(bundle, bits, signed)))?;
        Some((Type::int(bits), signed))
    }

    pub fn resize(&mut self, node: Node, lane: Type, signed: bool) -> Node {
        match lane.bits().cmp(&self.lane(node).bits()) {
            std::cmp::Ordering::Equal => node,
            std::cmp::Ordering::Less => self.op(Opcode::TRUNC, &[node], lane),
            std::cmp::Ordering::Greater => {
                self.op(if signed { Opcode::SEXT } else { Opcode::ZEXT }, &[node], lane)
            }
        }
    }

    /// The low bits of some integers, in lanes of type `lane`.
    pub fn low(&mut self, values: &[Value], lane: Type) -> Built {
        if self.func.ty(values[0]).bits() == lane.bits() {
            return self.bundle(values);
        }
        self.remembered(values, lane, |this| match this.leaf(values, lane) {
            Some(leaf) => Ok(leaf),
            None => {
                let node = this.narrowed(values, lane)?.map_or_else(|| this.bundle(values), Ok)?;
                Ok(this.resize(node, lane, false))
            }
        })
    }

    fn all_low(&mut self, opcode: Opcode, operands: &[Bundle], lane: Type) -> Built {
        let nodes: Vec<Node> =
            operands.iter().map(|bundle| self.low(bundle, lane)).collect::<Result<_, _>>()?;
        Ok(self.op(opcode, &nodes, lane))
    }

    /// The values in lanes at least as wide as `lane`, but narrower than their own type.
    fn narrowed(&mut self, values: &[Value], lane: Type) -> Result<Option<Node>, Rejection> {
        if let Some(node) = self.special(values, lane)? {
            return Ok(Some(node));
        }
        let Some((inst, operands)) = self.alike(values) else { return Ok(None) };
        let (func, opcode, full) =
            (self.func, self.func.opcode(inst), self.func.ty(values[0]).bits());
        let usable = |this: &Self, opcode, least: u32| {
            let mut widths =
                [8, 16, 32].into_iter().filter(|bits| (least..full).contains(bits)).map(Type::int);
            widths.find(|&lane| this.costs.is_cheap(opcode, lane))
        };
        let amount = || {
            operands[1]
                .iter()
                .map(|&amount| func.const_bits(amount).filter(|&n| n < 64).map(|n| n as u32))
                .try_fold(0, |most, n| Some(n?.max(most)))
        };
        let node = match func.view(inst) {
            View::Zext(op) | View::Sext(op) if func.ty(op.operand).bits() < lane.bits() => {
                let narrow = self.bundle(&operands[0])?;
                self.resize(narrow, lane, opcode == Opcode::SEXT)
            }
            View::Zext(_) | View::Sext(_) | View::Trunc(_) => self.low(&operands[0], lane)?,
            View::Add(_)
            | View::Sub(_)
            | View::Mul(_)
            | View::And(_)
            | View::Or(_)
            | View::Xor(_) => {
                let Some(lane) = usable(self, opcode, lane.bits()) else { return Ok(None) };
                self.all_low(opcode, &operands, lane)?
            }
            View::Shl(_) => {
                let Some(lane) =
                    amount().and_then(|most| usable(self, opcode, lane.bits().max(most + 1)))
                else {
                    return Ok(None);
                };
                self.all_low(opcode, &operands, lane)?
            }
            View::Lshr(_) | View::Ashr(_) => {
                let Some(most) = amount() else { return Ok(None) };
                let by_demand =
                    usable(self, Opcode::LSHR, lane.bits() + most).map(|lane| (lane, false));
                let by_range =
                    self.holder(&operands[..1], lane.bits().max(most + 1), opcode == Opcode::ASHR);
                let Some((lane, signed)) =
                    by_range.into_iter().chain(by_demand).min_by_key(|(lane, _)| lane.bits())
                else {
                    return Ok(None);
                };
                self.all_low(if signed { Opcode::ASHR } else { Opcode::LSHR }, &operands, lane)?
            }
            View::Select(_) => {
                let arms = [
                    self.bundle(&operands[0])?,
                    self.low(&operands[1], lane)?,
                    self.low(&operands[2], lane)?,
                ];
                self.op(Opcode::SELECT, &arms, lane)
            }
            View::Smin(_) | View::Smax(_) | View::Umin(_) | View::Umax(_) | View::Abs(_) => {
                let Some((lane, signed)) = self.holder(&operands, lane.bits(), true) else {
                    return Ok(None);
                };
                let opcode = match opcode {
                    Opcode::SMIN if !signed => Opcode::UMIN,
                    Opcode::SMAX if !signed => Opcode::UMAX,
                    Opcode::ABS if !signed => return self.low(&operands[0], lane).map(Some),
                    _ => opcode,
                };
                self.all_low(opcode, &operands, lane)?
            }
            _ => return Ok(None),
        };
        Ok(Some(node))
    }

    /// `x + a <u b` as a signed test, which is all that some targets have: the sign flip joins `a`.
    pub fn range_test(&mut self, values: &[Value]) -> Result<Option<Node>, Rejection> {
        let (func, &[test]) = (self.func, values) else { return Ok(None) };
        let View::Icmp(op) = func.view_of(test) else { return Ok(None) };
        let View::Add(add) = func.view_of(op.lhs) else { return Ok(None) };
        let constants = func.const_bits(add.rhs).zip(func.const_bits(op.rhs));
        let Some((added, bound)) =
            constants.filter(|_| op.cc != op.cc.signed() && func.use_count(op.lhs) == 1)
        else {
            return Ok(None);
        };
        let (lane, tested) = (func.ty(op.lhs), self.node(add.lhs)?);
        let sign = 1 << (lane.bits() - 1);
        let shifted = self.op_constant(Opcode::ADD, tested, added ^ sign, lane);
        Ok(Some(self.op_constant(compare(op.cc.signed()), shifted, bound ^ sign, Type::I1)))
    }

    /// A comparison of values that all fit narrower lanes.
    pub fn narrow_compare(
        &mut self,
        cc: IntCC,
        operands: &[Bundle],
    ) -> Result<Option<Node>, Rejection> {
        let Some((lane, signed)) = self.holder(operands, 8, true) else { return Ok(None) };
        let sides = [self.low(&operands[0], lane)?, self.low(&operands[1], lane)?];
        Ok(Some(self.op(compare(if signed { cc } else { cc.unsigned() }), &sides, Type::I1)))
    }
}

pub(super) fn compare(cc: IntCC) -> Template {
    Template { immediate: cc.encode(), ..Opcode::ICMP.into() }
}
