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

pub struct NodeData {
    pub kind: Kind,
    /// An integer, a float or `i1`. Pointers become integers.
    pub lane: Type,
    /// How many lanes each iteration has.
    pub width: u32,
}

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
        table: [u8; 16],
        index: Node,
    },
    /// All of [`Graph::windows`]`[window]`, in order of address; arbitrary where `mask` is false.
    Load {
        window: usize,
        mask: Option<Node>,
    },
    /// A load from an invariant address.
    Broadcast {
        address: Linear,
        access: Access,
    },
    Expand {
        place: Packed,
        mask: Node,
    },
    Gather {
        place: Indexed,
        mask: Option<Node>,
    },
    /// One lane of each iteration in `source`.
    Pick {
        source: Node,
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
        index: usize,
        next: Node,
    },
}

/// The consecutive bytes that a group of iterations loads or stores.
#[derive(Clone)]
pub struct Window {
    /// The lowest address that each iteration touches.
    pub address: Affine,
    pub access: Access,
    /// Whether an early exit depends on it.
    pub is_decisive: bool,
    /// Whether it is read whole, though the scalar loop may stop or skip, and its object may end.
    pub is_speculative: bool,
    pub is_masked: bool,
    /// Whether the end of each iteration's part is not read by the scalar loop.
    pub has_gap: bool,
    /// How many early exits come before it.
    pub exits_before: usize,
    pub lane: Type,
}

/// The address `base + counter`.
#[derive(Clone)]
pub struct Packed {
    pub base: Linear,
    pub counter: Term,
    /// The counter's place in [`Graph::carried`].
    pub index: usize,
    pub access: Access,
}

/// The addresses `base + indices * scale`.
#[derive(Clone)]
pub struct Indexed {
    pub base: Linear,
    pub indices: Node,
    pub scale: u32,
    pub access: Access,
}

pub enum Store {
    /// `value` and `mask` are in order of address.
    Window {
        window: Window,
        value: Node,
        mask: Option<Node>,
    },
    Compress {
        place: Packed,
        value: Node,
        mask: Node,
    },
    Scatter {
        place: Indexed,
        value: Node,
        mask: Option<Node>,
    },
}

/// How to tell that a group of iterations takes an early exit.
pub enum Test {
    /// In exactly the active lanes.
    Lanes(Node),
    /// Not unless `counter + offset cc bound` for a value that [`Graph::carried`]`[index]` passes.
    Counter { index: usize, offset: i64, cc: IntCC, bound: Value },
}

/// How a group of iterations changes one carried value.
pub enum Update {
    /// The node gives the next parts of a reduction, the mask of a counter or a selection, or the
    /// values of a recurrence.
    By(Node),
    /// A sum gains the result of an opcode that adds neighbouring lanes into wider ones.
    Sum { opcode: passel_sdk::ir::Opcode, operands: [Node; 2], lane: Type },
}

pub struct Graph {
    pub nodes: Table<Node, NodeData>,
    /// The windows that are loaded.
    pub windows: Vec<Window>,
    pub stores: Vec<Store>,
    /// One for each early exit.
    pub tests: Vec<Test>,
    pub carried: Vec<Carried>,
    /// One for each of `carried`.
    pub updates: Vec<Update>,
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

    pub fn is_contiguous(&self) -> bool {
        self.stride() == self.lane.bytes().into()
    }
}
