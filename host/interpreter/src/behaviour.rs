//! What a run did that the rest of a program could notice, and how two runs differ.

use passel_sdk::ir::Type;
use rustc_hash::FxHashMap;

use crate::value::{Byte, Lanes};
use crate::world::{Sharing, World};

type Writes = FxHashMap<u64, Byte>;

pub struct Behaviour {
    /// Calls, volatile accesses, and last the return or trap, if the run ended by one.
    pub events: Vec<Event>,
    /// The writes to objects that only the caller sees, if the function returned.
    pub unexposed: Writes,
}

pub struct Event {
    pub name: String,
    pub values: Vec<Observed>,
    /// If the outside gets to look: how many calls came before, and the writes since the last.
    pub memory: Option<(u32, Writes)>,
}

pub enum Observed {
    Value(Lanes, Type),
    /// The bytes behind a pointer.
    Contents(Vec<Byte>),
}

impl Event {
    pub fn new(name: String, values: Vec<Observed>) -> Self {
        Self { name, values, memory: None }
    }
}

/// The first way in which `new` is not something that `old` could have done.
pub fn difference(old: &Behaviour, new: &Behaviour, world: &World) -> Option<String> {
    for position in 0..old.events.len().max(new.events.len()) {
        let (was, is) = match (old.events.get(position), new.events.get(position)) {
            (Some(was), Some(is)) if was.name == is.name && was.values.len() == is.values.len() => {
                (was, is)
            }
            (was, is) => {
                let name = |event: Option<&Event>| {
                    event.map_or("nothing".to_owned(), |event| event.name.clone())
                };
                return Some(format!("where there was {}, there is now {}", name(was), name(is)));
            }
        };
        let mut values = was.values.iter().zip(&is.values);
        if let Some(change) = values.find_map(|(was, is)| value_difference(was, is, world)) {
            return Some(format!("{} {change}", was.name));
        }
        if let (Some((epoch, before)), Some((_, after))) = (&was.memory, &is.memory)
            && let Some(change) = memory_difference(before, after, *epoch, world)
        {
            return Some(format!("by {}, {change}", was.name));
        }
    }
    memory_difference(&old.unexposed, &new.unexposed, 0, world)
}

fn value_difference(old: &Observed, new: &Observed, world: &World) -> Option<String> {
    match (old, new) {
        (Observed::Value(was, old_ty), Observed::Value(is, new_ty)) => {
            let same = old_ty == new_ty && was.iter().zip(is).all(|(was, &is)| was.admits(is));
            (!same).then(|| {
                format!("had {}, and now has {}", world.show(was, *old_ty), world.show(is, *new_ty))
            })
        }
        (Observed::Contents(was), Observed::Contents(is)) => {
            let offset = was.iter().zip(is).position(|(was, &is)| !was.admits(is))?;
            Some(format!(
                "had {:#04x} in byte {offset} behind a pointer, and now has {:#04x}",
                was[offset].bits, is[offset].bits
            ))
        }
        // A local may have become a constant or the like.
        _ => None,
    }
}

fn memory_difference(old: &Writes, new: &Writes, epoch: u32, world: &World) -> Option<String> {
    let mut addresses: Vec<u64> = old.keys().chain(new.keys()).copied().collect();
    addresses.sort_unstable();
    addresses.into_iter().find_map(|address| {
        let sharing = world.objects[world.object_at(address)?].sharing;
        let change = match (old.get(&address), new.get(&address)) {
            _ if sharing == Sharing::Hidden => return None,
            (None, _) if sharing == Sharing::Result => return None,
            (None, _) => "was not written, and now is".to_owned(),
            (Some(was), Some(&is)) if !was.admits(is) => {
                format!("held {:#04x}, and now holds {:#04x}", was.bits, is.bits)
            }
            (Some(was), None) if was.open != 0xff => match world.peek(epoch, address) {
                Some(kept) if was.admits(Byte::new(kept)) => return None,
                _ => format!("was set to {:#04x}, and now is not written", was.bits),
            },
            _ => return None,
        };
        Some(format!("the byte at {} {change}", world.place(address)))
    })
}
