//! Vectorizes straight-line code, from stores that lie side by side up to what they are made of.
//!
//!     before                       after
//!     store p, (load q) + 3        store p, (load <2 x i64> q) + [3, 8]
//!     store p + 8, (load q + 8) + 8
//!
//! The vector code goes where the last store was. That is legal when no store, and no load, passes
//! an access that it may conflict with on the way there. Worthwhile when it costs less than the
//! scalar code that it makes dead.

mod tree;

use passel_sdk::analysis::{Aliasing, Linear, MemoryRef, decompose};
use passel_sdk::ir::{
    Access, Attributes, Block, Effects, Function, Inst, Param, Type, Value, ValueDef, View,
};
use passel_sdk::plugin::{Context, Pass, Property};
use passel_sdk_vector::Costs;
use passel_sdk_vector::bundle::{Bundle, lane_of};
use rustc_hash::FxHashMap;
use tree::Tree;

const PASS: Pass =
    Pass::function("slp", "Vectorizes straight-line code", run).breaks(&[Property::LCSSA]);

passel_sdk::export_plugin! { passes: [PASS] }

/// In bits. Wider registers cost more to start and stop using than a few stores gain.
const WIDEST_GROUP: u32 = 256;
/// How far an access may move, in instructions.
const REACH: usize = 512;

/// What the groups of one block share.
struct Packer<'a> {
    cx: &'a Context<'a>,
    costs: Costs,
    aliasing: Aliasing<'a>,
    /// The vectors made so far, by the scalars in their lanes.
    packed: FxHashMap<Bundle, Value>,
}

fn run(cx: &mut Context, func: &mut Function) {
    if cx.target().vectors().min_bits == 0
        || cx.declarations()[func.symbol].has(Attributes::STRICT_FLOAT)
    {
        return;
    }
    let mut packer = None;
    for block in func.blocks().collect::<Vec<_>>() {
        for run in runs(func, block) {
            let new = || Packer {
                cx,
                costs: Costs::new(cx.target()),
                aliasing: cx.analyses().aliasing(cx.declarations(), func),
                packed: FxHashMap::default(),
            };
            packer.get_or_insert_with(new).pack_run(func, &run);
        }
        packer.iter_mut().for_each(|packer| packer.packed.clear());
    }
}

/// The block's plain stores in runs, each of one type at consecutive addresses.
fn runs(func: &Function, block: Block) -> Vec<Vec<Inst>> {
    let describe = |inst| match func.view(inst) {
        View::Store(store) if store.access.is_plain() => Some((
            inst,
            store.address,
            lane_of(func.ty(store.value)).ok().filter(|&lane| lane != Type::I1)?,
        )),
        _ => None,
    };
    let stores: Vec<_> = func.body(block).filter_map(describe).collect();
    if stores.len() < 2 {
        return Vec::new();
    }
    let mut stores: Vec<(Linear, Type, Inst)> = stores
        .into_iter()
        .filter(|&(_, address, _)| !is_passed_by_value(func, decompose(func, address).0))
        .map(|(inst, address, lane)| (Linear::of(func, address), lane, inst))
        .collect();
    stores.sort_by(|a, b| (&a.0.terms, a.0.constant).cmp(&(&b.0.terms, b.0.constant)));
    let runs =
        stores.chunk_by(|a, b| a.1 == b.1 && b.0.distance_from(&a.0) == Some(a.1.bytes().into()));
    let mut runs: Vec<Vec<Inst>> = runs
        .filter(|run| run.len() > 1)
        .map(|run| run.iter().map(|store| store.2).collect())
        .collect();
    runs.sort_unstable();
    runs
}

/// Whether `address` is that of a small aggregate argument or result. Its words are about to be
/// kept in ordinary registers, unless they are stored as a vector.
fn is_passed_by_value(func: &Function, address: Value) -> bool {
    const MOST_USES: usize = 16;
    let is_small = |param: &Param| {
        let size = param.aggregate.as_ref().map(|aggregate| aggregate.size);
        size.into_option().is_some_and(|size| size <= 2 * u64::from(func.offset_type().bytes()))
    };
    let passes = |user| {
        let View::Call(call) = func.view(user) else { return false };
        let mut pairs = call.arguments.iter().zip(&func.call_signature(call.signature).params);
        pairs.any(|(&argument, param)| argument == address && is_small(param))
    };
    match func.def(address) {
        ValueDef::Param(block, position) => {
            block == func.entry() && is_small(&func.signature.params[position])
        }
        ValueDef::Slot(_) => func.users(address).take(MOST_USES).any(passes),
        _ => false,
    }
}

impl Packer<'_> {
    /// Takes the widest group that pays from the front of `run`, and so on.
    fn pack_run(&mut self, func: &mut Function, mut run: &[Inst]) {
        let lane = lane_of(func.ty(func.operands(run[0])[1])).expect("runs have lanes");
        while run.len() > 1 {
            let most = run.len().min((WIDEST_GROUP / lane.bits()) as usize);
            let mut widths = (1..=most.max(1).ilog2()).rev().map(|log| 1 << log);
            let taken = widths.find(|&width| self.pack(func, &run[..width], lane).is_some());
            run = &run[taken.unwrap_or(1)..];
        }
    }

    fn pack(&mut self, func: &mut Function, stores: &[Inst], lane: Type) -> Option<()> {
        let follows = |&store: &Inst| {
            std::iter::successors(func.next_inst(store), |&inst| func.next_inst(inst)).take(REACH)
        };
        let last = stores
            .iter()
            .find(|store| !follows(store).any(|later| stores.contains(&later)))
            .copied()?;
        let values: Bundle = stores.iter().map(|&store| func.operands(store)[1]).collect();
        let tree = Tree::grow(self, func, &values, stores, last);
        if !tree.pays(self, func, lane)
            || !stores.iter().all(|&store| self.can_sink(func, store, last, stores))
        {
            return None;
        }
        let access = stores.iter().map(|&store| func.access(store)).reduce(Access::merge)?;
        let (address, mut b) = (func.operands(stores[0])[0], func.before(last));
        self.cx
            .applied(b.location(last), format_args!("joined {} stores of `{lane}`", stores.len()));
        let vector = tree.emit(self, &mut b);
        b.store(address, vector, access);
        for (&store, value) in stores.iter().zip(values) {
            func.remove_inst(store);
            func.remove_if_dead(value);
        }
        Some(())
    }

    /// Whether an access can move down to `last`, given that the stores of `group` do.
    fn can_sink(&self, func: &Function, access: Inst, last: Inst, group: &[Inst]) -> bool {
        let written = MemoryRef::written_by(func, access);
        let Some(memory) = written.or(MemoryRef::read_by(func, access)) else { return false };
        for inst in std::iter::successors(Some(access), |&inst| func.next_inst(inst)).take(REACH) {
            if inst == last {
                return true;
            } else if group.contains(&inst) {
                continue;
            }
            let is_read = written.is_some() && self.aliasing.may_read(func, inst, memory);
            if is_read
                || func.effects(inst).contains(Effects::ORDERED)
                || self.aliasing.may_write(func, inst, memory)
            {
                return false;
            }
        }
        false
    }
}
