//! Which operations instruction selection takes, and what each costs in quarter cycles.
//!
//! The costs are for a core that starts two instructions a cycle.

use passel_sdk::codegen::support::Support::{self, Expanded, Selected};
use passel_sdk::ir::{AtomicOp, Immediate, Opcode as O, Ordering, Template, Type};

use crate::features::*;

/// Whether the details that a cost does not depend on allow selection.
pub fn has_form(machine: Machine, template: Template, ty: Type) -> bool {
    let access = template.access;
    match template.opcode {
        O::LOAD | O::SPECULATIVE_LOAD | O::STORE if !ty.is_vector() => {
            machine.has(UNALIGNED)
                || access.align() >= ty.bytes()
                || access.ordering != Ordering::NotAtomic
        }
        O::ATOMIC_RMW => AtomicOp::decode(template.immediate) != AtomicOp::Nand,
        O::REDUCE => !matches!(O::decode(template.immediate), O::MUL | O::FMUL),
        _ => true,
    }
}

pub fn support(machine: Machine, opcode: O, ty: Type, second: Type) -> Support {
    let is_soft = |ty: Type| ty.is_float() && !machine.is_hard_float(ty.lane());
    match () {
        () if is_soft(ty) || is_soft(second) => Support::None,
        () if ty.is_scalable() || second.is_scalable() => {
            scalable(machine, opcode, ty, second).when(machine.has(VECTOR))
        }
        () if ty.is_vector() || second.is_vector() => Support::None,
        () if ty.is_int() && ty.bits() > machine.bits() && !second.is_float() => {
            integer(machine, opcode, machine.word_type()).expanded(3, 0)
        }
        () if ty.is_float() || second.is_float() => float(machine, opcode, ty, second),
        () => integer(machine, opcode, ty),
    }
}

fn float(machine: Machine, opcode: O, ty: Type, second: Type) -> Support {
    let fits = |ty: Type| (32..=machine.bits()).contains(&ty.bits());
    match opcode {
        O::LOAD | O::SPECULATIVE_LOAD | O::STORE | O::FNEG | O::FABS | O::COPYSIGN => Selected(2),
        O::BITCAST => Selected(2).when(fits(ty)),
        O::SELECT => Selected(6),
        O::FADD | O::FSUB | O::FMUL | O::FMA | O::FCMP | O::FMIN | O::FMAX => Selected(4),
        O::FPEXT | O::FPTRUNC => Selected(4),
        O::FDIV | O::SQRT => Selected(8 * ty.bytes()),
        O::SITOFP | O::UITOFP => Selected(4).or(fits(second), Expanded(8).when(second.bits() < 32)),
        O::FPTOSI | O::FPTOUI => Selected(4).or(fits(ty), Expanded(4).when(ty.bits() < 32)),
        _ => Support::None,
    }
}

fn integer(machine: Machine, opcode: O, ty: Type) -> Support {
    let is_full = ty.bits() >= 32;
    let with =
        |features, cost, otherwise| Selected(cost).or(is_full && machine.has(features), otherwise);
    match opcode {
        O::LOAD | O::SPECULATIVE_LOAD | O::STORE | O::BITCAST => Selected(2),
        O::AND | O::OR | O::XOR | O::ZEXT | O::SEXT | O::PTRADD => Selected(2),
        O::TRUNC | O::PTRTOINT | O::INTTOPTR => Selected(0),
        // Without Zicond it is a branch.
        O::SELECT => Selected(if machine.has(ZICOND) { 4 } else { 6 }),
        _ if ty == Type::I1 && (opcode.is_lanewise() || opcode.is_overflow_check()) => Expanded(6),
        O::ADD | O::SUB | O::ICMP | O::SHL | O::LSHR | O::ASHR => Selected(2),
        O::MUL => Selected(4).when(machine.has(MULTIPLY)),
        O::SMULH | O::UMULH => Selected(4).or(is_full, Expanded(8)).when(machine.has(MULTIPLY)),
        O::SDIV | O::UDIV | O::SREM | O::UREM => {
            Selected(2 * ty.bits()).or(is_full, Expanded(68)).when(machine.has(DIVIDE))
        }
        O::ROTL | O::ROTR => with(ROTATES, 2, Expanded(6)),
        O::SMIN | O::SMAX | O::UMIN | O::UMAX => Selected(2).or(machine.has(ZBB), Expanded(6)),
        O::ABS => with(ZBB, 4, Expanded(6)),
        O::CLZ | O::CTZ | O::POPCOUNT => {
            with(ZBB, 2, Expanded(if machine.has(ZBB) { 6 } else { 40 }))
        }
        O::BSWAP => {
            Selected(2).or(machine.has(ROTATES) && ty != Type::I8, Expanded(4 * ty.bytes()))
        }
        O::BITREVERSE => Selected(4).or(machine.has(ZBKB), Expanded(50)),
        O::CLMUL | O::CLMULR => Selected(4).when(machine.has(ZBC) && ty.bits() == machine.bits()),
        _ if opcode.is_overflow_check() => Expanded(8),
        O::SADD_SAT | O::UADD_SAT | O::SSUB_SAT | O::USUB_SAT | O::UAVG => Expanded(10),
        O::INDEX_UPDATE => Expanded(4),
        O::ATOMIC_RMW => Selected(64).when(machine.has(ATOMIC) && is_full),
        O::CMPXCHG => Selected(64).when(machine.has(ATOMIC)),
        O::VSCALE => Selected(2).when(machine.has(VECTOR)),
        _ => Support::of_control(opcode),
    }
}

/// RVV, with at most one register for each value.
fn scalable(machine: Machine, opcode: O, ty: Type, second: Type) -> Support {
    let (bits, lanes) = (ty.lane_bits(), ty.lanes());
    // An integer lane must fit the register through which it is splatted or extracted.
    let fits = |ty: Type| ty.bits() <= 128 && (ty.is_float() || ty.lane_bits() <= machine.bits());
    if !matches!(lanes, 2 | 4 | 8 | 16) || !fits(ty) || !fits(second) {
        return Support::None;
    }
    let steps = bits.ilog2().abs_diff(second.lane_bits().ilog2());
    match opcode {
        O::AND | O::OR | O::XOR | O::MASK_ANY | O::MASK_BEFORE | O::MASK_COUNT => Selected(2),
        O::MASK_ALL | O::MASK_FIRST | O::MASK_PREFIX => Selected(4),
        O::INDEX_UPDATE => Expanded(4),
        O::SEXT | O::ZEXT if second.is_mask() => Selected(2),
        _ if ty.is_mask() => Expanded(6).when(!matches!(
            opcode,
            O::MASK_BITS | O::MASK_FROM_BITS | O::CONCAT | O::EXTRACT_PART
        )),
        O::BITCAST | O::PTRTOINT | O::INTTOPTR => Selected(0),
        O::TRUNC => Selected(2 * steps),
        O::SITOFP | O::UITOFP | O::FPTOSI | O::FPTOUI => Selected(2 + 2 * steps),
        O::LOAD | O::SPECULATIVE_LOAD | O::STORE | O::MASKED_LOAD | O::MASKED_STORE => Selected(2),
        O::FIRST_FAULTING_LOAD | O::COMPRESS | O::REVERSE => Selected(4),
        O::COMPRESS_STORE | O::EXPAND | O::EXPAND_LOAD => Selected(8),
        // The offsets need lanes as wide as an address.
        O::GATHER | O::SCATTER => Selected(4 * lanes).when(lanes * machine.bits() <= 128),
        O::SDIV | O::UDIV | O::SREM | O::UREM | O::FDIV | O::SQRT => Selected(bits),
        O::ROTL | O::ROTR | O::UAVG => Expanded(6),
        O::POPCOUNT | O::BSWAP => Expanded(30),
        O::CLZ | O::CTZ | O::BITREVERSE => Expanded(50),
        O::FLOOR | O::CEIL | O::FTRUNC | O::RINT => Selected(16),
        O::CLMUL | O::CLMULR => Support::None,
        O::SPLAT | O::IOTA => Selected(2),
        O::ABS | O::EXTRACT_LANE | O::INSERT_LANE | O::REDUCE => Selected(6),
        _ => Selected(2).when(opcode.is_lanewise()),
    }
}
