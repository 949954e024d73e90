//! The index: a plain-text list of what a library holds, kept in a section of its own.
//!
//! The host reads it without loading the library. So it loads only what a compile needs, and
//! refuses a foreign or mismatched file before any of its code runs. Each line is a key, a space
//! and a value; a reader skips keys that it does not know.

use super::{FINGERPRINT, VERSION};
use crate::plugin::Plugin;

/// The ELF section that holds the index.
pub const SECTION: &str = ".passel.index";

/// The size of `plugin`'s index in bytes.
pub const fn length(plugin: &Plugin) -> usize {
    write(plugin, &mut [])
}

/// The index of `plugin`. `N` is its [`length`].
pub const fn encode<const N: usize>(plugin: &Plugin) -> [u8; N] {
    let mut bytes = [0; N];
    write(plugin, &mut bytes);
    bytes
}

/// `for`, which constant functions lack.
macro_rules! each {
    ($item:ident in $list:expr => $body:expr) => {{
        let mut rest = $list;
        while let [$item, tail @ ..] = rest {
            $body;
            rest = tail;
        }
    }};
}

const fn write(plugin: &Plugin, bytes: &mut [u8]) -> usize {
    let mut out = Writer { bytes, length: 0 };
    out.text("abi ");
    out.number(VERSION.0);
    out.text(".");
    out.number(VERSION.1);
    out.text("\n");
    out.line("fingerprint", FINGERPRINT);
    out.line("name", plugin.name);
    out.line("version", plugin.version);
    out.line("entry", plugin.entry);
    each!(pass in plugin.passes => out.line("pass", pass.name));
    each!(analysis in plugin.analyses => out.line("analysis", analysis.name));
    each!(target in plugin.targets => {
        out.line("target", target.name);
        each!(name in target.architectures => out.line("alias", name));
    });
    each!(frontend in plugin.frontends => {
        out.line("frontend", frontend.name);
        each!(name in frontend.extensions => out.line("extension", name));
    });
    out.length
}

/// Counts every byte, and stores those that fit.
struct Writer<'a> {
    bytes: &'a mut [u8],
    length: usize,
}

impl Writer<'_> {
    const fn line(&mut self, key: &str, value: &str) {
        self.text(key);
        self.text(" ");
        self.text(value);
        self.text("\n");
    }

    const fn text(&mut self, text: &str) {
        each!(byte in text.as_bytes() => self.byte(*byte));
    }

    const fn number(&mut self, number: u32) {
        if number >= 10 {
            self.number(number / 10);
        }
        self.byte(b'0' + (number % 10) as u8);
    }

    const fn byte(&mut self, byte: u8) {
        if self.length < self.bytes.len() {
            self.bytes[self.length] = byte;
        }
        self.length += 1;
    }
}
