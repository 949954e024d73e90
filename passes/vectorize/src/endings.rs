//! The ways from the vector loops back to scalar code.

use crate::frame::{EVEN, Frame, State};
use passel_sdk::ir::{Builder, Copier, Edge, IntCC, Opcode, Template, Value};
use passel_sdk_vector::Ending;

impl Frame<'_> {
    pub fn emit_endings(&self, b: &mut Builder) {
        self.emit_step_over(b);

        let state = self.enter(b, self.resume).arguments();
        match self.count {
            Some(count) => {
                let is_over = b.icmp(IntCC::Uge, state[0], count);
                self.branch(b, is_over, EVEN, (self.end, &state), (self.careful, &state));
            }
            None => _ = b.jump(self.careful, &state),
        }

        let state = self.enter(b, self.early_exit);
        match self.body.exits.iter().rposition(|exit| exit.count.is_none()) {
            Some(last) => self.last_iteration(b, &state, last),
            None => _ = b.unreachable(),
        }

        let state = self.enter(b, self.end);
        match self.shape.ending {
            Ending::Never => _ = b.unreachable(),
            Ending::Leave(exit) => self.leave(b, &state, self.body.exits[exit].edge),
            Ending::LastIteration(exit) => self.last_iteration(b, &state, exit),
            Ending::Epilogue => _ = b.jump(self.handover, &state.arguments()),
        }

        let (state, handover) = (self.enter(b, self.handover), self.body.candidate.handover);
        let copier = self.at_iteration(b, &state);
        jump_along(b, handover, |_, value| copier.value(value));
    }

    /// Binds each header parameter to the value that it has in `state`.
    fn at_iteration(&self, b: &mut Builder, state: &State) -> Copier<'static> {
        let mut copier = Copier::default();
        self.graph
            .carried
            .iter()
            .zip(&state.carried)
            .for_each(|(carried, &value)| copier.bind(carried.param, value));
        for variable in &self.body.inductions.variables {
            let affine = self
                .body
                .inductions
                .affine(b, variable.param)
                .expect("it is an induction variable");
            let ty = b.ty(variable.param);
            copier.bind(variable.param, affine.emit_at(b, ty, state.index));
        }
        copier
    }

    /// Runs the prologue and comes back; without one, hands over for good.
    fn emit_step_over(&self, b: &mut Builder) {
        let (state, candidate) = (self.enter(b, self.step_over), &self.body.candidate);
        let steps = b.params(self.step_over)[state.carried.len() + 1];
        let passed = b.arguments(candidate.handover).to_vec();
        let places = self
            .graph
            .carried
            .iter()
            .map(|carried| passed.iter().position(|&value| value == carried.param));
        let Some((prologue, places)) =
            candidate.prologue.zip(places.collect::<Option<Vec<usize>>>())
        else {
            b.jump(self.handover, &state.arguments());
            return;
        };
        let (copier, index) = (self.at_iteration(b, &state), b.add(state.index, steps));
        let arguments: Vec<Value> =
            passed.iter().map(|&value| copier.value(value)).chain([steps]).collect();
        let entry = b.target(prologue.entry);
        b.jump(entry, &arguments);
        let carried = places.into_iter().map(|place| b.arguments(prologue.done)[place]).collect();
        b.redirect(prologue.done, self.resume, &State { index, carried }.arguments());
    }

    /// Takes the exit at the latch, with the values of the iteration before `state`.
    fn leave(&self, b: &mut Builder, state: &State, exit: Edge) {
        let count = self.count.expect("the exit is counted");
        let last = b.binary_imm(Opcode::ADD, count, -1);
        jump_along(b, exit, |b, value| {
            if let Some(index) = self.graph.carried.iter().position(|carried| carried.next == value)
            {
                return state.carried[index];
            }
            let (ty, affine) = (
                b.ty(value),
                self.body.inductions.affine(b, value).filter(|_| !self.body.is_invariant(b, value)),
            );
            affine.map_or(value, |affine| affine.emit_at(b, ty, last))
        });
    }

    /// Runs one iteration as straight code, knowing that it leaves by `exit` if not before.
    fn last_iteration(&self, b: &mut Builder, state: &State, exit: usize) {
        let (body, mut copier) = (self.body, self.at_iteration(b, state));
        for (position, &inst) in body.insts[..body.exits[exit].position].iter().enumerate() {
            match body.exits.iter().find(|exit| exit.position == position) {
                // The count is not used up, or this is the only counted exit.
                Some(earlier) if earlier.count.is_some() => {}
                Some(earlier) => {
                    let condition = copier.value(earlier.condition);
                    let leaves = if earlier.leaves_if { condition } else { b.not(condition) };
                    let arguments: Vec<Value> = b
                        .arguments(earlier.edge)
                        .iter()
                        .map(|&value| copier.value(value))
                        .collect();
                    let target = b.target(earlier.edge);
                    self.leave_if(b, leaves, EVEN, target, &arguments);
                }
                None => {
                    let copy = copier.copy_inst(b, inst);
                    if b.opcode(copy) == Opcode::SPECULATIVE_LOAD {
                        let template = b.template(copy);
                        b.set_template(copy, Template { opcode: Opcode::LOAD, ..template });
                    }
                }
            }
        }
        jump_along(b, body.exits[exit].edge, |_, value| copier.value(value));
    }
}

/// Jumps to where `edge` leads, with what `map` gives for each of its arguments.
fn jump_along(b: &mut Builder, edge: Edge, mut map: impl FnMut(&mut Builder, Value) -> Value) {
    let (target, arguments) = (b.target(edge), b.arguments(edge).to_vec());
    let arguments: Vec<Value> = arguments.into_iter().map(|value| map(b, value)).collect();
    b.jump(target, &arguments);
}
