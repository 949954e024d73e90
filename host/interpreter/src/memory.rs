//! The memory of one run: bounds, contents, and which accesses may overlap.

use passel_sdk::ir::{Access, AliasTag, Attributes, Symbol, SymbolKind, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::machine::{Machine, Stop};
use crate::value::{Byte, Lane, from_bytes, to_bytes};
use crate::world::{PAGE, Sharing};

#[derive(Default)]
pub struct Memory {
    /// What was written to exposed objects since the last call.
    pub exposed: FxHashMap<u64, Byte>,
    /// What was written to any other object.
    pub unexposed: FxHashMap<u64, Byte>,
    /// How many calls have had the chance to change exposed objects.
    pub epoch: u32,
    /// The size of each local, if it is known.
    locals: Vec<Option<u64>>,
    /// The symbol behind each of the world's objects that this run has named.
    symbols: FxHashMap<usize, Symbol>,
    /// How each byte that two arguments share has been accessed, and whether by a write.
    tags: FxHashMap<u64, SmallVec<[(AliasTag, bool); 2]>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Touch {
    Read,
    /// A read that may run past its object, to the end of a page.
    Speculate,
    Write,
}

/// What is known of the object at an address.
struct Region {
    /// Its place among the world's objects, unless it is a local.
    object: Option<usize>,
    sharing: Sharing,
    origin: u64,
    size: Option<u64>,
}

impl Machine<'_, '_> {
    pub fn new_local(&mut self, size: Option<u64>) -> Result<Lane, Stop> {
        let (first, count) = (self.world.first_local_region(), self.memory.locals.len() as u64);
        if count == first || size.is_some_and(|size| size >> (self.world.region_bits() - 1) != 0) {
            return Err(Stop::Unsupported("very many or very large locals".to_owned()));
        }
        self.memory.locals.push(size);
        Ok(Lane { local: true, ..Lane::new(self.world.middle_of(first + count).into()) })
    }

    pub fn address_of(&mut self, symbol: Symbol) -> Result<Lane, Stop> {
        let data = &self.program.declarations[symbol];
        if data.kind == SymbolKind::Alias {
            return Err(Stop::Unsupported("an alias".to_owned()));
        }
        let sharing = match data.is_local() {
            _ if data.has(Attributes::CONSTANT) || data.kind != SymbolKind::Data => {
                Sharing::Constant
            }
            true if self.program.whole => Sharing::Hidden,
            true => Sharing::Private,
            false => Sharing::Exposed,
        };
        let address = self.world.object(
            &format!("@{}", data.name),
            sharing,
            (data.size != 0).then_some(data.size),
        );
        let index = self
            .world
            .object_at(address)
            .ok_or_else(|| Stop::Unsupported("very many objects".to_owned()))?;
        self.memory.symbols.insert(index, symbol);
        // Equal constants may be merged, so their addresses are no more comparable than a local's.
        Ok(Lane { local: data.has(Attributes::MERGEABLE), ..Lane::new(address.into()) })
    }

    /// The symbol that starts at `address`.
    pub fn symbol_at(&self, address: u64) -> Option<Symbol> {
        let index = self
            .world
            .object_at(address)
            .filter(|&index| self.world.objects[index].origin == address)?;
        self.memory.symbols.get(&index).copied()
    }

    fn region(&self, address: u64) -> Option<Region> {
        if let Some(index) = self.world.object_at(address) {
            let object = &self.world.objects[index];
            return Some(Region {
                object: Some(index),
                sharing: object.sharing,
                origin: object.origin,
                size: object.size,
            });
        }
        let region = address >> self.world.region_bits();
        let size = *self
            .memory
            .locals
            .get(region.checked_sub(self.world.first_local_region())? as usize)?;
        Some(Region {
            object: None,
            sharing: Sharing::Hidden,
            origin: self.world.middle_of(region),
            size,
        })
    }

    /// How many bytes of a local or constant of known size follow `address`, and whether they may change.
    pub fn owned_bytes(&self, address: u64) -> Option<(u64, bool)> {
        let region = self
            .region(address)
            .filter(|region| matches!(region.sharing, Sharing::Hidden | Sharing::Constant))?;
        let rest = (region.origin + region.size?)
            .checked_sub(address)
            .filter(|_| address >= region.origin)?;
        let is_global = region.object.is_some_and(|index| self.memory.symbols.contains_key(&index));
        Some((rest, region.sharing == Sharing::Hidden && !is_global))
    }

    pub fn leaves_object(&self, from: u64, to: u64) -> bool {
        let Some(region) = self.region(from) else { return !self.world.frozen };
        (from ^ to) >> self.world.region_bits() != 0
            || region.size.is_some_and(|size| to < region.origin || to > region.origin + size)
    }

    /// Checks an access of `size` bytes, and for the old version notes what it proves.
    pub fn touch(
        &mut self,
        address: u64,
        size: u64,
        access: Access,
        touch: Touch,
    ) -> Result<(), Stop> {
        let verb = if touch == Touch::Write { "writes" } else { "reads" };
        let undefined = |machine: &Self, why: &str| {
            Err(Stop::Undefined(format!(
                "{verb} {size} bytes at {}, {why}",
                machine.world.place(address)
            )))
        };
        let end = address.saturating_add(size);
        let Some(region) =
            self.region(address).filter(|_| (address ^ end) >> self.world.region_bits() == 0)
        else {
            return undefined(self, "where there is no object");
        };
        if !address.is_multiple_of(access.align().into()) {
            return undefined(self, &format!("which is not aligned to {}", access.align()));
        }
        if touch == Touch::Write && region.sharing == Sharing::Constant {
            return undefined(self, "which is constant");
        }
        let bounds =
            match (region.size, region.object.map(|index| &mut self.world.objects[index].proven)) {
                (Some(size), _) => Some((region.origin, region.origin + size)),
                (None, None) => Some((address, end)),
                (None, Some(proven)) if self.world.frozen => *proven,
                (None, Some(proven)) => {
                    let (low, high) = proven.unwrap_or((region.origin, region.origin));
                    Some(*proven.insert((low.min(address), high.max(end))))
                }
            };
        let within = bounds.is_some_and(|(low, high)| match touch {
            Touch::Speculate => address >= low / PAGE * PAGE && end <= high.next_multiple_of(PAGE),
            _ => address >= low && end <= high,
        });
        if !within {
            return undefined(
                self,
                if region.size.is_some() {
                    "outside its object"
                } else {
                    "where its object need not reach"
                },
            );
        }
        if !self.world.frozen
            && region.object.is_some_and(|index| self.world.objects[index].overlapped)
        {
            let this = (access.tag, touch == Touch::Write);
            for byte in address..end {
                let earlier = self.memory.tags.entry(byte).or_default();
                if earlier.iter().any(|&other| conflict(this, other)) {
                    return undefined(self, "against its alias tag");
                }
                if !earlier.contains(&this) {
                    earlier.push(this);
                }
            }
        }
        Ok(())
    }

    /// The bytes of `count` scalars of type `lane`, from an address that has been checked.
    pub fn read(&mut self, address: u64, count: u64, lane: Type) -> Result<Vec<Byte>, Stop> {
        let Some(region) = self.region(address) else { return Ok(Vec::new()) };
        let exposed = region.sharing == Sharing::Exposed;
        let epoch = if exposed { self.memory.epoch } else { 0 };
        let stride = u64::from(lane.bytes());
        let symbol = region.object.and_then(|index| self.memory.symbols.get(&index));
        let declarations = self.program.declarations;
        let initialized = symbol.map(|&symbol| &declarations[symbol]).filter(|data| {
            data.is_final() && matches!(region.sharing, Sharing::Constant | Sharing::Hidden)
        });

        let mut bytes = Vec::new();
        for place in address..address + count * stride {
            let written = if exposed { &self.memory.exposed } else { &self.memory.unexposed };
            let offset = place.wrapping_sub(region.origin);
            let outside = region.size.is_some_and(|size| offset >= size);
            bytes.push(if let Some(&byte) = written.get(&place) {
                byte
            } else if outside || region.object.is_none() || region.sharing == Sharing::Result {
                Byte { open: 0xff, ..Byte::new(self.random.next() as u8) }
            } else if let Some(data) = initialized {
                match data.initializer.relocation_within(offset, 1) {
                    None => Byte::new(data.initializer.byte(offset)),
                    Some(relocation) => {
                        let mut target = self.address_of(relocation.symbol)?;
                        if let Some(minus) = relocation.minus.get() {
                            target.bits = target.bits.wrapping_sub(self.address_of(minus)?.bits);
                        }
                        target.bits = target.bits.wrapping_add_signed(relocation.addend.into());
                        to_bytes(&[target], relocation.ty.bits())
                            [(offset - relocation.offset) as usize]
                    }
                }
            } else {
                if self.world.peek(epoch, place).is_none() {
                    self.world.invent(epoch, place - (place - address) % stride, lane);
                }
                Byte::new(self.world.peek(epoch, place).expect("it was just invented"))
            });
        }
        self.spend(count / 8)?;
        Ok(bytes)
    }

    /// A checked read of one scalar.
    pub fn read_lane(&mut self, address: u64, ty: Type, access: Access) -> Result<Lane, Stop> {
        self.touch(address, ty.bytes().into(), access, Touch::Read)?;
        Ok(from_bytes(&self.read(address, 1, ty)?, 1, ty.bits())[0])
    }

    /// A checked write.
    pub fn write(&mut self, address: u64, bytes: &[Byte], access: Access) -> Result<(), Stop> {
        self.touch(address, bytes.len() as u64, access, Touch::Write)?;
        let exposed = self.region(address).is_some_and(|region| region.sharing == Sharing::Exposed);
        let written = if exposed { &mut self.memory.exposed } else { &mut self.memory.unexposed };
        written.extend((address..).zip(bytes.iter().copied()));
        self.spend(bytes.len() as u64 / 8)
    }
}

/// Whether two accesses of one byte break what their tags promise.
fn conflict((a, a_writes): (AliasTag, bool), (b, b_writes): (AliasTag, bool)) -> bool {
    let differ = |x: u16, y: u16| x != 0 && y != 0 && x != y;
    let scoped = a.scope != 0 && a.scope == b.scope && a.base != b.base;
    (a_writes || b_writes) && (differ(a.class, b.class) || differ(a.field, b.field) || scoped)
}
