//! What a vector loop gathers for each carried value, its *part*, and how that becomes a scalar again.
//!
//! | Role | Part |
//! |---|---|
//! | reduction | a vector of partial results |
//! | counter | how many lanes have been active |
//! | selection | for each lane, the last iteration that it chose, counted from 1 |
//! | recurrence | the scalar itself |

use crate::frame::{Frame, State};
use crate::nodes::uniform;
use crate::step::Step;
use passel_sdk::analysis::{Affine, Linear};
use passel_sdk::ir::{Builder, Flags, FloatCC, IntCC, Opcode, Type, Value, View, fold_cast};
use passel_sdk_vector::Role;
use passel_sdk_vector::graph::Update;

impl Frame<'_> {
    pub fn start_parts(&self, b: &mut Builder, state: &State, lanes: u32) -> Vec<Value> {
        let all = self.graph.carried.iter().zip(&self.graph.updates).zip(&state.carried);
        let start =
            |((carried, update), &scalar): ((&passel_sdk_vector::Carried, &Update), &Value)| {
                let ty = self.costs.vector(b.ty(scalar), lanes);
                match (&carried.role, update) {
                    (_, &Update::Sum { operands, lane, .. }) => {
                        let narrow = self.graph.nodes[operands[0]].lane;
                        b.zero(lane.by((lanes * narrow.bits()).max(128) / lane.bits()))
                    }
                    (Role::Reduction(Opcode::ADD | Opcode::OR | Opcode::XOR | Opcode::FADD), _) => {
                        b.zero(ty)
                    }
                    (Role::Reduction(Opcode::MUL), _) => b.int(ty, 1),
                    (Role::Reduction(Opcode::FMUL), _) => b.constant(
                        ty,
                        fold_cast(Opcode::UITOFP, Type::I8, ty, 1).expect("1 is a float"),
                    ),
                    // Folding the start in again changes nothing.
                    (Role::Reduction(_), _) => uniform(b, ty, &[scalar]),
                    (Role::Counter(_), _) => b.offset(0),
                    (Role::Selection { .. }, _) => b.zero(self.costs.vector(Type::I32, lanes)),
                    (Role::Recurrence, _) => scalar,
                }
            };
        all.map(start).collect()
    }

    pub fn counter_value(
        &self,
        b: &mut Builder,
        index: usize,
        start: Value,
        count: Value,
    ) -> Value {
        let Role::Counter(counter) = self.graph.carried[index].role else {
            unreachable!("it is a counter")
        };
        let ty = b.ty(start).as_int();
        let count = b.resize(ty, count, false);
        let moved = b.scale(count, counter.step);
        b.advance(start, moved)
    }

    pub fn finish_parts(&self, b: &mut Builder, entered: &State, parts: &[Value]) -> Vec<Value> {
        (0..parts.len())
            .map(|index| self.finish_part(b, entered.carried[index], parts, index))
            .collect()
    }

    fn finish_part(&self, b: &mut Builder, start: Value, parts: &[Value], index: usize) -> Value {
        let (ty, part) = (b.ty(start), parts[index]);
        match self.graph.carried[index].role {
            Role::Reduction(opcode) => {
                let flags = Flags::FAST.when(ty.is_float());
                let total = b.flagged(flags).reduce(opcode, part);
                let total = b.resize(ty, total, false);
                b.flagged(flags).binary(opcode, start, total)
            }
            Role::Counter(_) => self.counter_value(b, index, start, part),
            Role::Recurrence => part,
            Role::Selection { ref value, key, first_wins, .. } => {
                let choices = b.ty(part);
                let zero = b.zero(choices);
                let eligible = key.map_or(part, |key| {
                    let is_best = self.has_best_key(b, key, parts);
                    b.select(is_best, part, zero)
                });
                // A lane that chose nothing holds 0, which becomes the largest number.
                let iteration = if first_wins {
                    let iterations = b.binary_imm(Opcode::ADD, eligible, -1);
                    b.reduce(Opcode::UMIN, iterations)
                } else {
                    let latest = b.reduce(Opcode::UMAX, eligible);
                    b.binary_imm(Opcode::ADD, latest, -1)
                };
                let (none, chosen) =
                    (b.icmp_imm(IntCC::Eq, iteration, -1), value.emit_at(b, ty, iteration));
                b.select(none, start, chosen)
            }
        }
    }

    /// The lanes whose key is the best.
    fn has_best_key(&self, b: &mut Builder, key: Value, parts: &[Value]) -> Value {
        let index = self
            .graph
            .carried
            .iter()
            .position(|carried| carried.param == key)
            .expect("the key is carried");
        let Role::Reduction(opcode) = self.graph.carried[index].role else {
            unreachable!("a key is a minimum or a maximum")
        };
        let keys = parts[index];
        let key_type = b.ty(keys);
        let best = b.flagged(Flags::FAST.when(key_type.is_float())).reduce(opcode, keys);
        let best = b.splat(key_type, best);
        if key_type.is_float() {
            b.fcmp(FloatCC::Oeq, keys, best)
        } else {
            b.icmp(IntCC::Eq, keys, best)
        }
    }
}

impl Step<'_> {
    /// The carried scalars after this step alone. Each lane has had one iteration, so the first
    /// lane that chose is the first iteration that did.
    pub fn finish(&mut self, b: &mut Builder, parts: &[Value]) -> Vec<Value> {
        let (frame, starts) = (self.frame, &self.entered.carried);
        let finish =
            |index: usize| match (&frame.graph.carried[index].role, &frame.graph.updates[index]) {
                (Role::Selection { value, key, first_wins: true, .. }, &Update::By(node)) => {
                    let mut chose = self.active(b, Some(node), false).expect("it has a mask");
                    if let Some(key) = *key {
                        let is_best = frame.has_best_key(b, key, parts);
                        chose = b.and(chose, is_best);
                    }
                    let (offset, ty) = (b.offset_type(), b.ty(starts[index]));
                    let lane = b.mask_first(offset, chose);
                    let (none, iteration) =
                        (b.icmp_imm(IntCC::Eq, lane, self.lanes.into()), b.add(self.index, lane));
                    let chosen = value.emit_at(b, ty, iteration);
                    b.select(none, starts[index], chosen)
                }
                _ => frame.finish_part(b, starts[index], parts, index),
            };
        (0..parts.len()).map(finish).collect()
    }

    /// A part after this step.
    pub fn next_part(&mut self, b: &mut Builder, index: usize) -> Value {
        let (graph, part) = (self.frame.graph, self.parts[index]);
        let ty = b.ty(part);
        let node = match graph.updates[index] {
            Update::By(node) => node,
            Update::Sum { opcode, operands, .. } => {
                let operands = operands.map(|operand| self.summand(b, operand, ty));
                let sums = b.value(opcode, &operands, ty);
                return b.add(part, sums);
            }
        };
        match graph.carried[index].role {
            Role::Reduction(_) => {
                let next = self.value(b, node);
                self.limit.map_or(next, |active| b.select(active, next, part))
            }
            Role::Counter(_) => {
                let (mask, one) =
                    (self.active(b, Some(node), false).expect("it has a mask"), b.offset(1));
                b.index_update(part, mask, one)
            }
            Role::Selection { .. } => {
                let mask = self.active(b, Some(node), false).expect("it has a mask");
                let iterations = self.ramp(b, ty, &Affine { start: Linear::constant(1), step: 1 });
                b.select(mask, iterations, part)
            }
            Role::Recurrence => {
                let (values, whole) = (self.value(b, node), b.offset(self.lanes.into()));
                let count = self.count.unwrap_or(whole);
                let (last, is_empty) =
                    (b.binary_imm(Opcode::ADD, count, -1), b.icmp_imm(IntCC::Eq, count, 0));
                let last = b.binary_imm(Opcode::AND, last, (self.lanes - 1).into());
                let value = b.extract_lane(values, last);
                let value = b.reinterpret(ty, value);
                b.select(is_empty, part, value)
            }
        }
    }

    /// An operand of a widening sum: zero in the lanes that are not committed, and as wide as `sums`.
    fn summand(
        &mut self,
        b: &mut Builder,
        node: passel_sdk_vector::graph::Node,
        sums: Type,
    ) -> Value {
        let value = self.value(b, node);
        let ty = b.ty(value);
        let zero = b.zero(ty);
        let is_zeroed =
            matches!(b.view_of(value), View::MaskedLoad(load) if Some(load.mask) == self.limit);
        let value =
            self.limit.filter(|_| !is_zeroed).map_or(value, |active| b.select(active, value, zero));
        let lanes = (sums.bits() / ty.lane_bits()) as i32;
        if lanes == self.lanes as i32 {
            value
        } else {
            b.shuffle(
                value,
                zero,
                &Vec::from_iter((0..lanes).map(|lane| lane.min(self.lanes as i32))),
            )
        }
    }
}
