//! The bytes and addresses that an initializer puts in an object with static storage.

use super::evaluate::Constant;
use crate::ast::{Element, ExprId, ExprKind, Image, InitializerId};
use crate::diagnostics::Result;
use crate::parse::Parser;
use crate::types::Type;

/// A longer run of zeros starts a new chunk.
const LONGEST_GAP: u64 = 64;

impl Image {
    /// The bytes at `offset`, which is no earlier than any offset asked for before.
    fn bytes(&mut self, offset: u64, length: usize) -> &mut [u8] {
        if self
            .chunks
            .last()
            .is_none_or(|(start, bytes)| offset > start + bytes.len() as u64 + LONGEST_GAP)
        {
            self.chunks.push((offset, Vec::new()));
        }
        let (start, bytes) = self.chunks.last_mut().expect("just made sure of one");
        let from = (offset - *start) as usize;
        bytes.resize(bytes.len().max(from + length), 0);
        &mut bytes[from..from + length]
    }
}

impl Parser<'_> {
    pub fn image(&mut self, ty: Type, initializer: InitializerId) -> Result<Image> {
        let mut scalars = Vec::with_capacity(self.unit.initializers[initializer].len());
        self.flatten(initializer, 0, &mut scalars);
        // The sort is stable, so an element still overrides an earlier one at its offset.
        scalars.sort_by_key(|element| element.offset);
        let mut image = Image { size: self.unit.types.size(ty), ..Image::default() };
        for element in scalars {
            if self.write(element, &mut image).is_none() {
                return self.error(self.loc(element.value), "this initializer is not a constant");
            }
        }
        Ok(image)
    }

    fn flatten(&self, initializer: InitializerId, base: u64, out: &mut Vec<Element>) {
        for element in &self.unit.initializers[initializer] {
            self.flatten_element(Element { offset: base + element.offset, ..*element }, out);
        }
    }

    /// Takes complex numbers, compound literals and `const` aggregates apart.
    fn flatten_element(&self, element: Element, out: &mut Vec<Element>) {
        let types = &self.unit.types;
        let piece = |offset, value: ExprId| Element {
            offset: element.offset + offset,
            ty: self.ty(value),
            bit_field: None,
            value,
        };
        match self.kind(element.value) {
            _ if !types.is_aggregate(element.ty) && !types.is_vector(element.ty) => {
                out.push(element)
            }
            ExprKind::Load(value) | ExprKind::Reinterpret(value) => {
                self.flatten_element(piece(0, value), out)
            }
            ExprKind::CompoundLiteral(_, initializer) => {
                self.flatten(initializer, element.offset, out)
            }
            ExprKind::Global(id) if let Some(initializer) = self.unit.globals[id].initializer => {
                self.flatten(initializer, element.offset, out)
            }
            ExprKind::Local(id) if let Some(value) = self.unit.locals[id].value => {
                self.flatten_element(piece(0, value), out)
            }
            ExprKind::Local(id) if let Some(initializer) = self.unit.locals[id].constexpr => {
                self.flatten(initializer, element.offset, out)
            }
            ExprKind::Complex(real, imaginary) => {
                out.extend([piece(0, real), piece(types.size(self.ty(real)), imaginary)])
            }
            _ => out.push(element),
        }
    }

    fn write(&self, element: Element, image: &mut Image) -> Option<()> {
        let (types, Element { offset, ty, value, bit_field }) = (&self.unit.types, element);
        if image.addresses.last().is_some_and(|&(at, ..)| at == offset) {
            image.addresses.pop();
        }
        if bit_field.is_none() {
            image.size = image.size.max(offset + types.size(ty));
        }
        if let (ExprKind::String(id), true) = (self.kind(value), types.is_aggregate(ty)) {
            let text = &self.unit.strings[id].bytes;
            let length = text.len().min(types.size(ty) as usize);
            image.bytes(offset, length).copy_from_slice(&text[..length]);
            return Some(());
        }
        match (self.evaluate(value, true)?, bit_field) {
            (Constant::Address(address), None) => image.addresses.push((offset, ty, address)),
            (Constant::Address(_), Some(_)) => return None,
            (Constant::Bits(bits), None) => {
                let lanes = types.ir(ty).lanes().max(1) as usize;
                let size = types.ir(ty).lane().bytes() as usize;
                image
                    .bytes(offset, size * lanes)
                    .chunks_mut(size)
                    .for_each(|lane| lane.copy_from_slice(&bits.to_le_bytes()[..size]));
            }
            (Constant::Bits(bits), Some(field)) => {
                let bytes = image.bytes(
                    offset,
                    (usize::from(field.shift) + usize::from(field.width)).div_ceil(8),
                );
                for bit in 0..usize::from(field.width) {
                    let at = usize::from(field.shift) + bit;
                    let (from, to) = match field.is_big_endian {
                        true => (usize::from(field.width) - 1 - bit, 7 - at % 8),
                        false => (bit, at % 8),
                    };
                    bytes[at / 8] = bytes[at / 8] & !(1 << to) | ((bits >> from) as u8 & 1) << to;
                }
            }
        }
        Some(())
    }
}
