//! A candidate seen as one line of instructions, broken only by exits.

use crate::{Candidate, Rejection, Stream};
use passel_sdk::analysis::{ExitCount, Inductions};
use passel_sdk::ir::{Builder, Copier, Edge, Function, Inst, Opcode, Value, View};
use passel_sdk::table::Set;

/// A candidate whose only branches are exits.
pub struct Body<'l> {
    /// The loop, with its guard and its hand-over.
    pub candidate: Candidate<'l>,
    /// Its variables that move by a constant, and its entry and back edges.
    pub inductions: Inductions<'l>,
    /// In order, with the branches of the exits but no other terminator.
    pub insts: Vec<Inst>,
    /// In the order in which an iteration tests them. The hand-overs are not among them.
    pub exits: Vec<Exit>,
    /// The memory accesses, in order.
    pub streams: Vec<Stream>,
}

/// One way out of a [`Body`].
#[derive(Clone)]
pub struct Exit {
    /// Leads out of the loop.
    pub edge: Edge,
    /// The place of its branch in [`Body::insts`].
    pub position: usize,
    /// The `i1` that its branch tests.
    pub condition: Value,
    /// The truth of `condition` that leaves.
    pub leaves_if: bool,
    /// `None` for an *early* exit, which depends on data.
    pub count: Option<ExitCount>,
}

impl<'l> Body<'l> {
    /// Rejects a loop with branches other than exits, or with effects other than plain loads and
    /// stores.
    pub fn of(func: &Function, candidate: &Candidate<'l>) -> Result<Body<'l>, Rejection> {
        let inductions =
            Inductions::of(func, candidate.loops, candidate.this).ok_or(Rejection::Disturbed)?;
        let mut body = Body {
            candidate: candidate.clone(),
            inductions,
            insts: Vec::new(),
            exits: Vec::new(),
            streams: Vec::new(),
        };
        let entry = func.source(body.inductions.entry);
        // What the guard computes needs every invariant to be available there.
        if entry != candidate.guard_block(func)
            && (func.body(entry).next().is_some() || !func.params(entry).is_empty())
        {
            return Err(Rejection::Disturbed);
        }
        let mut in_guards = true;
        for &block in candidate.blocks() {
            in_guards &= block != candidate.first;
            let terminator = func.terminator(block);
            let inside = func.successors(block).filter(|&next| candidate.contains(next)).count();
            if inside != 1 || block != candidate.header && !func.params(block).is_empty() {
                return Err(Rejection::NotFlat);
            } else if in_guards && func.body(block).any(|inst| func.has_side_effects(inst)) {
                return Err(Rejection::Disturbed);
            }
            body.insts.extend(func.body(block));
            match func.view(terminator) {
                View::Jump(_) => {}
                View::Guard(_) if in_guards => {}
                View::Branch(branch) => {
                    let leaves_if = candidate.contains(func.target(branch.if_false));
                    let edge = if leaves_if { branch.if_true } else { branch.if_false };
                    let count = body.inductions.exit_count(func, candidate.dominators, edge);
                    let count =
                        count.filter(|count| count.ty().bits() <= func.offset_type().bits());
                    body.exits.push(Exit {
                        edge,
                        position: body.insts.len(),
                        condition: branch.condition,
                        leaves_if,
                        count,
                    });
                    body.insts.push(terminator);
                }
                _ => return Err(Rejection::NotFlat),
            }
        }
        for (position, &inst) in body.insts.iter().enumerate() {
            let stream = Stream::of(func, &body, inst, position)?;
            body.streams.extend(stream);
        }
        Ok(body)
    }

    /// The exits that depend on data.
    pub fn early_exits(&self) -> impl DoubleEndedIterator<Item = &Exit> + Clone {
        self.exits.iter().filter(|exit| exit.count.is_none())
    }

    /// The counts of the exits that have one, in order.
    pub fn counts(&self) -> impl Iterator<Item = &ExitCount> {
        self.exits.iter().filter_map(|exit| exit.count.as_ref())
    }

    /// Whether `value` is a constant, or is defined outside the loop.
    pub fn is_invariant(&self, func: &Function, value: Value) -> bool {
        self.candidate.is_invariant(func, value)
    }

    /// What the back edge passes to a header parameter.
    pub fn next(&self, func: &Function, param: Value) -> Value {
        func.across(self.inductions.back, param)
    }

    /// What the loop's entry passes to a header parameter.
    pub fn start(&self, func: &Function, param: Value) -> Value {
        func.across(self.inductions.entry, param)
    }

    pub(crate) fn stream_of(&self, inst: Inst) -> Option<&Stream> {
        self.streams.iter().find(|stream| stream.inst == inst)
    }

    /// The loop's values that `roots` are computed from, in this iteration or, if `carried`, any.
    pub fn slice(
        &self,
        func: &Function,
        roots: impl IntoIterator<Item = Value>,
        carried: bool,
    ) -> Set<Value> {
        let (mut slice, mut pending) = (Set::default(), Vec::from_iter(roots));
        while let Some(value) = pending.pop() {
            if !self.is_invariant(func, value) && slice.insert(value) {
                match func.def_inst(value) {
                    Some(inst) => pending.extend_from_slice(func.operands(inst)),
                    None => pending.extend(carried.then(|| self.next(func, value))),
                }
            }
        }
        slice
    }

    /// The values on which it depends whether an early exit is taken.
    pub fn exit_slice(&self, func: &Function) -> Set<Value> {
        self.slice(func, self.early_exits().map(|exit| exit.condition), true)
    }

    /// Computes, as an offset, how many iterations certainly get past every counted exit.
    /// That is right only if the conditions added to `tests` hold.
    pub fn emit_count(&self, b: &mut Builder, tests: &mut Vec<Value>) -> Option<Value> {
        let ty = b.offset_type();
        let mut least = None;
        for count in self.counts() {
            let (count, enters) = count.emit_if_entered(b);
            tests.extend(enters);
            let count = b.resize(ty, count, false);
            least = Some(least.map_or(count, |least| b.binary(Opcode::UMIN, least, count)));
        }
        least
    }

    /// What [`Body::emit_count`] would give, if that is a constant; otherwise any constant above it.
    pub fn constant_bound(&self) -> Option<u64> {
        self.counts().filter_map(ExitCount::as_constant).min()
    }

    /// Runs copies of `stores` on the way out, keeping the loop closed.
    pub fn repeat_on_exit(&self, func: &mut Function, edge: Edge, stores: &[Inst]) {
        let block = func.split_edge(edge);
        for &store in stores {
            Copier::default().copy_inst(&mut func.at_end(block), store);
        }
        let mut passed: Vec<(Value, Value)> = Vec::new();
        for inst in func.insts(block).collect::<Vec<_>>() {
            func.map_inputs(inst, |func, value| {
                match passed.iter().find(|(inside, _)| *inside == value) {
                    Some(&(_, param)) => param,
                    None if self.is_invariant(func, value) => value,
                    None => {
                        passed.push((
                            value,
                            func.add_merged_param(block, func.ty(value), |_, _| value),
                        ));
                        passed[passed.len() - 1].1
                    }
                }
            });
        }
    }
}
