//! Makes switches from chains of tests of one value, and simpler things from simple switches.

use super::{is_impossible, same_destination};
use passel_sdk::analysis::{Comparison, Range, low_bits};
use passel_sdk::ir::{
    Access, Block, Builder, Edge, Function, Inst, IntCC, Opcode, Type, Value, View, sign_extend,
};
use smallvec::SmallVec;

/// The most values of a range test that become cases.
const WIDEST_RANGE: u64 = 8;

pub fn simplify(func: &mut Function, block: Block, tables: bool) {
    let terminator = func.terminator(block);
    let _ = match func.view(terminator) {
        View::Branch(_) => join_ranges(func, block).or_else(|| join_cases(func, block)),
        View::Switch(_) => {
            let tests = Tests::of(func, block).expect("it is a switch");
            narrow(func, block, &tests)
                .or_else(|| as_range(func, block, &tests))
                .or_else(|| join_cases(func, block))
                .or_else(|| tables.then(|| as_table(func, block, &tests))?)
        }
        _ => None,
    };
}

/// A terminator that compares one integer with a few constants.
struct Tests {
    value: Value,
    cases: Vec<(u64, Edge)>,
    default: Edge,
}

/// The value that a branch tests, and the range for which it takes `edge`.
fn range_for(func: &Function, edge: Edge) -> Option<(Value, Range)> {
    let View::Branch(branch) = func.view(func.terminator(func.source(edge))) else { return None };
    let (value, range) =
        Comparison::of(func, branch.condition, edge == branch.if_true)?.as_range(func)?;
    func.ty(value).is_int().then_some((value, range?))
}

fn sibling(func: &Function, edge: Edge) -> Edge {
    func.outgoing(func.source(edge)).find(|&other| other != edge).expect("a branch has two edges")
}

impl Tests {
    fn of(func: &Function, block: Block) -> Option<Tests> {
        let terminator = func.terminator(block);
        if let View::Switch(switch) = func.view(terminator) {
            return Some(Tests {
                value: switch.value,
                cases: func.cases(terminator).collect(),
                default: switch.default,
            });
        }
        func.outgoing(block).find_map(|edge| {
            let (value, range) =
                range_for(func, edge).filter(|(_, range)| range.span < WIDEST_RANGE)?;
            let cases = (0..=range.span).map(|step| (range.shifted(step).first, edge)).collect();
            Some(Tests { value, cases, default: sibling(func, edge) })
        })
    }

    /// Ends `block` with these tests, in place of its terminator.
    fn install(&self, func: &mut Function, block: Block) {
        let old = func.terminator(block);
        let cases: Vec<(u64, Block)> =
            self.cases.iter().map(|&(case, edge)| (case, func.target(edge))).collect();
        let default = func.target(self.default);
        let new = func.before(old).switch(self.value, default, &cases);
        let sources = std::iter::once(self.default).chain(self.cases.iter().map(|&(_, edge)| edge));
        for (edge, source) in func.edges(new).zip(sources) {
            func.set_arguments(edge, &SmallVec::<[Value; 8]>::from(func.arguments(source)));
            func.set_weight(edge, func.weight(source));
        }
        replace_terminator(func, old);
    }
}

fn replace_terminator(func: &mut Function, old: Inst) {
    let tested = func.operands(old)[0];
    func.remove_inst(old);
    func.remove_if_dead(tested);
}

/// The block that only `edge` leads to, if it does nothing but test a value again.
fn next_test(func: &Function, edge: Edge) -> Option<Block> {
    let block = func.target(edge);
    let only_tests = |inst| {
        matches!(func.opcode(inst), Opcode::ICMP | Opcode::ADD)
            && func.uses(func.result(inst)).all(|place| {
                func.block_of(func.user(place)) == block && func.receiver(place).is_none()
            })
    };
    let is_small = func.insts(block).nth(3).is_none() && func.params(block).is_empty();
    (func.incoming_count(block) == 1
        && block != func.source(edge)
        && is_small
        && func.body(block).all(only_tests))
    .then_some(block)
}

/// `x < 5 || x > 9` as one test.
fn join_ranges(func: &mut Function, block: Block) -> Option<()> {
    let (shared, other, tested, range) = func.outgoing(block).find_map(|shared| {
        let second = next_test(func, sibling(func, shared))?;
        let twin = func.outgoing(second).find(|&edge| same_destination(func, edge, shared))?;
        let ((tested, first), (again, range)) = (range_for(func, shared)?, range_for(func, twin)?);
        Some((shared, sibling(func, twin), tested, first.union(range).filter(|_| tested == again)?))
    })?;
    let (old, second) = (func.terminator(block), func.source(other));
    branch_on(&mut func.before(old), range, tested, shared, other);
    replace_terminator(func, old);
    func.remove_block(second);
    Some(())
}

fn branch_on(b: &mut Builder, range: Range, value: Value, inside: Edge, outside: Edge) {
    let condition = range.emit_test(b, value);
    let [if_true, if_false] =
        [inside, outside].map(|edge| (b.target(edge), b.arguments(edge).to_vec()));
    b.branch_with(condition, (if_true.0, &if_true.1), (if_false.0, &if_false.1));
}

/// `x == 1 || x == 5` as a switch, which can become a bit test.
fn join_cases(func: &mut Function, block: Block) -> Option<()> {
    if !func.outgoing(block).take(2).any(|edge| next_test(func, edge).is_some()) {
        return None;
    }
    let mut first = Tests::of(func, block).filter(|tests| tests.cases.len() < 64)?;
    let next = next_test(func, first.default)?;
    let second = Tests::of(func, next).filter(|tests| tests.value == first.value)?;
    let shared = first.cases[0].1;
    if !second.cases.iter().all(|&(_, edge)| same_destination(func, edge, shared)) {
        return None;
    }
    let fresh: Vec<_> = second
        .cases
        .into_iter()
        .filter(|new| first.cases.iter().all(|old| old.0 != new.0))
        .collect();
    first.cases.extend(fresh);
    first.default = second.default;
    first.install(func, block);
    func.remove_block(next);
    Some(())
}

/// Switches on the value before it was extended, and drops cases that go to the default.
fn narrow(func: &mut Function, block: Block, tests: &Tests) -> Option<()> {
    let wide = func.ty(tests.value).bits();
    let (value, signed) = match func.view_of(tests.value) {
        View::Zext(op) if func.ty(op.operand).bits() >= 8 => (op.operand, false),
        View::Sext(op) if func.ty(op.operand).bits() >= 8 => (op.operand, true),
        _ => (tests.value, false),
    };
    let width = func.ty(value).bits();
    let fits = |case: u64| {
        if signed {
            sign_extend(case.into(), width) == sign_extend(case.into(), wide)
        } else {
            case <= low_bits(width)
        }
    };
    let matters =
        |&(case, edge): &(u64, Edge)| fits(case) && !same_destination(func, edge, tests.default);
    let cases: Vec<_> = tests.cases.iter().copied().filter(matters).collect();
    (value != tests.value || cases.len() != tests.cases.len())
        .then(|| Tests { value, cases, default: tests.default }.install(func, block))
}

/// The least range that holds every case, as signed numbers.
fn extent(func: &Function, tests: &Tests) -> Option<Range> {
    let width = func.ty(tests.value).bits();
    let numbers = tests.cases.iter().map(|&(case, _)| sign_extend(case.into(), width) as i64);
    let (least, most) = (numbers.clone().min()?, numbers.max()?);
    Some(
        Range::satisfying(IntCC::Ule, most.wrapping_sub(least) as u64, width)?
            .shifted(least as u64),
    )
}

/// Consecutive cases that go one way are a branch.
fn as_range(func: &mut Function, block: Block, tests: &Tests) -> Option<()> {
    let (&(_, first), old) = (tests.cases.first()?, func.terminator(block));
    let one_way = tests.cases.iter().all(|&(_, edge)| same_destination(func, edge, first));
    let range = extent(func, tests)
        .filter(|range| one_way && range.span == tests.cases.len() as u64 - 1)?;
    branch_on(&mut func.before(old), range, tests.value, first, tests.default);
    replace_terminator(func, old);
    Some(())
}

/// A dense switch whose cases only pass integer constants to one block loads them from tables.
fn as_table(func: &mut Function, block: Block, tests: &Tests) -> Option<()> {
    let (&(_, first), count) = (tests.cases.first()?, tests.cases.len() as u64);
    let join = func.target(first);
    let range = extent(func, tests).filter(|range| count >= 4 && range.span < 4 * count)?;
    let filler = if range.span < count || is_impossible(func, tests.default) {
        first
    } else {
        tests.default
    };
    let mut rows = vec![filler; range.span as usize + 1];
    let mask = low_bits(func.ty(tests.value).bits());
    tests
        .cases
        .iter()
        .for_each(|&(case, edge)| rows[(case.wrapping_sub(range.first) & mask) as usize] = edge);
    let varies = |position: usize| {
        rows.iter().any(|&row| func.arguments(row)[position] != func.arguments(first)[position])
    };
    let is_entry = |value| {
        func.const_bits(value).is_some()
            && (8..=64).contains(&func.ty(value).bits())
            && !func.ty(value).is_vector()
    };
    if rows.iter().any(|&row| func.target(row) != join) {
        return None;
    }
    let columns: Vec<usize> =
        (0..func.params(join).len()).filter(|&position| varies(position)).collect();
    if columns.is_empty()
        || !columns
            .iter()
            .all(|&column| rows.iter().all(|&row| is_entry(func.arguments(row)[column])))
    {
        return None;
    }

    let (old, lookup) = (func.terminator(block), func.add_block_after(block));
    let (mut arguments, location) = (func.arguments(first).to_vec(), func.location(old));
    let mut b = func.at_end(lookup);
    let index =
        b.located(location).binary_imm(Opcode::ADD, tests.value, range.first.wrapping_neg() as i64);
    let offset_type: Type = b.offset_type();
    let index = b.resize(offset_type, index, false);
    for column in columns {
        let ty = b.ty(arguments[column]);
        let entry = |&row: &Edge| {
            b.const_bits(b.arguments(row)[column])
                .unwrap_or_default()
                .to_le_bytes()
                .into_iter()
                .take(ty.bytes() as usize)
        };
        let bytes: Vec<u8> = rows.iter().flat_map(entry).collect();
        let (table, offset) =
            (b.data_address(&bytes, ty.bytes()), b.scale(index, ty.bytes().into()));
        let address = b.ptradd(table, offset);
        arguments[column] = b.load(ty, address, Access::aligned(ty.bytes()));
    }
    b.jump(join, &arguments);
    func.redirect(first, lookup, &[]);
    branch_on(&mut func.before(old), range, tests.value, first, tests.default);
    replace_terminator(func, old);
    Some(())
}
