//! Makes IR smaller for as long as it still shows a fault.
//!
//! Each way of shrinking numbers the places where it could apply, and is tried on large batches of
//! them and then on smaller ones. None need keep the IR's meaning, or even keep it valid: the test
//! turns down what no longer fails in the same way.

use std::ops::Range;
use std::time::{Duration, Instant};

use passel_sdk::abi::guard;
use passel_sdk::ir::text::{parse_module, print_module};
use passel_sdk::ir::{Function, Inst, Location, Module, Opcode, Param, Type, Value};
use rustc_hash::FxHashSet;

const PATIENCE: Duration = Duration::from_secs(120);

/// Says, of each place that a way of shrinking comes to, whether to apply it there.
struct Places {
    count: usize,
    chosen: Range<usize>,
}

impl Places {
    fn next(&mut self) -> bool {
        self.count += 1;
        self.chosen.contains(&(self.count - 1))
    }
}

struct Shrinker<'a> {
    text: String,
    pointer: Type,
    still_fails: &'a mut dyn FnMut(&str) -> bool,
    deadline: Instant,
}

pub fn shrink(text: &str, pointer: Type, still_fails: &mut dyn FnMut(&str) -> bool) -> String {
    let mut shrinker = Shrinker {
        text: text.to_owned(),
        pointer,
        still_fails,
        deadline: Instant::now() + PATIENCE,
    };
    let ways: [fn(&mut Function, &mut Places); 8] = [
        return_early,
        |func, places| keep_one_edge(func, places, 0),
        |func, places| keep_one_edge(func, places, 1),
        |func, places| remove_instructions(func, places, Function::zero),
        |func, places| remove_instructions(func, places, new_parameter),
        remove_parameters,
        merge_blocks,
        forget_locations,
    ];
    loop {
        let start = shrinker.text.clone();
        shrinker.bisect(|text, places| Some(drop_unused_declarations(text, places)));
        shrinker.on_module(|module, places| module.functions.retain(|_| !places.next()));
        for way in ways {
            shrinker.on_module(|module, places| {
                module.functions.iter_mut().for_each(|func| way(func, places))
            });
        }
        // This alone works on machine IR. On IR it only has declarations left to do, so it waits.
        if shrinker.text == start {
            shrinker.bisect(|text, places| {
                Some(
                    text.lines().filter(|_| !places.next()).flat_map(|line| [line, "\n"]).collect(),
                )
            });
            return shrinker.text;
        }
    }
}

impl Shrinker<'_> {
    fn on_module(&mut self, way: impl Fn(&mut Module, &mut Places)) {
        let pointer = self.pointer;
        self.bisect(|text, places| {
            let mut module = parse_module(text, pointer).ok()?;
            // An edit that leaves the IR too broken to print is just one more that does not work.
            let outcome = guard(|| {
                way(&mut module, places);
                for func in &mut module.functions {
                    func.remove_unreachable_blocks();
                    func.compact();
                }
                Ok(print_module(&module).to_string())
            });
            outcome.ok().into_option()
        });
    }

    fn bisect(&mut self, way: impl Fn(&str, &mut Places) -> Option<String>) {
        let attempt = |text: &str, chosen| {
            let mut places = Places { count: 0, chosen };
            (way(text, &mut places), places.count)
        };
        let mut batch = attempt(&self.text, 0..0).1;
        while batch > 0 {
            let mut start = 0;
            while Instant::now() < self.deadline {
                let (candidate, count) = attempt(&self.text, start..start + batch);
                if start >= count {
                    break;
                }
                match candidate
                    .filter(|text| weight(text) < weight(&self.text) && (self.still_fails)(text))
                {
                    Some(smaller) => self.text = smaller,
                    None => start += batch,
                }
            }
            batch /= 2;
        }
    }
}

fn weight(text: &str) -> (usize, usize) {
    (text.lines().filter(|line| !line.is_empty()).count(), text.len())
}

/// Drops the symbols that no body names, and as a second place, all initializers.
fn drop_unused_declarations(text: &str, places: &mut Places) -> String {
    let (declarations, bodies) = text.split_at(text.find("\ndefine ").unwrap_or(text.len()));
    fn name(rest: &str) -> &str {
        rest.split([' ', ',', '(', ')', '\n']).next().unwrap_or_default()
    }
    let used: FxHashSet<&str> = bodies.split('@').map(name).collect();
    if !places.next() {
        return text.to_owned();
    }
    let without_contents = places.next();
    let mut keeping = true;
    let kept = declarations.lines().filter(|line| {
        if line.starts_with(' ') {
            return keeping && !without_contents && !line.contains('@');
        }
        keeping = line.starts_with("label")
            || line.split_once('@').is_none_or(|(_, rest)| used.contains(name(rest)));
        keeping
    });
    kept.flat_map(|line| [line, "\n"]).chain([bodies]).collect()
}

fn terminators(func: &Function) -> Vec<Inst> {
    func.blocks().map(|block| func.terminator(block)).collect()
}

fn return_early(func: &mut Function, places: &mut Places) {
    for terminator in terminators(func) {
        if func.opcode(terminator) != Opcode::RETURN && places.next() {
            let block = func.block_of(terminator);
            let types: Vec<Type> = func.signature.results.iter().map(|result| result.ty).collect();
            let zeros: Vec<Value> = types.into_iter().map(|ty| func.zero(ty)).collect();
            func.remove_inst(terminator);
            func.at_end(block).ret(&zeros);
        }
    }
}

fn keep_one_edge(func: &mut Function, places: &mut Places, which: usize) {
    for terminator in terminators(func) {
        let edges: Vec<_> = func.edges(terminator).collect();
        if edges.len() > 1 && places.next() {
            func.keep_only_edge(edges[which]);
        }
    }
}

/// Removes instructions, and gives their users what `substitute` makes.
fn remove_instructions(
    func: &mut Function,
    places: &mut Places,
    substitute: fn(&mut Function, Type) -> Value,
) {
    let body: Vec<Inst> = func.blocks().flat_map(|block| func.body(block)).collect();
    for inst in body.into_iter().filter(|_| places.next()) {
        for result in func.results(inst) {
            if func.use_count(result) > 0 {
                let value = substitute(func, func.ty(result));
                func.replace_uses(result, value);
            }
        }
        func.remove_inst(inst);
    }
}

fn new_parameter(func: &mut Function, ty: Type) -> Value {
    func.signature.params.push(Param::new(ty));
    func.add_param(func.entry(), ty)
}

fn remove_parameters(func: &mut Function, places: &mut Places) {
    for block in func.blocks().collect::<Vec<_>>() {
        let params = func.params(block).to_vec();
        let doomed: Vec<Value> = params.iter().copied().filter(|_| places.next()).collect();
        for &param in &doomed {
            let zero = func.zero(func.ty(param));
            func.replace_uses(param, zero);
        }
        if block == func.entry() {
            let mut kept = params.iter().map(|param| !doomed.contains(param));
            func.signature.params.retain(|_| kept.next() == Some(true));
        }
        func.retain_params(block, |_, param| !doomed.contains(&param));
    }
}

fn merge_blocks(func: &mut Function, places: &mut Places) {
    for block in func.blocks().collect::<Vec<_>>() {
        let Some(edge) = func.only_incoming(block).filter(|&edge| func.source(edge) != block)
        else {
            continue;
        };
        if func.opcode(func.terminator(func.source(edge))) == Opcode::JUMP && places.next() {
            func.merge_along(edge);
        }
    }
}

fn forget_locations(func: &mut Function, places: &mut Places) {
    if places.next() {
        func.location = Location::UNKNOWN;
        func.all_insts()
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|inst| func.set_location(inst, Location::UNKNOWN));
    }
}
