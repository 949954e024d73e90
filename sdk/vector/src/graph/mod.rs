//! A body as a graph of vector operations, for any number of lanes.
//!
//! A node stands for a *bundle* of scalar values that are computed alike, side by side in each
//! iteration's lanes: the graph is an SLP graph, and a plain statement is a bundle of one. The same
//! graph gives the cost of a plan and its code. All of its loads run before any of its stores.

mod build;
mod byte_class;
mod exits;
mod memory;
mod narrow;
mod records;
mod saturate;
mod sums;

use crate::{Body, Carried, Checks, Costs, Rejection, Role};
use passel_sdk::analysis::{Affine, Linear, Term};
use passel_sdk::ir::{Access, Function, IntCC, Opcode, Template, Type, Value};
use passel_sdk::plugin::Context;
use passel_sdk::table::Table;
use smallvec::SmallVec;

passel_sdk::handle! {
    /// A vector value of a [`Graph`].
    Node
}

/// The contents of a [`Node`]. Its vector has `width` lanes for each iteration of a group.
pub struct NodeData {
    /// How it is computed.
    pub kind: Kind,
    /// An integer, a float or `i1`. Pointers become integers.
    pub lane: Type,
    /// How many lanes each iteration has.
    pub width: u32,
}

/// How a node is computed.
pub enum Kind {
    /// These invariants in turn, each truncated to the lane.
    Uniform(SmallVec<[Value; 2]>),
    /// These bits in every lane.
    Constant(u128),
    /// An affine value.
    Ramp(Affine),
    /// A lane-wise operation.
    Op(Template, SmallVec<[Node; 3]>),
    /// A call of the vector form of the function with this name.
    Call(String, SmallVec<[Node; 3]>),
    /// Entry `index` of a table of 16 bytes.
    Lookup {
        /// Known when compiling.
        table: [u8; 16],
        /// Bytes, taken as [`Opcode::TABLE_LOOKUP`] takes them.
        index: Node,
    },
    /// All of [`Graph::windows`]`[window]`, in order of address; arbitrary where `mask` is false.
    Load {
        /// A place in [`Graph::windows`].
        window: usize,
        /// `None` if every lane is wanted.
        mask: Option<Node>,
    },
    /// A load from an invariant address.
    Broadcast {
        /// A sum of invariants.
        address: Linear,
        /// The alignment and tag of the scalar load.
        access: Access,
    },
    /// Consecutive elements, one for each active iteration.
    Expand {
        /// Where the first is.
        place: Packed,
        /// The iterations that read one.
        mask: Node,
    },
    /// A load from an address of each lane's own.
    Gather {
        /// The addresses.
        place: Indexed,
        /// The lanes to read; `None` for all.
        mask: Option<Node>,
    },
    /// One lane of each iteration in `source`.
    Pick {
        /// A node that is wider than one lane.
        source: Node,
        /// Below the source's width.
        lane: u32,
    },
    /// One lane from each of these in turn.
    Interleave(SmallVec<[Node; 4]>),
    /// The iterations in the opposite order.
    Reverse(Node),
    /// Each lane's part of the reduction [`Graph::carried`]`[0]`.
    Partial(usize),
    /// `next` one iteration late, starting with the recurrence [`Graph::carried`]`[index]`.
    Previous {
        /// A place in [`Graph::carried`].
        index: usize,
        /// What each iteration passes to the next.
        next: Node,
    },
}

/// The consecutive bytes that a group of iterations loads or stores.
#[derive(Clone)]
pub struct Window {
    /// The lowest address that each iteration touches.
    pub address: Affine,
    /// What can be said of all the scalar accesses that it stands for.
    pub access: Access,
    /// Whether an early exit depends on it.
    pub is_decisive: bool,
    /// Whether it is read whole, though the scalar loop may stop or skip, and its object may end.
    pub is_speculative: bool,
    /// Whether the scalar loop touches it only under a condition.
    pub is_masked: bool,
    /// Whether the end of each iteration's part is not read by the scalar loop.
    pub has_gap: bool,
    /// How many early exits come before it.
    pub exits_before: usize,
    /// The type of each element.
    pub lane: Type,
}

/// The address `base + counter`.
#[derive(Clone)]
pub struct Packed {
    /// A sum of invariants.
    pub base: Linear,
    /// Its factor turns the counter into bytes.
    pub counter: Term,
    /// How many elements each active iteration has.
    pub fields: u32,
    /// The counter's place in [`Graph::carried`].
    pub index: usize,
    /// The alignment and tag of the scalar access.
    pub access: Access,
}

/// The addresses `base + indices * scale`.
#[derive(Clone)]
pub struct Indexed {
    /// A sum of invariants.
    pub base: Linear,
    /// Signed integers.
    pub indices: Node,
    /// In bytes.
    pub scale: u32,
    /// The alignment and tag of the scalar access.
    pub access: Access,
}

/// What a group of iterations writes.
pub enum Store {
    /// `value` and `mask` are in order of address.
    Window {
        /// Where it goes.
        window: Window,
        /// Fills the window, without gaps.
        value: Node,
        /// The lanes to write; `None` for all.
        mask: Option<Node>,
    },
    /// The active lanes, side by side.
    Compress {
        /// Where the first goes.
        place: Packed,
        /// The fields of each iteration's record, padded to a power of two.
        value: Node,
        /// The iterations that write.
        mask: Node,
    },
    /// Each lane to an address of its own, in order.
    Scatter {
        /// The addresses.
        place: Indexed,
        /// One lane for each iteration.
        value: Node,
        /// The lanes to write; `None` for all.
        mask: Option<Node>,
    },
}

/// How to tell that a group of iterations takes an early exit.
pub enum Test {
    /// In exactly the active lanes.
    Lanes(Node),
    /// Not unless `counter + offset cc bound` for a value that [`Graph::carried`]`[index]` passes.
    Counter {
        /// A place in [`Graph::carried`].
        index: usize,
        /// What the exit's test adds to the counter.
        offset: i64,
        /// The relation that leaves.
        cc: IntCC,
        /// An invariant.
        bound: Value,
    },
}

/// How a group of iterations changes one carried value.
pub enum Update {
    /// The node gives the next parts of a reduction, the mask of a counter or a selection, or the
    /// values of a recurrence.
    By(Node),
    /// A sum gains the result of an opcode that adds neighbouring lanes into wider ones.
    Sum {
        /// `dot_pairs` or `sum_abs_diff`.
        opcode: Opcode,
        /// Both have the narrow lanes.
        operands: [Node; 2],
        /// The wide lane of its result.
        lane: Type,
    },
}

/// All that a group of iterations does.
pub struct Graph {
    /// Its vector values.
    pub nodes: Table<Node, NodeData>,
    /// The windows that are loaded.
    pub windows: Vec<Window>,
    /// For each invariant load that an exit depends on, and that may not be there to read until the
    /// first lane has passed some early exits, how many those are.
    pub late_invariants: Vec<usize>,
    /// They run after every load.
    pub stores: Vec<Store>,
    /// One for each early exit.
    pub tests: Vec<Test>,
    /// The header's parameters that are not induction variables.
    pub carried: Vec<Carried>,
    /// One for each of `carried`.
    pub updates: Vec<Update>,
    /// What must hold at run time for the loads to go before the stores.
    pub checks: Checks,
}

impl Graph {
    /// Checks in the IR itself that the body can run as vectors, and finds how.
    pub fn of(
        cx: &Context,
        func: &Function,
        body: &Body,
        costs: Costs,
    ) -> Result<Graph, Rejection> {
        let graph = build::graph(cx, func, body, costs)?;
        if costs.scalable && !graph.suits_any_length() {
            Err(Rejection::NeedsFixedLength)
        } else {
            Ok(graph)
        }
    }

    /// Whether no lane ever moves to another, and no distance between streams limits the lanes.
    fn suits_any_length(&self) -> bool {
        let stays = |data: &NodeData| {
            data.width == 1 && !matches!(data.kind, Kind::Reverse(_) | Kind::Previous { .. })
        };
        let is_far = self.checks.most_lanes.is_none_or(|lanes| lanes >= crate::Plan::MOST_LANES);
        // No instruction set multiplies the lanes of a vector together, and a recurrence goes on
        // from a last lane whose number must be known.
        let needs_count = |carried: &Carried| {
            matches!(carried.role, Role::Reduction(Opcode::MUL | Opcode::FMUL) | Role::Recurrence)
        };
        is_far
            && !self.carried.iter().any(needs_count)
            && self.nodes.values().iter().all(stays)
            && !self.windows.iter().any(Window::is_conditional)
    }

    /// Whether running an iteration twice would change nothing.
    pub fn is_pure(&self) -> bool {
        self.stores.is_empty() && self.carried.is_empty()
    }

    /// Whether any load may read bytes that the scalar loop would not have.
    pub fn is_speculative(&self) -> bool {
        self.windows.iter().any(|window| window.is_speculative)
    }
}

impl Window {
    /// The bytes that each iteration takes up.
    pub fn stride(&self) -> i64 {
        self.address.step.abs()
    }

    /// Whether it is read whole if any lane is wanted, and otherwise not at all.
    pub fn is_conditional(&self) -> bool {
        self.is_masked && self.is_speculative
    }

    /// Whether each iteration has one element, next to that of the one before, in either direction.
    pub fn is_contiguous(&self) -> bool {
        self.stride() == self.lane.bytes().into()
    }
}
