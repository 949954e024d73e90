//! Lowers a `switch` to a search among ranges, bit tests and jump tables.
//!
//! A jump table stays a `switch`, whose cases count from zero and whose default is unreachable.

use passel_sdk::ir::{
    Block, Builder, Function, Inst, IntCC, Opcode, Type, Value, View, sign_extend,
};

use crate::legalizer::{Legalizer, Outcome};

/// A table needs this many ranges, and may have this many entries for each of its cases.
const MIN_TABLE_RANGES: usize = 4;
const MAX_ENTRIES_PER_CASE: i128 = 8;
const MAX_BIT_TEST_TARGETS: usize = 3;
/// This many clusters are tested in turn, rather than by halves.
const MAX_CHAIN: usize = 3;

pub fn is_table(func: &Function, inst: Inst) -> bool {
    let View::Switch(switch) = func.view(inst) else { return false };
    let ends_at_once = |block| {
        func.first_inst(block).is_some_and(|first| func.opcode(first) == Opcode::UNREACHABLE)
    };
    let count = func.cases(inst).len();
    count >= MIN_TABLE_RANGES
        && func.ty(switch.value) == func.offset_type()
        && ends_at_once(func.target(switch.default))
        && func.cases(inst).all(|(case, _)| case < count as u64)
}

/// The consecutive cases from `low` to `high`, which go to one block.
#[derive(Clone, Copy)]
struct Range {
    low: i128,
    high: i128,
    target: Block,
    weight: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Compare,
    BitTests,
    Table,
}

/// Neighbouring ranges that one method tells apart.
#[derive(Clone, Copy)]
struct Cluster<'a> {
    method: Method,
    ranges: &'a [Range],
}

impl Cluster<'_> {
    fn bounds(self) -> (i128, i128) {
        (self.ranges[0].low, self.ranges[self.ranges.len() - 1].high)
    }

    fn weight(self) -> u32 {
        self.ranges.iter().fold(0, |sum, range| sum.saturating_add(range.weight))
    }
}

fn total_weight(clusters: &[Cluster]) -> u32 {
    clusters.iter().fold(0, |sum, cluster| sum.saturating_add(cluster.weight()))
}

struct Lowering<'f> {
    b: Builder<'f>,
    value: Value,
    default: Block,
    default_weight: u32,
    /// Whether the value is certain to be one of the cases.
    is_exhaustive: bool,
}

pub fn lower(legalizer: &Legalizer, func: &mut Function, inst: Inst) -> Outcome {
    let View::Switch(switch) = func.view(inst) else { unreachable!("it is a switch") };
    let (block, location, bits) =
        (func.block_of(inst), func.location(inst), func.ty(switch.value).bits());
    let is_weighted = func.edges(inst).any(|edge| func.weight(edge) != 0);
    // Edges that pass the same arguments to the same block share one block that passes them.
    let mut passers = rustc_hash::FxHashMap::default();
    let mut destination = |func: &mut Function, edge| {
        let (target, arguments) = (func.target(edge), func.arguments(edge).to_vec());
        let weight = if is_weighted { func.weight(edge).max(1) } else { 1 };
        (
            if arguments.is_empty() {
                target
            } else {
                *passers.entry((target, arguments)).or_insert_with(|| func.split_edge(edge))
            },
            weight,
        )
    };
    let (default, default_weight) = destination(func, switch.default);
    let mut cases: Vec<_> =
        func.cases(inst).map(|(case, edge)| (sign_extend(case.into(), bits), edge)).collect();
    cases.sort_unstable();
    let mut ranges: Vec<Range> = Vec::new();
    for (case, edge) in cases {
        let (target, weight) = destination(func, edge);
        match ranges.last_mut() {
            _ if target == default => {}
            Some(last) if last.target == target && last.high + 1 == case => {
                (last.high, last.weight) = (case, last.weight.saturating_add(weight))
            }
            _ => ranges.push(Range { low: case, high: case, target, weight }),
        }
    }
    func.remove_inst(inst);

    let is_exhaustive =
        func.first_inst(default).is_some_and(|first| func.opcode(first) == Opcode::UNREACHABLE);
    let known = known_bounds(func, switch.value);
    let clusters = form_clusters(&ranges, legalizer.target.scalars().register_bits);
    let mut b = func.at_end(block);
    b.located(location);
    Lowering { b, value: switch.value, default, default_weight, is_exhaustive }
        .search(&clusters, known);
    Outcome::Done
}

fn known_bounds(func: &Function, value: Value) -> (i128, i128) {
    let bits = func.ty(value).bits();
    match func.view_of(value) {
        View::Zext(cast) => (0, (1 << func.ty(cast.operand).bits()) - 1),
        View::And(and) if let Some(mask @ 0..) = func.const_int(and.rhs) => (0, mask.into()),
        _ => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
    }
}

/// Takes the longest cluster that each first range can start.
fn form_clusters(mut ranges: &[Range], register_bits: u32) -> Vec<Cluster<'_>> {
    let all_cases: i128 = ranges.iter().map(|range| range.high - range.low + 1).sum();
    let mut clusters = Vec::new();
    while let Some(first) = ranges.first() {
        let (mut best, mut cases, mut targets) = ((Method::Compare, 1), 0, Vec::new());
        for (count, range) in (1..).zip(ranges) {
            let span = range.high - first.low + 1;
            if span > (all_cases * MAX_ENTRIES_PER_CASE).max(register_bits.into()) {
                break;
            }
            cases += range.high - range.low + 1;
            if targets.len() <= MAX_BIT_TEST_TARGETS && !targets.contains(&range.target) {
                targets.push(range.target);
            }
            if span <= register_bits.into()
                && targets.len() <= MAX_BIT_TEST_TARGETS
                && count > 2 * targets.len()
            {
                best = (Method::BitTests, count);
            } else if count >= MIN_TABLE_RANGES
                && span <= cases * MAX_ENTRIES_PER_CASE
                && span <= 64 * count as i128
            {
                best = (Method::Table, count);
            }
        }
        clusters.push(Cluster { method: best.0, ranges: &ranges[..best.1] });
        ranges = &ranges[best.1..];
    }
    clusters
}

impl Lowering<'_> {
    fn new_block(&mut self) -> Block {
        let current = self.b.block();
        self.b.add_block_after(current)
    }

    fn branch(&mut self, condition: Value, targets: [(Block, u32); 2]) {
        let branch = self.b.branch(condition, targets[0].0, targets[1].0);
        self.b
            .edges(branch)
            .zip(targets)
            .for_each(|(edge, (_, weight))| self.b.set_weight(edge, weight.max(1)));
    }

    /// Ends the current block with a search among `clusters`, for a value within `known`.
    fn search(&mut self, clusters: &[Cluster], known: (i128, i128)) {
        if clusters.len() > MAX_CHAIN {
            let (lower, upper) = clusters.split_at(clusters.len() / 2);
            let pivot = upper[0].bounds().0;
            let (above, below) = (self.new_block(), self.new_block());
            let is_below = self.b.icmp_imm(IntCC::Slt, self.value, pivot as i64);
            self.branch(is_below, [(below, total_weight(lower)), (above, total_weight(upper))]);
            self.b.switch_to(below);
            self.search(lower, (known.0, pivot - 1));
            self.b.switch_to(above);
            return self.search(upper, (pivot, known.1));
        }
        let mut clusters = clusters.to_vec();
        clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.weight()));
        if clusters.is_empty() {
            self.b.jump(self.default, &[]);
        }
        for (position, &cluster) in clusters.iter().enumerate() {
            let rest = &clusters[position + 1..];
            let next = if rest.is_empty() { self.default } else { self.new_block() };
            let known =
                if rest.is_empty() && self.is_exhaustive { cluster.bounds() } else { known };
            self.test_cluster(
                cluster,
                known,
                (next, total_weight(rest).saturating_add(self.default_weight)),
            );
            self.b.switch_to(next);
        }
    }

    fn test_cluster(&mut self, cluster: Cluster, known: (i128, i128), otherwise: (Block, u32)) {
        let (mut low, mut high) = cluster.bounds();
        // A few more entries or bits save the subtraction, and perhaps the bounds check.
        let spare = match cluster.method {
            Method::Compare => 0,
            Method::BitTests => i128::from(self.b.offset_type().bits()) - (high - low + 1),
            Method::Table => 4 + (high - low) / 2,
        };
        if (0..=spare).contains(&low) {
            low = 0;
        }
        if cluster.method == Method::Table
            && low <= known.0
            && (0..=spare).contains(&(known.1 - high))
        {
            high = known.1;
        }
        let is_single = low == high && cluster.method == Method::Compare;
        let offset = if low == 0 || is_single {
            self.value
        } else {
            self.b.binary_imm(Opcode::ADD, self.value, low.wrapping_neg() as i64)
        };
        let is_certain = low <= known.0 && known.1 <= high;
        let inside = match cluster.method {
            Method::Compare => cluster.ranges[0].target,
            _ => self.new_block(),
        };
        if is_certain {
            self.b.jump(inside, &[]);
        } else {
            let (cc, bound) = if is_single { (IntCC::Eq, low) } else { (IntCC::Ule, high - low) };
            let is_inside = self.b.icmp_imm(cc, offset, bound as i64);
            self.branch(is_inside, [(inside, cluster.weight()), otherwise]);
        }
        if cluster.method != Method::Compare {
            self.b.switch_to(inside);
            let word = self.b.offset_type();
            let index = self.b.resize(word, offset, false);
            match cluster.method {
                Method::Table => self.jump_table(cluster, index, (low, high)),
                _ => self.bit_tests(cluster, index, low, word),
            }
        }
    }

    fn jump_table(&mut self, cluster: Cluster, index: Value, (low, high): (i128, i128)) {
        let mut entries = vec![(self.default, 0); (high - low + 1) as usize];
        for range in cluster.ranges {
            let weight = (range.weight / (range.high - range.low + 1) as u32).max(1);
            entries[(range.low - low) as usize..=(range.high - low) as usize]
                .fill((range.target, weight));
        }
        let cases: Vec<(u64, Block)> = (0..).zip(entries.iter().map(|entry| entry.0)).collect();
        let nowhere = self.new_block();
        let switch = self.b.switch(index, nowhere, &cases);
        self.b
            .edges(switch)
            .skip(1)
            .zip(entries)
            .for_each(|(edge, (_, weight))| self.b.set_weight(edge, weight));
        self.b.switch_to(nowhere);
        self.b.unreachable();
    }

    fn bit_tests(&mut self, cluster: Cluster, index: Value, low: i128, word: Type) {
        let mut tests: Vec<(Block, u128, u32)> = Vec::new();
        for range in cluster.ranges {
            let bits = ((2u128 << (range.high - range.low)) - 1) << (range.low - low);
            match tests.iter_mut().find(|test| test.0 == range.target) {
                Some(test) => {
                    (test.1, test.2) = (test.1 | bits, test.2.saturating_add(range.weight))
                }
                None => tests.push((range.target, bits, range.weight)),
            }
        }
        tests.sort_by_key(|test| std::cmp::Reverse(test.2));
        let mut remaining = cluster.weight();
        for (position, &(target, bits, weight)) in (1..).zip(&tests) {
            let next = if position == tests.len() { self.default } else { self.new_block() };
            let bits = self.b.constant(word, bits);
            let shifted = self.b.lshr(bits, index);
            let bit = self.b.binary_imm(Opcode::AND, shifted, 1);
            let is_set = self.b.icmp_imm(IntCC::Ne, bit, 0);
            remaining = remaining.saturating_sub(weight);
            self.branch(
                is_set,
                [(target, weight), (next, remaining.saturating_add(self.default_weight))],
            );
            self.b.switch_to(next);
        }
    }
}
