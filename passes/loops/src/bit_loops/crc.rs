//! Finds quick code for a word that a loop computes from its inputs by exclusive or.
//!
//! Each way is a guess, made from a few of the word's columns. It is built, run on symbolic bits,
//! and kept only if it gives the same word. Numbers stand for polynomials over GF(2).

use passel_sdk::analysis::low_bits;
use passel_sdk::ir::{Access, Builder, Function, Inst, Opcode, Type, Value};
use passel_sdk::table::Handle;

use super::BitLoop;
use super::symbolic::{Evaluation, Word};

/// `steps` rounds of a CRC. Each takes one bit of `register` out at its low end if it is reflected,
/// and otherwise at bit `degree - 1`, and that bit decides whether to add `polynomial`.
struct Crc<'a> {
    /// With the data that the loop feeds in already added.
    register: Value,
    /// For each bit of the register, the bits of the result that it flips.
    columns: &'a [u64],
    steps: u32,
    degree: u32,
    is_reflected: bool,
    polynomial: u64,
    /// The bits that the result can have.
    mask: u64,
}

type Way = fn(&Crc, &mut Builder, &mut Evaluation) -> Option<Value>;

/// The code for `word`, which has type `ty`, and what to call it.
pub fn find(
    this: &BitLoop,
    func: &mut Function,
    evaluation: &mut Evaluation,
    word: &Word,
    ty: Type,
    steps: u32,
) -> Option<(Value, &'static str)> {
    let mut used: Vec<usize> =
        (0..evaluation.inputs.len()).filter(|&input| word.support(input) != 0).collect();
    used.sort_by_key(|&input| std::cmp::Reverse(word.support(input).count_ones()));
    let (&main, others) = used.split_first()?;
    let columns: Vec<u64> = (0..ty.bits()).map(|at| word.column(main, at)).collect();
    let inputs = evaluation.inputs.clone();
    let mut attempt = |build: &dyn Fn(&mut Builder, &mut Evaluation) -> Option<Value>| {
        let first = func.next_new_inst().index();
        let built = build(&mut this.before(func), evaluation);
        let new: Vec<Inst> = (first..func.next_new_inst().index()).map(Inst::new).collect();
        new.iter().for_each(|&inst| evaluation.run(func, inst));
        let proved = built.filter(|&value| evaluation.word(func, value).as_ref() == Some(word));
        new.into_iter().rev().filter(|_| proved.is_none()).for_each(|inst| func.remove_inst(inst));
        proved
    };
    if columns.iter().all(|column| column.count_ones() <= 1) {
        let reverse = |b: &mut Builder, _: &mut Evaluation| {
            let register = b.resize(ty, inputs[main], false);
            let reversed = b.bitreverse(register);
            Some(b.binary_imm(Opcode::LSHR, reversed, ty.bits().checked_sub(steps)?.into()))
        };
        return this
            .is_cheap(Opcode::BITREVERSE, ty)
            .then(|| attempt(&reverse))?
            .map(|value| (value, "a bit reversal"));
    }

    let machine_word = Type::int(this.target.scalars().register_bits);
    let multiplies =
        this.is_cheap(Opcode::CLMULR, machine_word) && ty.bits() <= machine_word.bits();
    let ways: &[Way] = match multiplies {
        true => &[by_fraction, by_quotient],
        false if steps <= 8 && !this.target.options().optimize_size => &[by_table],
        false => &[],
    };
    let mask = columns.iter().fold(0, |all, column| all | column);
    // The lowest bit that reaches the end of the register is the first that is not merely shifted.
    let first_fed =
        (0..ty.bits()).find(|&at| columns[at as usize] != 1u64.unbounded_shl(at + steps) & mask)?;
    let reflected =
        columns.get(steps as usize - 1).map(|&column| (true, 64 - column.leading_zeros(), column));
    let forward = columns[first_fed as usize] ^ 1u64.unbounded_shl(first_fed + steps) & mask;
    let directions = reflected.into_iter().chain([(false, first_fed + steps, forward)]);
    for (is_reflected, degree, polynomial) in
        directions.filter(|direction| (1..=ty.bits()).contains(&direction.1))
    {
        for way in ways {
            let build = |b: &mut Builder, evaluation: &mut Evaluation| {
                let mut register = b.resize(ty, inputs[main], false);
                for &data in others {
                    let (used, lowest) = (word.support(data), word.support(data).trailing_zeros());
                    let place =
                        columns.iter().position(|&column| column == word.column(data, lowest))?;
                    let kept = b.binary_imm(Opcode::AND, inputs[data], used as i64);
                    let lowered = b.binary_imm(Opcode::LSHR, kept, lowest.into());
                    let resized = b.resize(ty, lowered, false);
                    let placed = b.binary_imm(Opcode::SHL, resized, place as i64);
                    register = b.xor(register, placed);
                }
                way(
                    &Crc {
                        register,
                        columns: &columns,
                        steps,
                        degree,
                        is_reflected,
                        polynomial,
                        mask,
                    },
                    b,
                    evaluation,
                )
            };
            if let Some(value) = attempt(&build) {
                return Some((
                    value,
                    if multiplies { "a CRC by carry-less multiplication" } else { "a CRC table" },
                ));
            }
        }
    }
    None
}

/// The low 64 bits of `dividend * x^shift / divisor`.
fn divide(mut dividend: u128, shift: u32, divisor: u128) -> u64 {
    (0..shift).fold(0, |quotient, _| {
        let digit = dividend >> (divisor.ilog2() - 1) & 1;
        dividend = (dividend << 1) ^ (digit * divisor);
        quotient << 1 | digit as u64
    })
}

impl Crc<'_> {
    fn modulus(&self) -> u128 {
        match self.is_reflected {
            true => u128::from(self.polynomial) << 1 | 1,
            false => 1 << self.degree | u128::from(self.polynomial & low_bits(self.degree)),
        }
    }

    /// The position of the lowest of the bits that are shifted out.
    fn first_out(&self) -> u32 {
        if self.is_reflected { 0 } else { self.degree - self.steps }
    }

    fn shifted_out(&self, b: &mut Builder) -> Value {
        let lowered = b.binary_imm(Opcode::LSHR, self.register, self.first_out().into());
        b.binary_imm(Opcode::AND, lowered, low_bits(self.steps) as i64)
    }

    /// The result, from what the bits that are shifted out add to those that stay.
    fn finish(&self, b: &mut Builder, feedback: Value) -> Value {
        let ty = b.ty(self.register);
        let mut sum = b.resize(ty, feedback, false);
        if self.steps < ty.bits() {
            let stays = b.binary_imm(
                if self.is_reflected { Opcode::LSHR } else { Opcode::SHL },
                self.register,
                self.steps.into(),
            );
            sum = b.xor(sum, stays);
        }
        b.binary_imm(Opcode::AND, sum, self.mask as i64)
    }
}

/// The result is `register * k` modulo the polynomial: the fraction of a quotient, times the divisor.
/// That takes a machine word with room for both.
fn by_fraction(crc: &Crc, b: &mut Builder, _: &mut Evaluation) -> Option<Value> {
    let (ty, word) = (b.ty(crc.register), b.offset_type());
    let register = b.resize(word, crc.register, false);
    let fraction = b.binary_imm(
        Opcode::CLMUL,
        register,
        divide(crc.columns[0].into(), word.bits(), crc.modulus()) as i64,
    );
    let remainder = b.binary_imm(Opcode::CLMULR, fraction, (crc.modulus() >> 1) as i64);
    Some(b.resize(ty, remainder, false))
}

/// Barrett's reduction: one product finds which rounds add the polynomial, and another adds them.
fn by_quotient(crc: &Crc, b: &mut Builder, _: &mut Evaluation) -> Option<Value> {
    let (word, modulus) = (b.offset_type(), crc.modulus());
    let (source, [first, second], reciprocal) = if crc.is_reflected {
        let reversed = modulus.reverse_bits() >> (127 - crc.degree);
        let digits = divide(1 << (crc.degree - 1), crc.steps, reversed);
        (crc.register, [Opcode::CLMUL, Opcode::CLMULR], digits.reverse_bits() >> (64 - crc.steps))
    } else {
        (
            crc.shifted_out(b),
            [Opcode::CLMULR, Opcode::CLMUL],
            divide(1 << (crc.degree - 1), crc.steps, modulus),
        )
    };
    let source = b.resize(word, source, false);
    let quotient =
        b.binary_imm(first, source, (reciprocal << word.bits().checked_sub(crc.steps)?) as i64);
    let feedback = b.binary_imm(second, quotient, crc.polynomial as i64);
    Some(crc.finish(b, feedback))
}

fn by_table(crc: &Crc, b: &mut Builder, evaluation: &mut Evaluation) -> Option<Value> {
    let (ty, word) = (b.ty(crc.register), b.offset_type());
    let feedback = |at: u32| {
        let stays =
            if crc.is_reflected { 0 } else { 1u64.unbounded_shl(at + crc.steps) & crc.mask };
        Some(crc.columns.get(at as usize)? ^ stays)
    };
    let columns: Vec<u64> =
        (crc.first_out()..).take(crc.steps as usize).map(feedback).collect::<Option<_>>()?;
    let entry = |index: usize| {
        (0..columns.len())
            .filter(|bit| index >> bit & 1 != 0)
            .fold(0, |sum, bit| sum ^ columns[bit])
    };
    let bytes: Vec<u8> = (0..1 << crc.steps)
        .flat_map(|index| entry(index).to_le_bytes().into_iter().take(ty.bytes() as usize))
        .collect();
    let (table, index) = (b.data_address(&bytes, ty.bytes()), crc.shifted_out(b));

    let position = b.resize(word, index, false);
    let offset = b.scale(position, ty.bytes().into());
    let place = b.ptradd(table, offset);
    let found = b.load(ty, place, Access::aligned(ty.bytes()));
    evaluation.tables.insert(found, (index, columns));
    Some(crc.finish(b, found))
}
