//! Adds the `vsetvli` instructions that vector instructions need.
//!
//! Each vector instruction names its own length and type, so earlier passes may move, merge and
//! repeat it freely. Here, after allocation, a forward analysis finds what `vl` and `vtype` hold at
//! each point, and a `vsetvli` goes wherever that will not do. A loop whose first demand its back
//! edge already meets gets that `vsetvli` before it instead.

use passel_riscv_opcodes::registers::VECTORS;
use passel_riscv_opcodes::*;
use passel_sdk::mir::cfg::Cfg;
use passel_sdk::mir::generic::{AssemblyOp, MarkerOp, Move};
use passel_sdk::mir::{Block, Effects, Function, Inst, Reg};
use passel_sdk::table::Handle;

#[derive(Clone, Copy)]
pub struct Demand {
    pub length: Option<Reg>,
    pub shape: Shape,
    pub is_masked: bool,
}

pub fn demand_of(func: &Function, inst: &Inst) -> Option<Demand> {
    let (mask, length, shape) = match (func.view(inst), func.view(inst), func.view(inst)) {
        (Some(Vector { mask, length, shape, .. }), ..)
        | (_, Some(VectorLoad { mask, length, shape, .. }), _)
        | (.., Some(VectorStore { mask, length, shape, .. })) => (mask, length, shape),
        _ => return None,
    };
    Some(Demand { length, shape, is_masked: mask.is_some() })
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// No path that comes here has been looked at yet.
    Unreached,
    Set {
        length: Option<Reg>,
        lanes: u8,
        lane_bytes: u8,
    },
    /// `vtype` is legal, which is all that a whole-register move needs.
    Legal,
    Unknown,
}

impl State {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unreached, state) | (state, Self::Unreached) => state,
            _ if self == other => self,
            (Self::Unknown, _) | (_, Self::Unknown) => Self::Unknown,
            _ => Self::Legal,
        }
    }

    fn meets(self, Demand { length, shape, .. }: Demand) -> bool {
        let lane_bytes = match self {
            Self::Set { lane_bytes, .. } if !shape.is_typed => lane_bytes,
            _ => shape.lane_bytes,
        };
        self == Self::Set { length, lanes: shape.lanes, lane_bytes }
    }
}

pub fn configure(func: &mut Function) {
    let mentions_vectors = |inst: &Inst| {
        func.operands(inst).iter().any(|operand| operand.is_reg() && operand.reg.bank() == VECTORS)
    };
    if !func.insts().any(mentions_vectors) {
        return;
    }
    let cfg = Cfg::new(func);
    let at_start = solve(func, &cfg);
    for &header in &cfg.reverse_postorder {
        hoist_first(func, &cfg, header, &at_start);
    }
    let at_start = solve(func, &cfg);
    for &block in &cfg.reverse_postorder {
        let mut needed = Vec::new();
        walk(func, block, at_start[block.index()], |position, configure| {
            needed.push((position, configure))
        });
        for (position, configure) in needed.into_iter().rev() {
            let inst = func.build(configure, func[block].insts[position].location);
            func[block].insts.insert(position, inst);
        }
    }
}

/// The state at the start of each block.
fn solve(func: &Function, cfg: &Cfg) -> Vec<State> {
    let mut at_start = vec![State::Unreached; func.block_limit()];
    at_start[func.entry().index()] = State::Unknown;
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in &cfg.reverse_postorder {
            let at_end = walk(func, block, at_start[block.index()], |_, _| {});
            for next in func[block].successor_blocks() {
                let met = at_start[next.index()].meet(at_end);
                has_changed |= met != std::mem::replace(&mut at_start[next.index()], met);
            }
        }
    }
    at_start
}

/// If `header` starts a loop, sets its first demand on the ways in, so that the loop need not.
fn hoist_first(func: &mut Function, cfg: &Cfg, header: Block, at_start: &[State]) {
    let mut first = None;
    walk(func, header, State::Unknown, |_, configure| _ = first.get_or_insert(configure));
    // The test of a page may come first, in a block of its own.
    for next in func[header]
        .successor_blocks()
        .filter(|&next| 2.0 * func[next].frequency > func[header].frequency)
    {
        walk(func, next, State::Unknown, |_, configure| _ = first.get_or_insert(configure));
    }
    let Some(first) = first.filter(|first| first.length.is_none()) else { return };
    let demand = Demand { length: None, shape: first.shape, is_masked: false };
    let (back, entering): (Vec<Block>, Vec<Block>) = cfg
        .predecessors(header)
        .iter()
        .partition(|&&from| cfg.position(from) >= cfg.position(header));
    let is_met_after =
        |&from: &Block| walk(func, from, at_start[from.index()], |_, _| {}).meets(demand);
    if back.is_empty() || !back.iter().all(is_met_after) {
        return;
    }
    for from in entering {
        let (last, exit) = (func[from].insts.len() - 1, *func[from].terminator());
        if exit.opcode == MarkerOp::Jump.opcode() {
            let inst = func.build(first, exit.location);
            func[from].insts.insert(last, inst);
        }
    }
}

/// Gives the state after `block`, and calls `insert` for each `vsetvli` that it needs.
fn walk(
    func: &Function,
    block: Block,
    mut state: State,
    mut insert: impl FnMut(usize, Configure),
) -> State {
    let insts = &func[block].insts;
    let after = |Configure { length, shape, .. }| State::Set {
        length,
        lanes: shape.lanes,
        lane_bytes: shape.lane_bytes,
    };
    for (position, inst) in insts.iter().enumerate() {
        let is_whole_move =
            func.view::<Move>(inst).is_some_and(|copy| copy.result.bank() == VECTORS);
        let unmet = match demand_of(func, inst) {
            Some(demand) if !state.meets(demand) => {
                // Where any lane size will do, take the one that is wanted next.
                let later =
                    insts[position..].iter().take(32).filter_map(|inst| demand_of(func, inst));
                let typed = later
                    .take_while(|other| other.shape.lanes == demand.shape.lanes)
                    .find(|other| other.shape.is_typed);
                Some((demand.length, typed.unwrap_or(demand).shape))
            }
            None if is_whole_move && state == State::Unknown => {
                Some((None, Shape { lanes: 16, lane_bytes: 1, is_typed: false }))
            }
            _ => None,
        };
        if let Some((length, shape)) = unmet {
            let configure = Configure { op: ConfigureOp::Vsetvli, width: 0, length, shape };
            insert(position, configure);
            state = after(configure);
        }
        state = match state {
            _ if let Some(configure) = func.view(inst) => after(configure),
            _ if func.effects(inst).has(Effects::CALL)
                || inst.opcode == AssemblyOp::Assembly.opcode() =>
            {
                State::Unknown
            }
            _ if inst.opcode == VectorLoadOp::Vleff.opcode() => State::Legal,
            State::Set { length: Some(length), .. } if func.written(inst).contains(length) => {
                State::Legal
            }
            _ => state,
        };
    }
    state
}
