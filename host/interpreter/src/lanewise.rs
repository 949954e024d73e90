//! The opcodes that work on each lane alone. The SDK's folding gives their bits; this adds
//! poison, and which bits are certain.

use passel_sdk::ir::{
    Flags, FloatCC, Immediate, IntCC, Opcode, Template, Type, fold_binary, fold_cast,
    fold_float_compare, fold_int_compare, fold_unary, sign_extend, truncate,
};

use crate::machine::{Machine, Stop};
use crate::value::{Lane, ones};
use crate::world::convert;

impl Machine<'_, '_> {
    /// One lane of the result. `from` is the type of the first operand, and `to` the result's.
    pub fn lane(
        &mut self,
        op: Template,
        from: Type,
        to: Type,
        inputs: &[Lane],
    ) -> Result<Lane, Stop> {
        let (opcode, width) = (op.opcode, to.lane_bits());
        let (from, to) = (from.lane(), to.lane());
        if opcode == Opcode::SELECT {
            return Ok(select(inputs[0], inputs[1], inputs[2]));
        }
        if from.is_float()
            && !matches!(opcode, Opcode::BITCAST | Opcode::FNEG | Opcode::FABS | Opcode::COPYSIGN)
        {
            return self.float(op, from, to, inputs);
        }
        let a = inputs[0];
        Ok(match *inputs {
            [_, b] if opcode == Opcode::ICMP => {
                let holds = fold_int_compare(IntCC::decode(op.immediate), from, a.bits, b.bits);
                Lane { local: false, ..Lane::truth(holds, to).doubting(inputs, width) }
            }
            [_, b] => self.binary(op, to, a, b)?,
            _ if opcode.is_cast() => {
                let bits =
                    fold_cast(opcode, from, to, a.bits).ok_or_else(|| Stop::opcode(opcode))?;
                let lane = Lane::new(bits).doubting(inputs, width);
                match opcode {
                    Opcode::SITOFP | Opcode::UITOFP => lane,
                    _ => Lane {
                        open: fold_cast(opcode, from, to, a.open).unwrap_or(lane.open),
                        ..lane
                    },
                }
            }
            _ if op.flags.contains(Flags::NONZERO) && a.bits == 0 => {
                self.random.arbitrary(width).doubting(inputs, width)
            }
            _ => {
                let bits = fold_unary(opcode, to, a.bits).ok_or_else(|| Stop::opcode(opcode))?;
                let lane = Lane::new(bits).doubting(inputs, width);
                if to.is_float() { Lane { bits, ..a } } else { lane }
            }
        })
    }

    fn binary(&mut self, op: Template, ty: Type, a: Lane, b: Lane) -> Result<Lane, Stop> {
        use Opcode as O;
        let (opcode, width) = (op.opcode, ty.lane_bits());
        let divides = matches!(opcode, O::SDIV | O::UDIV | O::SREM | O::UREM);
        if divides {
            self.decide(b, "divides by")?;
        }
        let shifts = matches!(opcode, O::SHL | O::LSHR | O::ASHR);
        let bits = match fold_binary(opcode, ty, a.bits, b.bits) {
            Some(bits) => bits,
            None if divides => {
                return Err(Stop::Undefined("divides by zero, or overflows a division".to_owned()));
            }
            None if shifts => return Ok(self.random.arbitrary(width).doubting(&[a, b], width)),
            None => return Err(Stop::opcode(opcode)),
        };
        let mut lane = Lane::new(bits).doubting(&[a, b], width);
        let either = a.open | b.open;
        match opcode {
            O::AND => lane.open = either & (a.bits | a.open) & (b.bits | b.open),
            O::OR => lane.open = either & (!a.bits | a.open) & (!b.bits | b.open),
            O::XOR | O::COPYSIGN => lane.open = either,
            // A carry only moves upward.
            O::ADD | O::SUB | O::MUL if either != 0 => {
                lane.open &= u128::MAX << either.trailing_zeros()
            }
            _ if shifts && b.open == 0 => {
                lane.open = fold_binary(opcode, ty, a.open, b.bits).unwrap_or(lane.open)
            }
            _ => {}
        }
        if op.flags.intersects(Flags::POISONING) {
            // With open bits it might have overflowed, which only counts against the old version.
            lane.poison |= self.breaks_promise(op, ty, a.bits, b.bits, bits)
                || (either != 0 && !self.world.frozen);
        }
        Ok(lane)
    }

    fn breaks_promise(&self, op: Template, ty: Type, a: u128, b: u128, result: u128) -> bool {
        let undo = |opcode| fold_binary(opcode, ty, result, b) != Some(a);
        let has = |flag| op.flags.contains(flag);
        match op.opcode {
            Opcode::PTRADD => {
                has(Flags::INBOUNDS) && b != 0 && self.leaves_object(a as u64, result as u64)
            }
            Opcode::SHL => {
                has(Flags::NSW) && undo(Opcode::ASHR) || has(Flags::NUW) && undo(Opcode::LSHR)
            }
            Opcode::LSHR | Opcode::ASHR => has(Flags::EXACT) && undo(Opcode::SHL),
            Opcode::SDIV | Opcode::UDIV => has(Flags::EXACT) && undo(Opcode::MUL),
            opcode => {
                has(Flags::NSW) && overflows(opcode, true, ty.bits(), a, b)
                    || has(Flags::NUW) && overflows(opcode, false, ty.bits(), a, b)
            }
        }
    }

    /// An operation whose operands are floats.
    fn float(&mut self, op: Template, from: Type, to: Type, inputs: &[Lane]) -> Result<Lane, Stop> {
        let (opcode, width) = (op.opcode, to.lane_bits());
        // Which NaN an operand is makes no difference here.
        let settled = |lane: &Lane| {
            let is_some_nan = lane.open == nan(from).open && is_nan(from, lane.bits);
            Lane { open: if is_some_nan { 0 } else { lane.open }, ..*lane }
        };
        let inputs: Vec<Lane> = inputs.iter().map(settled).collect();
        let operand = |position: usize| inputs[position].bits;
        let bits = match opcode {
            Opcode::FCMP => {
                let holds =
                    fold_float_compare(FloatCC::decode(op.immediate), from, operand(0), operand(1));
                Some(Lane::truth(holds, to).bits)
            }
            Opcode::FMA => Some(
                fused(from, operand(0), operand(1), operand(2))
                    .ok_or_else(|| Stop::opcode(opcode))?,
            ),
            Opcode::SQRT if !matches!(from, Type::F32 | Type::F64) => {
                return Err(Stop::opcode(opcode));
            }
            Opcode::SQRT if operand(0) == 1 << (width - 1) => Some(operand(0)),
            _ if opcode.is_cast() => fold_cast(opcode, from, to, operand(0)),
            _ if opcode.is_float_binary() => fold_binary(opcode, from, operand(0), operand(1)),
            _ => fold_unary(opcode, from, operand(0)),
        };
        let mut lane = match bits {
            None if to.is_int() => self.random.arbitrary(width),
            Some(bits) if !to.is_float() || !is_nan(to, bits) => Lane::new(bits),
            _ => nan(to),
        };
        let magnitude = |position| truncate(operand(position), width - 1);
        let contracts = op.flags.contains(Flags::CONTRACT);
        match opcode {
            Opcode::FMIN | Opcode::FMAX if magnitude(0) | magnitude(1) == 0 => {
                lane.open = operand(0) ^ operand(1)
            }
            Opcode::FMUL if contracts => {
                let rest = fused(from, operand(0), operand(1), lane.bits ^ 1 << (width - 1));
                lane.fusable = rest != Some(0);
            }
            Opcode::FADD | Opcode::FSUB
                if contracts && inputs.iter().any(|input| input.fusable) =>
            {
                lane.open = ones(width);
            }
            _ => {}
        }
        if op.flags.contains(Flags::FAST) {
            lane.open = ones(width);
        }
        Ok(lane.doubting(&inputs, width))
    }
}

pub fn select(condition: Lane, if_true: Lane, if_false: Lane) -> Lane {
    let mut lane = if condition.is_true() { if_true } else { if_false };
    lane.poison |= condition.poison;
    if condition.open != 0 {
        lane.open = if_true.open | if_false.open | (if_true.bits ^ if_false.bits);
        if if_true.poison || if_false.poison {
            lane.open = u128::MAX;
        }
    }
    lane
}

/// Whether `add`, `sub` or `mul` leaves the range of its type.
pub fn overflows(opcode: Opcode, signed: bool, width: u32, a: u128, b: u128) -> bool {
    macro_rules! exact {
        ($a:expr, $b:expr) => {
            match opcode {
                Opcode::ADD => $a.checked_add($b),
                Opcode::SUB => $a.checked_sub($b),
                Opcode::MUL => $a.checked_mul($b),
                _ => return false,
            }
        };
    }
    if signed {
        exact!(sign_extend(a, width), sign_extend(b, width))
            .is_none_or(|exact| sign_extend(exact as u128, width) != exact)
    } else {
        exact!(a, b).is_none_or(|exact| truncate(exact, width) != exact)
    }
}

fn is_nan(ty: Type, bits: u128) -> bool {
    fold_float_compare(FloatCC::Uno, ty, bits, bits)
}

/// A NaN, of which only the exponent is certain.
fn nan(ty: Type) -> Lane {
    Lane { open: ones(ty.bits()) & !convert(f64::INFINITY, ty), ..Lane::new(convert(f64::NAN, ty)) }
}

fn fused(ty: Type, a: u128, b: u128, c: u128) -> Option<u128> {
    let single = |bits| f32::from_bits(bits as u32);
    let double = |bits| f64::from_bits(bits as u64);
    match ty {
        Type::F32 => Some(single(a).mul_add(single(b), single(c)).to_bits().into()),
        Type::F64 => Some(double(a).mul_add(double(b), double(c)).to_bits().into()),
        _ => None,
    }
}
