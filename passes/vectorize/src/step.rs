//! The code of one group of iterations: its exit tests, and then its loads and stores.

use crate::frame::{Frame, SELDOM, State};
use passel_sdk::analysis::Term;
use passel_sdk::ir::operands::Scatter;
use passel_sdk::ir::{Block, Builder, IntCC, Opcode, Type, Value};
use passel_sdk::table::Table;
use passel_sdk_vector::Role;
use passel_sdk_vector::graph::{Kind, Node, Packed, Store, Test, Update, Window};

/// Where to go, without committing anything, when a step cannot or need not finish.
#[derive(Clone, Copy)]
pub struct Bail<'a> {
    /// The first iteration takes an early exit.
    pub certain: Block,
    /// Some iteration may.
    pub suspected: Block,
    pub arguments: &'a [Value],
}

pub struct Step<'a> {
    pub frame: &'a Frame<'a>,
    pub lanes: u32,
    /// The scalar state when this loop was entered.
    pub entered: &'a State,
    pub index: Value,
    /// For a later register of a scalable group: the group's index, and how far ahead of it this is.
    pub within_group: Option<(Value, Value)>,
    /// What this loop has gathered for each carried value; see `accumulate.rs`.
    pub parts: Vec<Value>,
    /// The lanes that are committed, if not all; and for fixed vectors, how many they are.
    pub limit: Option<Value>,
    pub count: Option<Value>,
    /// Whether stores that would go through a buffer go straight to memory; see `look_ahead.rs`.
    pub is_direct: Option<Value>,
    /// How many iterations are left, if that may be fewer than the lanes.
    pub remaining: Option<Value>,
    /// The lanes that take one of the exits tested so far.
    pub exits: Option<Value>,
    /// The nodes made so far.
    pub values: Table<Node, Option<Value>>,
    /// How many early exits the first lane is known to get past.
    pub passed: usize,
}

impl<'a> Step<'a> {
    pub fn new(
        frame: &'a Frame<'a>,
        lanes: u32,
        entered: &'a State,
        index: Value,
        parts: Vec<Value>,
    ) -> Step<'a> {
        Step {
            frame,
            lanes,
            entered,
            index,
            parts,
            within_group: None,
            limit: None,
            is_direct: None,
            count: None,
            remaining: None,
            exits: None,
            values: Table::filled(frame.graph.nodes.len(), None),
            passed: 0,
        }
    }

    /// The mask of the iterations that take an early exit.
    pub fn tests(&mut self, b: &mut Builder, bail: Bail) -> Option<Value> {
        let graph = self.frame.graph;
        for (number, test) in graph.tests.iter().enumerate() {
            // A stream that is first read after an exit may be empty, if the first lane takes that.
            let is_waiting = |window: &Window| {
                window.is_speculative
                    && !window.is_masked
                    && window.exits_before > self.passed
                    && window.exits_before <= number
            };
            if self.limit.is_none() && graph.windows.iter().any(is_waiting)
                || self.passed < number && graph.late_invariants.contains(&number)
            {
                self.exits
                    .inspect(|&exits| self.leave_if_first(b, exits, bail.certain, bail.arguments));
                self.passed = number;
            }
            match *test {
                Test::Lanes(mask) => {
                    let mask = self.value(b, mask);
                    self.exits = Some(self.exits.map_or(mask, |exits| b.or(exits, mask)));
                }
                Test::Counter { index, offset, cc, bound } => {
                    let (ty, start) = (b.ty(bound).as_int(), self.entered.carried[index]);
                    let now = self.frame.counter_value(b, index, start, self.parts[index]);
                    let (now, bound) = (b.reinterpret(ty, now), b.reinterpret(ty, bound));
                    let first = b.binary_imm(Opcode::ADD, now, offset);
                    // What it counts may be read only after this exit, so the first lane must pass it.
                    let follows =
                        |window: &Window| window.is_decisive && window.exits_before == number + 1;
                    let reads_invariant = graph.late_invariants.contains(&(number + 1));
                    if reads_invariant || graph.windows.iter().any(follows) {
                        if let Some(exits) =
                            self.exits.filter(|_| reads_invariant || self.limit.is_none())
                        {
                            self.leave_if_first(b, exits, bail.certain, bail.arguments);
                        }
                        let is_reached = b.icmp(cc, first, bound);
                        self.frame.leave_if(b, is_reached, SELDOM, bail.suspected, bail.arguments);
                    }
                    let may_leave = self.may_reach(b, index, first, cc, bound);
                    self.frame.leave_if(b, may_leave, SELDOM, bail.suspected, bail.arguments);
                }
            }
        }
        self.exits
    }

    /// Makes sure of the first lane, if the commit will read ahead in a stream that follows an exit.
    pub fn guard_late_loads(
        &mut self,
        b: &mut Builder,
        exits: Value,
        target: Block,
        arguments: &[Value],
    ) {
        let mut overread =
            self.frame.shape.checked[1].iter().map(|&index| &self.frame.graph.windows[index]);
        if overread.any(|window| {
            !window.is_decisive && !window.is_masked && window.exits_before > self.passed
        }) {
            self.leave_if_first(b, exits, target, arguments);
        }
    }

    fn leave_if_first(&self, b: &mut Builder, exits: Value, target: Block, arguments: &[Value]) {
        if self.frame.plan.scalable {
            let one = b.offset(1);
            let first = b.mask_prefix(self.vector(Type::I1), one);
            let first = b.and(exits, first);
            let leaves = b.mask_any(first);
            return self.frame.leave_if(b, leaves, SELDOM, target, arguments);
        }
        let lanes = self
            .lanes
            .min(self.frame.costs.register_bits() / self.frame.graph.lane_bits().1)
            .clamp(2, 32);
        let low =
            if lanes < self.lanes { b.extract_part(Type::I1.by(lanes), exits, 0) } else { exits };
        let bits = b.mask_bits(Type::I32, low);
        let first = b.binary_imm(Opcode::AND, bits, 1);
        let leaves = b.icmp_imm(IntCC::Ne, first, 0);
        self.frame.leave_if(b, leaves, SELDOM, target, arguments);
    }

    /// Whether `cc bound` holds for a value that a counter has in this step, going on from `first`.
    fn may_reach(
        &mut self,
        b: &mut Builder,
        index: usize,
        first: Value,
        cc: IntCC,
        bound: Value,
    ) -> Value {
        let (Role::Counter(counter), &Update::By(mask)) =
            (&self.frame.graph.carried[index].role, &self.frame.graph.updates[index])
        else {
            unreachable!("only counters are tested this way")
        };
        let (ty, mask) = (b.ty(bound), self.value(b, mask));
        let left = self.remaining.map(|count| b.mask_prefix(self.vector(Type::I1), count));
        let mask = left.map_or(mask, |left| b.and(mask, left));
        let count = b.mask_count(ty, mask);
        let span = b.scale(count, counter.step.abs());
        let distance = if counter.step > 0 { b.sub(bound, first) } else { b.sub(first, bound) };
        let meets = b.icmp(IntCC::Ule, distance, span);
        if cc == IntCC::Eq {
            return meets;
        }
        // Unless it meets the bound or wraps round, the comparison gives what it does at either end.
        let last = if counter.step > 0 { b.add(first, span) } else { b.sub(first, span) };
        let ends = [first, last].map(|end| b.icmp(cc, end, bound));
        let at_an_end = b.or(ends[0], ends[1]);
        b.or(meets, at_an_end)
    }

    /// Commits only the first `count` lanes.
    pub fn limit_to(&mut self, b: &mut Builder, count: Value) {
        (self.count, self.limit) = (Some(count), Some(b.mask_prefix(self.vector(Type::I1), count)));
    }

    pub fn vector(&self, lane: Type) -> Type {
        self.frame.costs.vector(lane, self.lanes)
    }

    /// `mask`, within the committed lanes; these are `reversed` for a backward window.
    pub fn active(&mut self, b: &mut Builder, mask: Option<Node>, reversed: bool) -> Option<Value> {
        let mask = mask.map(|mask| self.value(b, mask));
        let limit = self.limit.map(|limit| if reversed { b.reverse(limit) } else { limit });
        mask.zip(limit).map(|(mask, limit)| b.and(mask, limit)).or(mask).or(limit)
    }

    pub fn active_or_all(&mut self, b: &mut Builder, mask: Option<Node>) -> Value {
        self.active(b, mask, false).unwrap_or_else(|| b.ones(self.vector(Type::I1)))
    }

    /// Runs every load and then every store, and gives the new parts.
    pub fn commit(&mut self, b: &mut Builder) -> Vec<Value> {
        let graph = self.frame.graph;
        for (node, data) in graph.nodes.iter() {
            if matches!(
                data.kind,
                Kind::Load { .. }
                    | Kind::Broadcast { .. }
                    | Kind::Expand { .. }
                    | Kind::Gather { .. }
            ) {
                self.value(b, node);
            }
        }
        let mut counts: Vec<Option<Value>> = vec![None; graph.carried.len()];
        for (number, store) in graph.stores.iter().enumerate() {
            match *store {
                Store::Window { ref window, value, mask } => {
                    self.store_window(b, number, window, value, mask)
                }
                Store::Compress { ref place, value, mask } => {
                    let (value, mask) = (self.value(b, value), self.active_or_all(b, Some(mask)));
                    counts[place.index] = Some(self.compress(b, number, place, value, mask));
                }
                Store::Scatter { ref place, value, mask } => {
                    let (indices, value, mask) = (
                        self.value(b, place.indices),
                        self.value(b, value),
                        self.active_or_all(b, mask),
                    );
                    let pointer = b.pointer_type();
                    let base = place.base.emit(b, pointer);
                    b.scatter(Scatter {
                        base,
                        indices,
                        value,
                        mask,
                        scale: place.scale,
                        access: place.access,
                    });
                }
            }
        }
        counts
            .into_iter()
            .enumerate()
            .map(|(index, count)| count.unwrap_or_else(|| self.next_part(b, index)))
            .collect()
    }

    /// The lowest address of the group's window.
    pub fn address(&self, b: &mut Builder, window: &Window) -> Value {
        let pointer = b.pointer_type();
        if let Some((index, ahead)) = self.within_group {
            let (group, bytes) =
                (window.address.emit_at(b, pointer, index), b.scale(ahead, window.address.step));
            return b.ptradd(group, bytes);
        }
        let first = window.address.emit_at(b, pointer, self.index);
        b.ptradd_imm(first, window.address.step.min(0) * i64::from(self.lanes - 1))
    }
}

impl Frame<'_> {
    /// Where a packed stream is, `count` elements on from the state `entered`.
    pub fn packed_address(
        &self,
        b: &mut Builder,
        entered: &State,
        place: &Packed,
        count: Value,
        lane: Type,
    ) -> Value {
        let mut start = place.base.clone();
        start.add_term(Term { value: entered.carried[place.index], ..place.counter });
        let pointer = b.pointer_type();
        let (start, offset) = (start.emit(b, pointer), b.scale(count, lane.bytes().into()));
        b.ptradd(start, offset)
    }
}
