//! Scalar accesses that need control flow: a branch around a masked one, and a loop of
//! compare-and-exchange for an atomic one.

use passel_sdk::ir::operands::AtomicRmw;
use passel_sdk::ir::{Access, AtomicOp, Builder, Function, Inst, Opcode, Ordering, Value, View};

use crate::legalizer::{Outcome, open_gap};

pub fn expand(func: &mut Function, inst: Inst) -> Option<Outcome> {
    match func.view(inst) {
        View::AtomicRmw(rmw) => Some(exchange_loop(func, inst, rmw).into()),
        View::MaskedLoad(load) | View::ExpandLoad(load) => {
            let ty = func.ty(load.fallback);
            Some(only_if(func, inst, load.mask, &[load.fallback], |b| {
                Some(b.load(ty, load.address, load.access))
            }))
        }
        View::MaskedStore(store) | View::CompressStore(store) => {
            Some(only_if(func, inst, store.mask, &[], |b| {
                b.store(store.address, store.value, store.access);
                None
            }))
        }
        _ => None,
    }
}

/// Runs the code that `body` builds only if `condition` holds. Its value, if it gives one, is merged
/// with `otherwise`.
fn only_if(
    func: &mut Function,
    inst: Inst,
    condition: Value,
    otherwise: &[Value],
    body: impl FnOnce(&mut Builder) -> Option<Value>,
) -> Outcome {
    let location = func.location(inst);
    let (head, join) = open_gap(func, inst);
    let merged = otherwise.iter().map(|&value| func.add_param(join, func.ty(value))).collect();
    let arm = func.add_block_before(join);
    let mut b = func.at_end(head);
    b.located(location).branch_with(condition, (arm, &[]), (join, otherwise));
    b.switch_to(arm);
    let value = body(&mut b);
    b.jump(join, value.as_slice());
    Outcome::Values(merged)
}

fn exchange_loop(func: &mut Function, inst: Inst, rmw: AtomicRmw) -> Value {
    let (ty, location) = (func.ty(rmw.value), func.location(inst));
    let (head, done) = open_gap(func, inst);
    let retry = func.add_block_before(done);
    let old = func.add_param(retry, ty);
    let mut b = func.at_end(head);
    let first = b.located(location).load(
        ty,
        rmw.address,
        Access { ordering: Ordering::Relaxed, ..rmw.access },
    );
    b.jump(retry, &[first]);
    b.switch_to(retry);
    let new = match rmw.op {
        AtomicOp::Exchange => rmw.value,
        AtomicOp::Add => {
            b.binary(if ty.is_float() { Opcode::FADD } else { Opcode::ADD }, old, rmw.value)
        }
        AtomicOp::Sub => {
            b.binary(if ty.is_float() { Opcode::FSUB } else { Opcode::SUB }, old, rmw.value)
        }
        AtomicOp::And => b.and(old, rmw.value),
        AtomicOp::Or => b.or(old, rmw.value),
        AtomicOp::Xor => b.xor(old, rmw.value),
        AtomicOp::Nand => {
            let both = b.and(old, rmw.value);
            b.not(both)
        }
    };
    let (seen, is_done) = b.cmpxchg(rmw.address, old, new, rmw.access);
    b.branch_with(is_done, (done, &[]), (retry, &[seen]));
    seen
}
