//! What the parts of one vectorized loop share, and the blocks at which they meet.
//!
//! Between the parts, the state is scalar: the number of iterations done, from which every induction
//! variable follows, and then the other carried values.

use passel_sdk::ir::{Block, Builder, Function, IntCC, Opcode, Slot, Type, Value};
use passel_sdk_vector::graph::Store;
use passel_sdk_vector::{Body, Conditions, Costs, Ending, Graph, Plan, Shape};
use std::cell::Cell;

/// How many bytes a compressing store gathers in its buffer before they are copied out.
pub const STAGED_BYTES: u32 = 2048;

/// Weights for a branch's two edges.
pub const RARELY: [u32; 2] = [1, 200];
pub const SELDOM: [u32; 2] = [1, 24];
pub const EVEN: [u32; 2] = [1, 1];
pub const USUALLY: [u32; 2] = [24, 1];

#[derive(Clone)]
pub struct State {
    pub index: Value,
    pub carried: Vec<Value>,
}

impl State {
    pub fn at(&self, index: Value) -> State {
        State { index, carried: self.carried.clone() }
    }

    pub fn arguments(&self) -> Vec<Value> {
        [&[self.index], &self.carried[..]].concat()
    }
}

pub struct Frame<'a> {
    pub body: &'a Body<'a>,
    pub graph: &'a Graph,
    pub shape: &'a Shape,
    pub plan: Plan,
    pub costs: Costs,
    /// How many iterations the vector loops may run; at least 1.
    pub count: Option<Value>,
    /// A stack buffer for each store, and then one for waste.
    pub buffers: &'a [Slot],
    /// Each of these takes a [`State`].
    pub careful: Block,
    pub main: Block,
    /// Goes on in the careful loop, unless the count is used up.
    pub resume: Block,
    /// The count is used up.
    pub end: Block,
    /// This iteration takes an early exit.
    pub early_exit: Block,
    /// A scalar loop does the rest.
    pub handover: Block,
    /// Also takes a number of iterations, which a scalar loop does.
    pub step_over: Block,
    last_block: Cell<Block>,
}

impl<'a> Frame<'a> {
    pub fn build(
        func: &mut Function,
        body: &'a Body<'a>,
        graph: &'a Graph,
        shape: &'a Shape,
        plan: Plan,
        costs: Costs,
        buffers: &'a mut Vec<Slot>,
    ) {
        reserve_buffers(func, graph, plan, buffers);
        let guard = body.candidate.guard;
        let (count, tests) = entry_conditions(&mut func.before(guard), body, graph, shape, plan);
        let (none, last_block) = (Block::NONE, Cell::new(func.block_of(guard)));
        let mut frame = Frame {
            body,
            graph,
            shape,
            plan,
            costs,
            count,
            buffers,
            careful: none,
            main: none,
            resume: none,
            end: none,
            early_exit: none,
            handover: none,
            step_over: none,
            last_block,
        };
        let blocks = [(); 7].map(|()| frame.state_block(func));
        [
            frame.careful,
            frame.main,
            frame.resume,
            frame.end,
            frame.early_exit,
            frame.handover,
            frame.step_over,
        ] = blocks;
        func.add_param(frame.step_over, func.offset_type());

        let start = State {
            index: func.offset(0),
            carried: graph.carried.iter().map(|each| body.start(func, each.param)).collect(),
        };
        let original = func.edges(guard).nth(1).expect("a guard has two edges");
        let (original, arguments) = (func.target(original), func.arguments(original).to_vec());
        let first = if plan.careful_lanes == 0 { frame.main } else { frame.careful };
        let mut b = func.before(guard);
        b.remove_inst(guard);
        b.switch_to(b.block());
        for test in tests {
            let onward = frame.block(&mut b, []);
            frame.branch(&mut b, test, USUALLY, (onward, &[]), (original, &arguments));
            b.switch_to(onward);
        }
        if plan.scalable {
            frame.emit_scalable(&mut b, &start);
        } else {
            if plan.short_lanes != 0 {
                frame.emit_short_step(&mut b, &start);
            }
            b.jump(first, &start.arguments());
            if plan.careful_lanes != 0 {
                frame.emit_careful(&mut b);
            }
            frame.emit_main(&mut b);
        }
        frame.emit_endings(&mut b);
    }

    /// A new block, after those made so far.
    pub fn block(&self, func: &mut Function, params: impl IntoIterator<Item = Type>) -> Block {
        let block = func.add_block_after(self.last_block.get());
        self.last_block.set(block);
        params.into_iter().for_each(|ty| _ = func.add_param(block, ty));
        block
    }

    pub fn state_block(&self, func: &mut Function) -> Block {
        let types: Vec<Type> =
            self.graph.carried.iter().map(|carried| func.ty(carried.param)).collect();
        self.block(func, [func.offset_type()].into_iter().chain(types))
    }

    /// Goes on at the end of `block`, and gives the state that it is passed.
    pub fn enter(&self, b: &mut Builder, block: Block) -> State {
        b.move_block_after(block, self.last_block.replace(block));
        b.switch_to(block);
        let params = &b.params(block)[..=self.graph.carried.len()];
        State { index: params[0], carried: params[1..].to_vec() }
    }

    pub fn branch(
        &self,
        b: &mut Builder,
        condition: Value,
        weights: [u32; 2],
        if_true: (Block, &[Value]),
        if_false: (Block, &[Value]),
    ) {
        let branch = b.branch_with(condition, if_true, if_false);
        b.edges(branch).zip(weights).for_each(|(edge, weight)| b.set_weight(edge, weight));
    }

    /// Branches to `target` if `condition` holds, and goes on in a new block.
    pub fn leave_if(
        &self,
        b: &mut Builder,
        condition: Value,
        weights: [u32; 2],
        target: Block,
        arguments: &[Value],
    ) {
        let onward = self.block(b, []);
        self.branch(b, condition, weights, (target, arguments), (onward, &[]));
        b.switch_to(onward);
    }

    /// Runs `aside`, which ends its own last block, if `condition` holds; goes on if not.
    pub fn aside_if(
        &self,
        b: &mut Builder,
        condition: Value,
        weights: [u32; 2],
        aside: impl FnOnce(&mut Builder, Block),
    ) {
        let side = self.block(b, []);
        self.leave_if(b, condition, weights, side, &[]);
        let onward = b.block();
        b.switch_to(side);
        aside(b, onward);
        b.switch_to(onward);
    }
}

/// The count of the vector loops, and what must be true for them to run.
fn entry_conditions(
    b: &mut Builder,
    body: &Body,
    graph: &Graph,
    shape: &Shape,
    plan: Plan,
) -> (Option<Value>, Vec<Value>) {
    let mut tests = vec![b.operands(body.candidate.guard)[0]];
    let mut count = body.emit_count(b, &mut tests);
    if let Ending::Leave(_) = shape.ending {
        count = count.map(|count| b.binary_imm(Opcode::ADD, count, 1));
    }
    // Short arrays may lie closer together than a whole group is long.
    let most = b.offset(plan.most_lanes().into());
    let lanes =
        count.filter(|_| graph.checks.count() > 0).map_or(most, |count| b.umin(count, most));
    let Conditions { tests: apart, mut safe_count } = graph.checks.emit(b, lanes);
    tests.extend(apart);
    if graph.has_selection() {
        let most = b.offset(i32::MAX.into());
        safe_count = Some(safe_count.map_or(most, |count| b.umin(count, most)));
    }
    match (count, safe_count) {
        (Some(count), Some(safe)) if shape.ending != Ending::Epilogue => {
            tests.push(b.icmp(IntCC::Ule, count, safe))
        }
        (Some(own), Some(safe)) => count = Some(b.umin(own, safe)),
        _ => count = count.or(safe_count),
    }
    // A short trip is turned away first, before it has paid for any other test.
    tests.splice(
        ..0,
        count.map(|count| b.icmp_imm(IntCC::Uge, count, plan.least_trips.max(1).into())),
    );
    (count, tests)
}

fn reserve_buffers(func: &mut Function, graph: &Graph, plan: Plan, buffers: &mut Vec<Slot>) {
    let size = |store: &Store| {
        let (Store::Window { value, .. }
        | Store::Compress { value, .. }
        | Store::Scatter { value, .. }) = *store;
        let bytes = graph.nodes[value].lane.bytes() * graph.nodes[value].width;
        // A copy in pieces may read as far again as it writes.
        match store {
            Store::Compress { .. } => STAGED_BYTES + 2 * bytes * plan.main_lanes + 256,
            _ => 2 * bytes * plan.careful_lanes,
        }
    };
    let lanes = if graph.windows.iter().any(|window| window.is_conditional()) {
        plan.most_lanes()
    } else {
        plan.careful_lanes
    };
    let waste = (graph.lane_bits().1 / 8 * lanes).max(128);
    for (index, size) in graph.stores.iter().map(size).chain([waste]).enumerate() {
        if index == buffers.len() {
            buffers.push(func.add_slot(0, 16));
        }
        func.grow_slot(buffers[index], size.into(), 16);
    }
}
