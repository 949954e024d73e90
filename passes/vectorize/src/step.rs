//! The code of one group of iterations: the graph's nodes, its exit tests and its stores.

use crate::frame::{Frame, SELDOM, State};
use passel_sdk::analysis::{Affine, Term};
use passel_sdk::ir::operands::{Gather, Scatter};
use passel_sdk::ir::{Access, Block, Builder, Flags, IntCC, Opcode, Type, Value};
use passel_sdk::table::Table;
use passel_sdk_vector::Role;
use passel_sdk_vector::graph::{Kind, Node, Packed, Store, Test, Update, Window};
use std::cmp::Ordering;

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
    exits: Option<Value>,
    values: Table<Node, Option<Value>>,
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
            if self.limit.is_none() && graph.windows.iter().any(is_waiting) {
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
                    let may_leave = self.may_reach(b, index, offset, cc, bound);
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

    /// Whether `counter + offset cc bound` for a value that the counter has in this step.
    fn may_reach(
        &mut self,
        b: &mut Builder,
        index: usize,
        offset: i64,
        cc: IntCC,
        bound: Value,
    ) -> Value {
        let (Role::Counter(counter), &Update::By(mask)) =
            (&self.frame.graph.carried[index].role, &self.frame.graph.updates[index])
        else {
            unreachable!("only counters are tested this way")
        };
        let (ty, mask) = (b.ty(bound).as_int(), self.value(b, mask));
        let now =
            self.frame.counter_value(b, index, self.entered.carried[index], self.parts[index]);
        let (now, bound) = (b.reinterpret(ty, now), b.reinterpret(ty, bound));
        let (first, count) = (b.binary_imm(Opcode::ADD, now, offset), b.mask_count(ty, mask));
        let span = b.scale(count, counter.step);
        let distance = b.sub(bound, first);
        let meets = b.icmp(IntCC::Ule, distance, span);
        if cc == IntCC::Eq {
            return meets;
        }
        // Unless it meets the bound or wraps round, the comparison gives what it does at either end.
        let last = b.add(first, span);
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

    fn active_or_all(&mut self, b: &mut Builder, mask: Option<Node>) -> Value {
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

    pub fn value(&mut self, b: &mut Builder, node: Node) -> Value {
        if self.values[node].is_none() {
            self.values[node] = Some(self.emit(b, node));
        }
        self.values[node].expect("it was just made")
    }

    fn emit(&mut self, b: &mut Builder, node: Node) -> Value {
        let graph = self.frame.graph;
        let (data, lanes) = (&graph.nodes[node], self.lanes as i32);
        let ty = self.frame.costs.vector(data.lane, self.lanes * data.width);
        match data.kind {
            Kind::Uniform(ref values) => uniform(b, ty, values),
            Kind::Constant(bits) => b.constant(ty, bits),
            Kind::Ramp(ref affine) => self.ramp(b, ty, affine),
            Kind::Op(template, ref operands) => {
                let operands: Vec<Value> =
                    operands.iter().map(|&operand| self.value(b, operand)).collect();
                b.value(template, &operands, ty)
            }
            Kind::Call(ref name, ref arguments) => self.call(b, name, arguments, ty),
            Kind::Lookup { table, index } => {
                let (table, index) =
                    (b.vector(Type::I8.by(16), &table.map(u64::from)), self.value(b, index));
                b.table_lookup(ty, table, index)
            }
            Kind::Load { window, mask } => self.load(b, &graph.windows[window], ty, mask),
            Kind::Broadcast { ref address, access } => {
                let pointer = b.pointer_type();
                let address = address.emit(b, pointer);
                let scalar = b.load(data.lane, address, access);
                b.splat(ty, scalar)
            }
            Kind::Expand { ref place, mask } => {
                let (mask, zero) = (self.active_or_all(b, Some(mask)), b.zero(ty));
                let address = self.frame.packed_address(
                    b,
                    self.entered,
                    place,
                    self.parts[place.index],
                    data.lane,
                );
                b.expand_load(address, mask, zero, place.access)
            }
            Kind::Gather { ref place, mask } => {
                let (indices, mask, fallback) =
                    (self.value(b, place.indices), self.active_or_all(b, mask), b.zero(ty));
                let pointer = b.pointer_type();
                let base = place.base.emit(b, pointer);
                b.gather(Gather {
                    base,
                    indices,
                    mask,
                    fallback,
                    scale: place.scale,
                    access: place.access,
                })
            }
            Kind::Pick { source, lane } => {
                let (width, source) = (graph.nodes[source].width as i32, self.value(b, source));
                b.shuffle(
                    source,
                    source,
                    &Vec::from_iter((0..lanes).map(|iteration| iteration * width + lane as i32)),
                )
            }
            Kind::Interleave(ref members) => {
                let (count, members) = (
                    members.len() as i32,
                    members.iter().map(|&member| self.value(b, member)).collect(),
                );
                let all = concatenate(b, members);
                b.shuffle(
                    all,
                    all,
                    &Vec::from_iter(
                        (0..lanes * count).map(|lane| lane % count * lanes + lane / count),
                    ),
                )
            }
            Kind::Reverse(source) => {
                let source = self.value(b, source);
                b.reverse(source)
            }
            Kind::Partial(index) => self.parts[index],
            Kind::Previous { index, next } => {
                let (previous, next) = (uniform(b, ty, &[self.parts[index]]), self.value(b, next));
                b.shuffle(previous, next, &Vec::from_iter(lanes - 1..2 * lanes - 1))
            }
        }
    }

    fn call(&mut self, b: &mut Builder, name: &str, arguments: &[Node], ty: Type) -> Value {
        let costs = self.frame.costs;
        let piece = ty.with_lanes(costs.call_lanes(ty.lane(), self.lanes));
        let name = costs.target.vectors().vector_function(name, piece, arguments.len());
        let name = name.expect("the graph has a cost");
        let arguments: Vec<Value> = arguments.iter().map(|&node| self.value(b, node)).collect();
        // The functions are harmless for any argument, so no lane needs to be left out.
        let mask = piece.is_scalable().then(|| b.constant(piece.with_lane(Type::I1), 1));
        let results = (0..self.lanes.div_ceil(piece.lanes())).map(|number| {
            let parts = arguments.iter().map(|&whole| part_of(b, piece, whole, number));
            let parts: Vec<Value> = parts.chain(mask).collect();
            let call = b.call_runtime(&name, &parts, &[piece]);
            b.set_flags(call, Flags::CONST);
            b.result(call)
        });
        let results = results.collect();
        let all = concatenate(b, results);
        part_of(b, ty, all, 0)
    }

    pub fn ramp(&self, b: &mut Builder, ty: Type, affine: &Affine) -> Value {
        let first = affine.emit_at(b, ty.lane(), self.index);
        let lanes = b.iota(ty);
        let steps = b.scale(lanes, affine.step);
        let first = b.splat(ty, first);
        b.add(first, steps)
    }

    /// Loads what can be loaded, and commits no lane past that.
    fn load_until_fault(
        &mut self,
        b: &mut Builder,
        window: &Window,
        address: Value,
        limit: Value,
    ) -> Value {
        let reached =
            self.exits.filter(|_| window.exits_before > 0).map(|exits| b.mask_before(exits));
        let wanted = reached.map_or(limit, |reached| b.and(limit, reached));
        let (value, read) =
            b.first_faulting_load(self.vector(window.lane), address, wanted, window.access);
        self.limit = Some(reached.map_or(read, |_| {
            let failed = b.xor(wanted, read);
            let before = b.mask_before(failed);
            b.and(limit, before)
        }));
        value
    }

    /// Lanes of a conditional load, of which the scalar loop makes at least the first.
    fn wanted_for_certain(&mut self, b: &mut Builder, window: &Window, mask: Node) -> Value {
        let is_backward = window.address.step < 0;
        let wanted = self.active(b, Some(mask), is_backward).expect("it has a mask");
        if !window.is_decisive {
            return wanted;
        }
        let (wanted, ty) = (if is_backward { b.reverse(wanted) } else { wanted }, b.ty(wanted));
        let bounds = [
            self.exits.map(|exits| b.mask_before(exits)),
            self.remaining.map(|count| b.mask_prefix(ty, count)),
        ];
        bounds.into_iter().flatten().fold(wanted, |wanted, bound| b.and(wanted, bound))
    }

    /// A window's elements; padded to a power of two, if its stride is not one.
    fn load(&mut self, b: &mut Builder, window: &Window, ty: Type, mask: Option<Node>) -> Value {
        let mut address = self.address(b, window);
        if let Some(mask) = mask.filter(|_| window.is_conditional()) {
            let (wanted, waste) =
                (self.wanted_for_certain(b, window, mask), self.frame.waste_address(b));
            let is_wanted = b.mask_any(wanted);
            address = b.select(is_wanted, address, waste);
            return b.speculative_load(ty, address, Access::default());
        } else if let Some(limit) = self.limit.filter(|_| window.is_speculative && ty.is_scalable())
        {
            return self.load_until_fault(b, window, address, limit);
        } else if (mask.is_some() || ty.is_scalable() || window.is_loaded_masked(self.frame.costs))
            && let Some(mask) = self.active(b, mask, window.address.step < 0)
        {
            let zero = b.zero(ty);
            return b.masked_load(address, mask, zero, window.access);
        }
        let may_overhang = window.is_speculative
            || window.has_gap
            || !ty.is_scalable()
                && [self.frame.plan.careful_lanes, self.frame.plan.short_lanes]
                    .contains(&self.lanes);
        let piece = if ty.lanes().is_power_of_two() { ty } else { ty.with_lanes(self.lanes) };
        let pieces = (0..ty.lanes() / piece.lanes()).map(|number| {
            let address = b.ptradd_imm(address, (number * piece.bytes()).into());
            if may_overhang {
                b.speculative_load(piece, address, window.access)
            } else {
                b.load(piece, address, window.access)
            }
        });
        let pieces = pieces.collect();
        concatenate(b, pieces)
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

/// `values` in turn, each converted to the lane of `ty`.
pub fn uniform(b: &mut Builder, ty: Type, values: &[Value]) -> Value {
    let mut convert = |value: Value| {
        let own = b.ty(value);
        let value = if own.is_pointer() { b.ptrtoint(own.as_int(), value) } else { value };
        b.resize(ty.lane(), value, false)
    };
    let values: Vec<Value> = values.iter().map(|&value| convert(value)).collect();
    if let Some(bits) =
        values.iter().map(|&value| b.const_bits(value)).collect::<Option<Vec<u128>>>()
    {
        if let [bits] = bits[..] {
            return b.constant(ty, bits);
        }
        return b.vector(
            ty,
            &Vec::from_iter(bits.iter().cycle().take(ty.lanes() as usize).map(|&bits| bits as u64)),
        );
    }
    let mut vector = b.splat(ty, values[0]);
    for (position, &value) in values.iter().enumerate().skip(1) {
        let blend = (0..ty.lanes() as usize).map(|lane| if lane % values.len() == position { lane + ty.lanes() as usize } else { lane } as i32);
        let other = b.splat(ty, value);
        vector = b.shuffle(vector, other, &Vec::from_iter(blend));
    }
    vector
}

fn concatenate(b: &mut Builder, mut vectors: Vec<Value>) -> Value {
    while vectors.len() > 1 {
        let ty = b.ty(vectors[0]);
        let join = |pair: &[Value]| {
            let second = pair.get(1).copied().unwrap_or_else(|| b.undef(ty));
            b.concat(ty.with_lanes(2 * ty.lanes()), pair[0], second)
        };
        vectors = vectors.chunks(2).map(join).collect();
    }
    vectors[0]
}

/// Part `number` of `whole`, which is repeated if it is shorter than a `ty`.
pub fn part_of(b: &mut Builder, ty: Type, whole: Value, number: u32) -> Value {
    let lanes = b.ty(whole).lanes();
    match ty.lanes().cmp(&lanes) {
        Ordering::Less => b.extract_part(ty, whole, number),
        Ordering::Equal => whole,
        Ordering::Greater => b.shuffle(
            whole,
            whole,
            &Vec::from_iter((0..ty.lanes()).map(|lane| (lane % lanes) as i32)),
        ),
    }
}
