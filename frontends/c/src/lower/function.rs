//! One function: its entry, its blocks, and how it returns.

use super::ModuleLowering;
use super::place::Place;
use crate::ast::{Body, CleanupId, ExprId, GlobalId, LocalId, Unit};
use crate::diagnostics::Warning;
use crate::source::Loc;
use crate::types::{CONST, Type, Types};
use passel_sdk::ir::{self, Block, Builder, Function, Interface, Note, Subject, Symbol, Value};

pub struct Lowering<'a, 'f> {
    pub module: &'f mut ModuleLowering<'a>,
    pub unit: &'a Unit,
    pub types: &'a Types,
    pub body: &'f Body,
    pub b: Builder<'f>,
    /// Whether control can get to the end of the current block. If not, it is dropped in the end.
    pub is_reachable: bool,
    /// What each enclosing `Let` and `Update` has bound, innermost last.
    pub bound: Vec<(ExprId, Binding)>,
    pub cleanup: CleanupId,
    pub result: Type,
    /// Where an aggregate result goes.
    pub result_address: Option<Value>,
    /// The block that makes the function's one indirect jump, to its parameter.
    pub dispatch: Option<Block>,
    /// The scalar parameters that never change. Reading them needs no load, so even without
    /// optimization an inlined constant reaches an `asm` that needs one.
    pub constant_parameters: Vec<(LocalId, Value)>,
}

#[derive(Clone, Copy)]
pub enum Binding {
    Value(Value),
    Aggregate(Place),
}

pub fn lower(module: &mut ModuleLowering, id: GlobalId, symbol: Symbol, body: &Body) -> Function {
    let (unit, types) = (module.unit, &module.unit.types);
    let global = &unit.globals[id];
    let declared = types.signature(global.ty).expect("a function has a function type");
    let parameters = body.parameters.iter().map(|&local| unit.locals[local].ty);
    let fixed = declared.is_variadic.then_some(body.parameters.len());
    let mut function = Function::new(
        symbol,
        types.lower_signature(declared, parameters, fixed),
        types.ir(Type::VOID_POINTER),
    );
    function.location = module.location(global.loc);
    function.signature.interface |= global.attributes.body_interface;
    let interface = function.signature.interface;
    if interface.contains(Interface::NEW_ZA | Interface::SHARES_ZA) {
        module
            .diagnostics
            .error(global.loc, "a function cannot both share ZA and have a new one".into());
    }
    let asked = global.attributes.target.map(|target| unit.strings[target].as_str());
    let implied = (interface.body_mode() != Interface::NONE).then_some("streaming-compatible");
    let options: Vec<&str> = asked.into_iter().chain(implied).collect();
    if !options.is_empty() {
        function.set_note(Subject::FUNCTION, Note::TARGET, &options.join(","));
    }
    let entry = function.entry();
    let mut arguments = function.params(entry).to_vec().into_iter();
    let mut lowering = Lowering {
        module,
        unit,
        types,
        body,
        b: function.at_end(entry),
        is_reachable: true,
        bound: Vec::new(),
        cleanup: CleanupId::NONE,
        result: declared.result,
        result_address: if types.is_returned_in_memory(declared.result) {
            arguments.next()
        } else {
            None
        },
        dispatch: None,
        constant_parameters: Vec::new(),
    };
    lowering.at(global.loc);
    for &local in &body.parameters {
        let ty = unit.locals[local].ty;
        if lowering.is_tuple(ty) {
            let place = lowering.local_place(local);
            lowering.store_tuple(place, arguments.by_ref());
            continue;
        }
        let argument = arguments.next().expect("the signature has each parameter");
        if types.is_aggregate(types.as_passed(ty)) {
            lowering.module.locals[local] = argument;
        } else {
            let place = lowering.local_place(local);
            let access = if types.is_aggregate(ty) {
                ir::Access::aligned(place.access.align())
            } else {
                place.access
            };
            lowering.b.store(place.address, argument, access);
            if ty.qualifiers() == CONST
                && types.is_integer(ty)
                && global.attributes.symbol.contains(ir::Attributes::ALWAYS_INLINE)
            {
                lowering.constant_parameters.push((local, argument));
            }
        }
    }
    lowering.statement(body.statement);
    lowering.at(body.end);
    let (last, is_main) = (lowering.b.block(), global.name == "main");
    lowering.return_nothing(is_main);
    lowering.finish_dispatch(body);
    function.remove_unreachable_blocks();
    if !function.is_block_removed(last) && !types.is_void(declared.result) && !is_main {
        module.diagnostics.warn(
            Warning::ReturnType,
            body.end,
            format!("control can reach the end of '{}' without returning a value", global.name),
        );
    }
    // The host would do this later, when the function has left the cache.
    function.compact();
    function
}

impl Lowering<'_, '_> {
    /// Gives later instructions this location.
    #[inline]
    pub fn at(&mut self, loc: Loc) {
        let location = self.module.location(loc);
        self.b.located(location);
    }

    pub fn ty(&self, expr: ExprId) -> Type {
        self.unit.exprs[expr].ty
    }

    /// Goes on in `block`. Every edge to it from earlier code must be there already.
    pub fn start(&mut self, block: Block) {
        self.b.move_block_to_end(block);
        self.b.switch_to(block);
        self.is_reachable = self.b.incoming_count(block) > 0;
    }

    /// Ends the current block with a jump, if control can get here.
    pub fn jump(&mut self, target: Block, arguments: &[Value]) {
        if self.is_reachable {
            self.b.jump(target, arguments);
        } else {
            self.b.unreachable();
        }
    }

    /// After a terminator, goes on in a block that nothing leads to.
    pub fn start_dead_block(&mut self) {
        let block = self.b.add_block();
        self.start(block);
    }

    /// Falls into `block`.
    pub fn enter(&mut self, block: Block) {
        self.jump(block, &[]);
        self.start(block);
    }

    /// Returns without a value of the program's, which is fine so long as the caller uses none.
    pub fn return_nothing(&mut self, as_zero: bool) {
        let results: Vec<_> = self.b.signature.results.iter().map(|result| result.ty).collect();
        let values: Vec<_> = results
            .into_iter()
            .map(|ty| if as_zero { self.b.zero(ty) } else { self.b.undef(ty) })
            .collect();
        self.b.ret(&values);
    }

    pub fn dispatch_block(&mut self) -> Block {
        *self.dispatch.get_or_insert_with(|| {
            let (block, pointer) = (self.b.add_block(), self.b.pointer_type());
            self.b.add_param(block, pointer);
            block
        })
    }

    fn finish_dispatch(&mut self, body: &Body) {
        let Some(dispatch) = self.dispatch else { return };
        self.start(dispatch);
        let targets: Vec<_> = body
            .indirect_targets
            .iter()
            // A label in an operand that is never evaluated has no block.
            .filter_map(|&label| {
                self.module.blocks[label]
                    .get()
                    .map(|block| (self.module.label_symbol(label), block))
            })
            .collect();
        if targets.is_empty() {
            self.b.unreachable();
        } else {
            let address = self.b.params(dispatch)[0];
            self.b.indirect_jump(address, &targets);
        }
    }
}
