//! Interned spellings. Every identifier, number and literal is a small integer after lexing.

use hashbrown::HashTable;
use std::hash::Hasher;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Name(u32);

impl Name {
    pub const EMPTY: Name = Name(0);
    pub const DEFINED: Name = Name(1);
    pub const VA_ARGS: Name = Name(2);
    pub const VA_OPT: Name = Name(3);
    const PREDEFINED: [&str; 4] = ["", "defined", "__VA_ARGS__", "__VA_OPT__"];

    /// Names are dense, so tables about them are plain vectors.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn from_index(index: usize) -> Name {
        Name(index as u32)
    }
}

#[derive(Clone, Copy)]
struct Entry {
    start: u32,
    length: u32,
    name: Name,
}

pub struct Names {
    bytes: Vec<u8>,
    /// Name `n` is spelled `bytes[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
    table: HashTable<Entry>,
}

#[inline]
fn hash(text: &[u8]) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(text);
    hasher.finish()
}

impl Entry {
    #[inline]
    fn text(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start as usize..][..self.length as usize]
    }
}

impl Names {
    pub fn new() -> Names {
        let mut names =
            Names { bytes: Vec::new(), starts: vec![0], table: HashTable::with_capacity(3000) };
        for text in Name::PREDEFINED {
            names.intern(text.as_bytes());
        }
        names
    }

    #[inline]
    pub fn intern(&mut self, text: &[u8]) -> Name {
        let code = hash(text);
        match self.table.find(code, |entry| entry.text(&self.bytes) == text) {
            Some(entry) => entry.name,
            None => self.insert(code, text),
        }
    }

    fn insert(&mut self, code: u64, text: &[u8]) -> Name {
        let name = Name::from_index(self.count());
        let entry = Entry { start: self.bytes.len() as u32, length: text.len() as u32, name };
        self.bytes.extend_from_slice(text);
        self.starts.push(self.bytes.len() as u32);
        self.table.insert_unique(code, entry, |entry| hash(entry.text(&self.bytes)));
        name
    }

    /// The name with this spelling, if the program uses it anywhere.
    pub fn find(&self, text: &str) -> Option<Name> {
        let text = text.as_bytes();
        self.table.find(hash(text), |entry| entry.text(&self.bytes) == text).map(|entry| entry.name)
    }

    #[inline]
    pub fn bytes(&self, name: Name) -> &[u8] {
        &self.bytes[self.starts[name.index()] as usize..self.starts[name.index() + 1] as usize]
    }

    /// The spelling of an identifier or number, which the lexer has checked to be UTF-8.
    pub fn text(&self, name: Name) -> &str {
        str::from_utf8(self.bytes(name)).unwrap_or("\u{fffd}")
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }
}
