//! One seeded input: arguments, and the memory outside the function, invented as it is read.
//!
//! Each object has a region of the address space to itself, so an address names its object.

use passel_sdk::ir::{Function, Opcode, ParamFlags, Signature, Type, fold_cast, truncate};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::value::{Lane, Lanes, Random, ones};

pub const PAGE: u64 = 4096;

/// Who besides the function can touch an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Any call may read and change it.
    Exposed,
    /// The caller reads it afterwards.
    Private,
    /// The same, but the function owns all of it meanwhile.
    Result,
    /// Nobody.
    Hidden,
    /// It never changes.
    Constant,
}

/// An object that both versions know by the same address.
#[derive(Clone, Debug)]
pub struct Object {
    pub name: String,
    pub sharing: Sharing,
    /// Where it starts, or where the first pointer into it points if its size is unknown.
    pub origin: u64,
    pub size: Option<u64>,
    /// The addresses that the old version has shown to lie within it.
    pub proven: Option<(u64, u64)>,
    /// Whether two arguments point into it, which their types may forbid.
    pub overlapped: bool,
}

pub struct World {
    pub seed: u64,
    pub pointer: Type,
    pub vscale: u32,
    /// False while the old version runs.
    pub frozen: bool,
    pub objects: Vec<Object>,
    by_name: FxHashMap<String, usize>,
    /// What each address held when it was first read, after so many calls.
    invented: FxHashMap<(u32, u64), u8>,
    /// The first few of those reads, for the report.
    reads: Vec<(u64, Type, Lane)>,
    /// The functions whose bodies the old version ran.
    pub entered: FxHashSet<String>,
    /// The function's own constants, near which its behaviour is likely to change.
    landmarks: Vec<u128>,
    /// One datum in so many is out of the ordinary. Searches run long only where that is rare.
    rarity: u64,
}

impl World {
    pub fn new(seed: u64, func: &Function) -> Self {
        let constants = func.constants().filter(|&value| func.ty(value).is_int());
        let switches = func.all_insts().filter(|&inst| func.opcode(inst) == Opcode::SWITCH);
        let cases = switches.flat_map(|inst| func.cases(inst)).map(|(case, _)| u128::from(case));
        Self {
            seed,
            pointer: func.pointer_type(),
            vscale: 1 << (seed % 3),
            frozen: false,
            objects: Vec::new(),
            by_name: FxHashMap::default(),
            invented: FxHashMap::default(),
            reads: Vec::new(),
            entered: FxHashSet::default(),
            landmarks: constants
                .filter_map(|value| func.const_bits(value))
                .chain(cases)
                .chain([0])
                .collect(),
            rarity: [2, 6, 1, 100][seed as usize % 4],
        }
    }

    /// Ends the old version's run: from now on, what it has not proved is out of bounds.
    pub fn freeze(&mut self) {
        self.frozen = true;
    }

    /// The width of an offset within a region.
    pub fn region_bits(&self) -> u32 {
        if self.pointer.bits() == 64 { 32 } else { 20 }
    }

    /// The first region of a run's locals. Those below are the world's.
    pub fn first_local_region(&self) -> u64 {
        if self.pointer.bits() == 64 { 1 << 14 } else { 1 << 11 }
    }

    /// The middle of a region, where its object starts.
    pub fn middle_of(&self, region: u64) -> u64 {
        (region << self.region_bits()) + (1 << (self.region_bits() - 1))
    }

    pub fn object_at(&self, address: u64) -> Option<usize> {
        let index = ((address >> self.region_bits()) as usize).checked_sub(1)?;
        (index < self.objects.len()).then_some(index)
    }

    /// The address of the object called `name`, which is made if it is new. Once the regions have
    /// run out, it is null.
    pub fn object(&mut self, name: &str, sharing: Sharing, size: Option<u64>) -> u64 {
        if let Some(&index) = self.by_name.get(name) {
            return self.objects[index].origin;
        }
        let region = self.objects.len() as u64 + 1;
        if region == self.first_local_region() {
            return 0;
        }
        let mut origin = self.middle_of(region);
        if size.is_none() && !name.starts_with('@') {
            // Near a page's end, and only as aligned as it might have to be.
            let mut random = Random::keyed((self.seed, name));
            origin -= random.pick(&[1, 4, 8, 8, 16, 16, 64]) * random.below(40);
        }
        self.by_name.insert(name.to_owned(), self.objects.len());
        self.objects.push(Object {
            name: name.to_owned(),
            sharing,
            origin,
            size,
            proven: None,
            overlapped: false,
        });
        origin
    }

    pub fn arguments(&mut self, signature: &Signature) -> Vec<Lanes> {
        let mut random = Random::keyed(self.seed);
        let mut shared = None;
        let mut arguments = Vec::new();
        for (position, param) in signature.params.iter().enumerate() {
            let name = format!("*arg{position}");
            let size = param.aggregate.as_ref().map(|aggregate| aggregate.size).into_option();
            let scalar = |bits: u64| Lanes::from([Lane::new(bits.into())]);
            arguments.push(if param.ty != self.pointer {
                let count = self.lane_count(param.ty);
                (0..count).map(|_| Lane::new(self.argument(param.ty.lane(), &mut random))).collect()
            } else if param.flags.contains(ParamFlags::RESULT) {
                scalar(self.object(&name, Sharing::Result, size))
            } else if size.is_some() {
                scalar(self.object(&name, Sharing::Hidden, size))
            } else if param.flags.contains(ParamFlags::RESTRICT) {
                scalar(self.object(&name, Sharing::Private, None))
            } else if let Some(other) = shared.filter(|_| random.below(4) == 0) {
                let index = self.object_at(other).expect("it is an argument's object");
                self.objects[index].overlapped = true;
                scalar(other.wrapping_add_signed(8 * random.pick(&[0, 0, 0, 1, -1, 2, 5, 40])))
            } else {
                scalar(*shared.insert(self.object(&name, Sharing::Exposed, None)))
            });
        }
        arguments
    }

    pub fn lane_count(&self, ty: Type) -> usize {
        (ty.lanes() * if ty.is_scalable() { self.vscale } else { 1 }) as usize
    }

    /// Arguments are often counts, so they are often large enough for a vector loop.
    fn argument(&self, ty: Type, random: &mut Random) -> u128 {
        match random.below(8) {
            0..=2 if ty.is_int() => truncate(random.below(300).into(), ty.bits()),
            3 | 4 if ty.is_int() => truncate(random.below(12).into(), ty.bits()),
            _ => self.unusual(ty, random),
        }
    }

    /// A scalar for memory or for a call's result. A pointer leads to a new object called `name`.
    pub fn datum(
        &mut self,
        ty: Type,
        random: &mut Random,
        name: impl FnOnce(&Self) -> String,
    ) -> u128 {
        if ty == self.pointer {
            let name = name(self);
            return if random.below(8) == 0 {
                0
            } else {
                self.object(&name, Sharing::Exposed, None).into()
            };
        }
        if random.below(self.rarity) == 0 {
            return self.unusual(ty, random);
        }
        // In the rarest worlds ordinary data are all alike, so that comparisons run long too.
        number(ty, if self.rarity > 10 { 3 + self.seed % 5 } else { 1 + random.below(9) } as i64)
    }

    fn unusual(&self, ty: Type, random: &mut Random) -> u128 {
        let width = ty.bits();
        if ty.is_mask() {
            return ones(width) * u128::from(random.below(2));
        }
        if ty.is_float() {
            let special = [0.0, -0.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.1, 1e30];
            let value = if random.below(4) == 0 {
                random.pick(&special)
            } else {
                (random.below(160) as f64 - 80.0) / 4.0
            };
            return convert(value, ty);
        }
        let bits = match random.below(8) {
            0 => 0,
            1 | 2 => random.pick(&self.landmarks),
            3 => random.pick(&self.landmarks).wrapping_add_signed(random.pick(&[-1, 1])),
            4 => random.pick(&[ones(width), ones(width) >> 1, 1 << (width - 1)]),
            5 => u128::from(random.below(100)).wrapping_neg(),
            6 => random.below(256).into(),
            _ => random.bits(width),
        };
        truncate(bits, width)
    }

    /// What `address` holds after `epoch` calls, if that has been decided.
    pub fn peek(&self, epoch: u32, address: u64) -> Option<u8> {
        self.invented.get(&(epoch, address)).copied()
    }

    /// Decides the bytes of a scalar of type `ty` at `address` that are not decided yet.
    pub fn invent(&mut self, epoch: u32, address: u64, ty: Type) {
        let mut random = Random::keyed((self.seed, epoch, address));
        let bits =
            self.datum(ty, &mut random, |world| format!("*({})'{epoch}", world.place(address)));
        for offset in 0..ty.bytes() {
            self.invented
                .entry((epoch, address + u64::from(offset)))
                .or_insert((bits >> (8 * offset)) as u8);
        }
        if epoch == 0 && !self.frozen && self.reads.len() < 12 {
            self.reads.push((address, ty, Lane::new(bits)));
        }
    }

    /// An address as its object and offset.
    pub fn place(&self, address: u64) -> String {
        let Some(object) = self.object_at(address).map(|index| &self.objects[index]) else {
            let is_local = address >> self.region_bits() >= self.first_local_region();
            return if is_local { "a local".to_owned() } else { format!("{address:#x}") };
        };
        let name = object.name.strip_prefix('*').unwrap_or(&object.name);
        // A long chain of pointers would make a name as long.
        let name = if name.len() > 60 {
            format!("object{}", address >> self.region_bits())
        } else {
            name.to_owned()
        };
        match address.wrapping_sub(object.origin) as i64 {
            0 => name,
            offset => format!("{name}{offset:+}"),
        }
    }

    pub fn show(&self, lanes: &[Lane], ty: Type) -> String {
        let one = |lane: &Lane| {
            if ty.is_pointer() { self.place(lane.bits as u64) } else { lane.show(ty) }
        };
        let all = lanes.iter().map(one).collect::<Vec<_>>().join(", ");
        if ty.is_vector() { format!("[{all}]") } else { all }
    }

    /// The input, for a report.
    pub fn describe(&self, signature: &Signature, arguments: &[Lanes]) -> String {
        let pairs = signature.params.iter().zip(arguments);
        let shown: Vec<_> = pairs
            .map(|(param, lanes)| format!("{} {}", param.ty, self.show(lanes, param.ty)))
            .collect();
        let mut text = format!("({})", shown.join(", "));
        for (position, &(address, ty, lane)) in self.reads.iter().enumerate() {
            let lead = if position == 0 { " with" } else { "," };
            text += &format!("{lead} {ty} {} at {}", self.show(&[lane], ty), self.place(address));
        }
        format!("{text}{} (seed {})", if self.reads.len() == 12 { ", ..." } else { "" }, self.seed)
    }
}

fn number(ty: Type, value: i64) -> u128 {
    match ty {
        _ if ty.is_float() => convert(value as f64, ty),
        _ if ty.is_mask() => ones(ty.bits()) * (value as u128 & 1),
        _ => truncate(value as u128, ty.bits()),
    }
}

/// The bits of `value` in the float type `ty`.
pub fn convert(value: f64, ty: Type) -> u128 {
    fold_cast(Opcode::FPEXT, Type::F64, ty.lane(), value.to_bits().into()).expect("both are floats")
}
