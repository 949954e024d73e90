//! Literal pools: the words among the code from which instructions load constants and addresses.
//!
//! A load reaches only so far ahead. A pool goes after the function, or after a jump if it is
//! getting far, or as a last resort behind a branch of its own.

use std::fmt::Write;

use passel_arm_opcodes::Literal;
use passel_arm_opcodes::registers::FLOATS;
use passel_sdk::codegen::arm::is_float_immediate;
use passel_sdk::codegen::emit::Writer;

use super::Written;
use super::operands::low_double;

/// How many bytes `ldr` and `vldr` reach, less room for the next instruction and what it adds.
const WORD_REACH: usize = 4095 - 128;
const FLOAT_REACH: usize = 1020 - 128;

pub struct Pool {
    /// With `labels`, makes labels unique in the file.
    function: usize,
    labels: usize,
    /// The directives that are waiting to be written, and the bytes that they make.
    pending: String,
    bytes: usize,
    /// How many more bytes of code may come before them.
    slack: usize,
    /// How much of the output that has taken into account.
    measured: usize,
}

impl Pool {
    pub fn new(function: usize) -> Self {
        Self {
            function,
            labels: 0,
            pending: String::new(),
            bytes: 0,
            slack: usize::MAX,
            measured: 0,
        }
    }

    fn new_label(&mut self) -> String {
        self.labels += 1;
        format!(".LP{}_{}", self.function, self.labels)
    }

    /// Adds an entry for the instruction that comes next, and gives its label.
    fn add(&mut self, w: &Writer, directive: &str, bytes: usize, reach: usize) -> String {
        self.measure(w);
        let label = self.new_label();
        self.pending += &format!("{label}:\n\t{directive}\n");
        self.slack = self.slack.min(reach.saturating_sub(self.bytes));
        self.bytes += bytes;
        label
    }

    /// Each line of code is one instruction, so its size is known without assembling it.
    fn measure(&mut self, w: &Writer) {
        let text = &w.out[std::mem::replace(&mut self.measured, w.out.len())..];
        let size = |line: &str| match line.strip_prefix("\t.p2align ") {
            Some(power) => power.parse().map_or(0, |power: u32| 1 << power),
            None if line.starts_with("\t.") || line.ends_with(':') => 0,
            None => 4,
        };
        if self.bytes > 0 {
            self.slack = self.slack.saturating_sub(text.lines().map(size).sum());
        }
    }

    /// Writes the entries here, where control never arrives.
    pub fn write(&mut self, w: &mut Writer) {
        w.text(&std::mem::take(&mut self.pending));
        (self.bytes, self.slack) = (0, usize::MAX);
    }

    /// The same, unless there is likely to be a later chance.
    pub fn write_if_due(&mut self, w: &mut Writer) {
        self.measure(w);
        if self.slack < FLOAT_REACH / 2 {
            self.write(w);
        }
    }

    /// Writes the entries behind a branch, if they cannot wait for one more instruction.
    pub fn keep_in_reach(&mut self, w: &mut Writer, is_long: bool) {
        self.measure(w);
        if self.bytes > 0 && (is_long || self.slack == 0 || self.bytes >= FLOAT_REACH / 2) {
            let after = self.new_label();
            w.text(&format!("\tb {after}\n"));
            self.write(w);
            w.text(&format!("{after}:\n"));
        }
    }

    pub fn load_constant(&mut self, w: &mut Writer, literal: Literal) -> Written {
        let Literal { width, result, low, high, .. } = literal;
        let (kind, number, value) = match width {
            4 if result.bank() == FLOATS => {
                ('s', 2 * low_double(result), f32::from_bits(low as u32).into())
            }
            _ => ('d', low_double(result), f64::from_bits(low as u64)),
        };
        if result.bank() == FLOATS && is_float_immediate(value) {
            return Ok(writeln!(w.out, "\tvmov.f{} {kind}{number},#{value:?}", 8 * width)?);
        }
        for (number, bits) in (number..).zip([low, high]).take(usize::from(width).div_ceil(8)) {
            let (size, bits) = if kind == 's' { (4, bits & 0xffff_ffff) } else { (8, bits) };
            let label = self.add(w, &format!(".{size}byte {bits:#x}"), size, FLOAT_REACH);
            writeln!(w.out, "\tvldr {kind}{number},{label}")?;
        }
        Ok(())
    }

    /// Loads a word that the linker fills in. With `from_pc`, the word is a distance, and that
    /// instruction adds it to `pc` or loads what is there.
    pub fn load_symbol(
        &mut self,
        w: &mut Writer,
        register: &str,
        symbol: &str,
        relocation: &str,
        from_pc: Option<&str>,
    ) -> Written {
        let here = self.new_label();
        let word = match from_pc {
            None => format!(".word {symbol}{relocation}"),
            Some(_) if relocation.is_empty() => format!(".word {symbol}-({here}+8)"),
            // These relocations are relative to the word itself.
            Some(_) => format!(".word {symbol}{relocation}+(.-{here}-8)"),
        };
        let label = self.add(w, &word, 4, WORD_REACH);
        writeln!(w.out, "\tldr {register},{label}")?;
        match from_pc {
            Some("ldr") => writeln!(w.out, "{here}:\n\tldr {register},[pc,{register}]")?,
            Some(_) => writeln!(w.out, "{here}:\n\tadd {register},pc,{register}")?,
            None => {}
        }
        Ok(())
    }
}
