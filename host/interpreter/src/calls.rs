//! Calls: into a known body, of a library routine that passes understand, or to the outside.

use std::mem::take;

use passel_sdk::ir::{
    Access, Attributes, Flags, Function, Inst, Opcode, Param, ParamFlags, Signature, Type,
    ValueDef, truncate,
};

use crate::behaviour::{Event, Observed};
use crate::machine::{Machine, Stop};
use crate::memory::Touch;
use crate::value::{Byte, Lane, Lanes, Random};

/// How much of a local a callee is taken to read and write through a pointer to it.
const REACH: u64 = 256;

impl Machine<'_, '_> {
    /// Runs the call `inst` of `func`. `inputs` are the callee and then the arguments.
    pub fn call(
        &mut self,
        func: &Function,
        inst: Inst,
        signature: &Signature,
        inputs: &[Lanes],
    ) -> Result<Vec<Lanes>, Stop> {
        let arguments = signature.params.iter().zip(&inputs[1..]);
        let arguments = arguments
            .map(|(param, lanes)| self.release(lanes, param.ty))
            .collect::<Result<Vec<_>, _>>()?;
        if let ValueDef::Runtime(name) = func.def(func.operands(inst)[0]) {
            let name = func.runtime_name(name);
            let unknown = || Stop::Unsupported(format!("the routine `{name}`"));
            return self.library(name, signature, &arguments)?.ok_or_else(unknown);
        }
        let address = self.decide(inputs[0][0], "calls")? as u64;
        if self.world.object_at(address).is_none() {
            return Err(Stop::Undefined(format!("calls {}", self.world.place(address))));
        }
        let name = self.world.place(address);
        let symbol = self.symbol_at(address);
        if let Some(&body) = symbol.and_then(|symbol| self.program.bodies.get(&symbol)) {
            self.world.entered.insert(name);
            return self.call_body(body, signature, arguments);
        }
        if self.world.entered.contains(&name) {
            return Err(Stop::Unsupported("a call whose body was removed".to_owned()));
        }
        if let Some(results) = self.library(name.trim_start_matches('@'), signature, &arguments)? {
            return Ok(results);
        }
        let attributes =
            symbol.map_or(Attributes::NONE, |symbol| self.program.declarations[symbol].attributes);
        self.call_outside(name, attributes, func.flags(inst), signature, &arguments)
    }

    fn call_body(
        &mut self,
        body: &Function,
        signature: &Signature,
        mut arguments: Vec<Lanes>,
    ) -> Result<Vec<Lanes>, Stop> {
        let types = |params: &[Param]| params.iter().map(|param| param.ty).collect::<Vec<_>>();
        if types(&signature.params) != types(&body.signature.params)
            || types(&signature.results) != types(&body.signature.results)
        {
            return Err(Stop::Unsupported("a variadic or mismatched call".to_owned()));
        }
        for (param, argument) in signature.params.iter().zip(&mut arguments) {
            if let Some(size) = copied_size(param) {
                let copy = self.new_local(Some(size))?;
                self.block(
                    Opcode::MEMCPY,
                    copy,
                    argument[0],
                    Lane::new(size.into()),
                    Access::default(),
                )?;
                argument[0] = copy;
            }
        }
        self.enter(body, &arguments)
    }

    /// The routines that passes make and remove calls of.
    fn library(
        &mut self,
        name: &str,
        signature: &Signature,
        arguments: &[Lanes],
    ) -> Result<Option<Vec<Lanes>>, Stop> {
        let scalars: Vec<Lane> = arguments.iter().map(|lanes| lanes[0]).collect();
        let plain = Access::default();
        let result = match (name, &scalars[..]) {
            ("memcpy", &[to, from, size]) => {
                self.block(Opcode::MEMCPY, to, from, size, plain).map(|()| to)?
            }
            ("memmove", &[to, from, size]) => {
                self.block(Opcode::MEMMOVE, to, from, size, plain).map(|()| to)?
            }
            ("memset", &[to, byte, size]) => {
                self.block(Opcode::MEMSET, to, byte, size, plain).map(|()| to)?
            }
            ("strlen", &[text]) => {
                let mut length = 0;
                while self.byte_at(text, length)? != 0 {
                    length += 1;
                }
                Lane::new(length.into())
            }
            ("memcmp", &[left, right, size]) => self.compare_bytes(left, right, Some(size))?,
            ("strcmp", &[left, right]) => self.compare_bytes(left, right, None)?,
            _ => return Ok(None),
        };
        let typed = |param: &Param| {
            Lanes::from([Lane { bits: truncate(result.bits, param.ty.bits()), ..result }])
        };
        Ok(Some(signature.results.iter().map(typed).collect()))
    }

    fn byte_at(&mut self, start: Lane, offset: u64) -> Result<u128, Stop> {
        self.spend(1)?;
        let address = (self.decide(start, "reads at")? as u64).wrapping_add(offset);
        let byte = self.read_lane(address, Type::I8, Access::default())?;
        self.decide(byte, "compares")
    }

    /// Blocks of `size` bytes, all of which must exist, or strings.
    fn compare_bytes(&mut self, left: Lane, right: Lane, size: Option<Lane>) -> Result<Lane, Stop> {
        let limit = size.map(|size| self.decide(size, "compares a size that is")).transpose()?;
        let mut order = 0;
        for offset in 0..limit.map_or(u64::MAX, |limit| limit as u64) {
            let (a, b) = (self.byte_at(left, offset)?, self.byte_at(right, offset)?);
            order = if order == 0 { a.cmp(&b) as i128 } else { order };
            if limit.is_none() && (order != 0 || a == 0) {
                break;
            }
        }
        Ok(Lane::new(order as u128))
    }

    /// A callee that might do anything its attributes allow. What it does depends only on the
    /// seed and on its place among the calls, so both versions meet the same one.
    fn call_outside(
        &mut self,
        name: String,
        attributes: Attributes,
        flags: Flags,
        signature: &Signature,
        arguments: &[Lanes],
    ) -> Result<Vec<Lanes>, Stop> {
        if attributes.contains(Attributes::RETURNS_TWICE) {
            return Err(Stop::Unsupported("`setjmp`".to_owned()));
        }
        let constant = attributes.contains(Attributes::CONST) || flags.contains(Flags::CONST);
        let pure = constant || attributes.contains(Attributes::PURE) || flags.contains(Flags::PURE);
        let key = if pure {
            let lanes = arguments.iter().flatten().filter(|lane| !lane.local);
            let bits = lanes
                .map(|&lane| self.decide(Lane { poison: false, ..lane }, "passes"))
                .collect::<Result<Vec<_>, _>>()?;
            Random::keyed((self.world.seed, &name, bits, (!constant).then_some(self.memory.epoch)))
                .next()
        } else {
            let pairs = signature.params.iter().zip(arguments);
            let observed =
                pairs.map(|(param, lanes)| self.observe(param, lanes)).collect::<Result<_, _>>()?;
            let event = Event::new(format!("a call of {name}"), observed);
            self.events.push(Event {
                memory: Some((self.memory.epoch, take(&mut self.memory.exposed))),
                ..event
            });
            self.memory.epoch += 1;
            Random::keyed((self.world.seed, self.memory.epoch)).next()
        };
        if attributes.contains(Attributes::NORETURN) {
            return Err(Stop::Exited);
        }

        for (position, (param, lanes)) in signature.params.iter().zip(arguments).enumerate() {
            let address = lanes[0].bits as u64;
            let size = match (&param.aggregate.as_ref().into_option(), self.owned_bytes(address)) {
                (Some(aggregate), _) if param.flags.contains(ParamFlags::RESULT) => aggregate.size,
                (None, Some((size, true))) if !pure && param.ty.is_pointer() => size.min(REACH),
                _ => continue,
            };
            let mut random = Random::keyed((key, position));
            let small = |offset: u64| {
                Byte::new(if offset.is_multiple_of(8) { random.below(4) as u8 } else { 0 })
            };
            self.write(address, &(0..size).map(small).collect::<Vec<_>>(), Access::default())?;
        }
        let mut random = Random::keyed(key);
        let mut results = Vec::new();
        for &Param { ty, .. } in &signature.results {
            let mut lanes = Lanes::new();
            for _ in 0..self.world.lane_count(ty) {
                lanes.push(match attributes.contains(Attributes::MALLOC) && ty.is_pointer() {
                    true => self.new_local(None)?,
                    false => Lane::new(self.world.datum(ty.lane(), &mut random, |_| {
                        format!("*{name}()'{:04x}", key as u16)
                    })),
                });
            }
            results.push(lanes);
        }
        Ok(results)
    }

    /// What a callee can tell about an argument. Of a local, that is its contents, not its address.
    fn observe(&mut self, param: &Param, lanes: &Lanes) -> Result<Observed, Stop> {
        let address = lanes[0].bits as u64;
        let size = match (copied_size(param), self.owned_bytes(address)) {
            _ if param.flags.contains(ParamFlags::RESULT) => 0,
            (Some(size), _) => {
                self.touch(address, size, Access::default(), Touch::Read)?;
                size
            }
            (None, Some((size, _))) if param.ty.is_pointer() && lanes[0].local => size.min(REACH),
            _ => return Ok(Observed::Value(lanes.clone(), param.ty)),
        };
        self.read(address, size, Type::I8).map(Observed::Contents)
    }
}

/// The size of an aggregate that is passed by value.
fn copied_size(param: &Param) -> Option<u64> {
    let aggregate = param.aggregate.as_ref().into_option()?;
    (!param.flags.contains(ParamFlags::RESULT)).then_some(aggregate.size)
}
