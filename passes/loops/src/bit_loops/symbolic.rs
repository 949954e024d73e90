//! Runs code on bits that are each the exclusive or of some bits of a few unknown inputs.

use passel_sdk::analysis::low_bits;
use passel_sdk::ir::{
    Edge, Function, Inst, IntCC, Opcode, Type, Value, View, fold_binary, fold_int_compare,
};
use rustc_hash::FxHashMap;

const INPUTS: usize = 3;

/// For each input, which of its bits take part; and last, a constant 0 or 1.
type Bit = [u64; INPUTS + 1];
const ZERO: Bit = [0; INPUTS + 1];
const ONE: Bit = [0, 0, 0, 1];

fn xor(left: Bit, right: Bit) -> Bit {
    std::array::from_fn(|part| left[part] ^ right[part])
}

fn and(left: Bit, right: Bit) -> Option<Bit> {
    match (left, right) {
        (ZERO, _) | (_, ZERO) => Some(ZERO),
        (ONE, other) | (other, ONE) => Some(other),
        _ => (left == right).then_some(left),
    }
}

/// The bits of an integer, lowest first.
#[derive(Clone, PartialEq, Eq)]
pub struct Word(Vec<Bit>);

impl Word {
    fn of(width: usize, bit: impl Fn(usize) -> Bit) -> Self {
        Self((0..width).map(bit).collect())
    }

    fn constant(width: usize, number: u128) -> Self {
        Self::of(width, |at| if number >> at & 1 != 0 { ONE } else { ZERO })
    }

    fn bit(&self, at: usize) -> Bit {
        self.0.get(at).copied().unwrap_or(ZERO)
    }

    pub fn number(&self) -> Option<u64> {
        self.0.iter().all(|&bit| bit == ZERO || bit == ONE).then(|| self.column(INPUTS, 0))
    }

    /// The bits that flip when bit `at` of an input does.
    pub fn column(&self, input: usize, at: u32) -> u64 {
        self.0.iter().rev().fold(0, |all, bit| all << 1 | bit[input] >> at & 1)
    }

    /// The bits of an input that it depends on.
    pub fn support(&self, input: usize) -> u64 {
        self.0.iter().fold(0, |all, bit| all | bit[input])
    }

    /// Its one bit, if it is 0 or 1.
    fn as_flag(&self) -> Option<Bit> {
        self.0[1..].iter().all(|&bit| bit == ZERO).then_some(self.0[0])
    }

    fn zip(&self, other: &Self, combine: impl Fn(Bit, Bit) -> Option<Bit>) -> Option<Self> {
        self.0
            .iter()
            .zip(&other.0)
            .map(|(&left, &right)| combine(left, right))
            .collect::<Option<_>>()
            .map(Self)
    }

    /// Bit `at` of its product with `factor`, without carries.
    fn product_bit(&self, factor: u64, at: usize) -> Bit {
        (0..=at.min(63))
            .filter(|bit| factor >> bit & 1 != 0)
            .fold(ZERO, |sum, bit| xor(sum, self.bit(at - bit)))
    }
}

#[derive(Default)]
pub struct Evaluation {
    pub inputs: Vec<Value>,
    /// For each load from a table that is about to run: its index, and what each bit of that flips.
    pub tables: FxHashMap<Value, (Value, Vec<u64>)>,
    /// `None` for a value that is not of this form.
    words: FxHashMap<Value, Option<Word>>,
}

impl Evaluation {
    /// A value that no instruction so far has given becomes an input.
    pub fn word(&mut self, func: &Function, value: Value) -> Option<Word> {
        let ty =
            Some(func.ty(value)).filter(|ty| ty.is_int() && !ty.is_vector() && ty.bits() <= 64)?;
        let width = ty.bits() as usize;
        if let Some(known) = self.words.get(&value) {
            return known.clone();
        } else if let Some(number) = func.const_bits(value) {
            return Some(Word::constant(width, number));
        }
        let input =
            Some(self.inputs.len()).filter(|&input| input < INPUTS && !func.is_undef(value))?;
        let word = Word::of(width, |at| std::array::from_fn(|part| u64::from(part == input) << at));
        self.inputs.push(value);
        self.words.insert(value, Some(word.clone()));
        Some(word)
    }

    /// Takes `edge`, and runs the block that it leads to.
    pub fn run_block(&mut self, func: &Function, edge: Edge) {
        let block = func.target(edge);
        let arguments: Vec<_> =
            func.arguments(edge).iter().map(|&argument| self.word(func, argument)).collect();
        self.words.extend(func.params(block).iter().copied().zip(arguments));
        func.body(block).for_each(|inst| self.run(func, inst));
    }

    pub fn run(&mut self, func: &Function, inst: Inst) {
        let word = if func.opcode(inst) == Opcode::LOAD {
            self.look_up(func, func.result(inst))
        } else {
            self.compute(func, inst)
        };
        self.words.extend(func.results(inst).map(|result| (result, word.clone())));
    }

    fn compute(&mut self, func: &Function, inst: Inst) -> Option<Word> {
        use Opcode as O;
        let ty = func
            .results(inst)
            .next()
            .map(|result| func.ty(result))
            .filter(|ty| ty.is_int() && ty.bits() <= 64)?;
        let operands: Vec<Word> = func
            .operands(inst)
            .iter()
            .map(|&operand| self.word(func, operand))
            .collect::<Option<_>>()?;
        let (opcode, width, left) = (func.opcode(inst), ty.bits() as usize, operands.first()?);
        let (right, top) = (operands.get(1).unwrap_or(left), left.0.len() - 1);
        let number = right.number();
        if let (Some(left), Some(right), true) = (left.number(), number, opcode.is_int_binary()) {
            return Some(Word::constant(
                width,
                fold_binary(opcode, ty, left.into(), right.into())?,
            ));
        }
        let count = number.map(|count| count as usize).filter(|&count| count < width);
        match (func.view(inst), opcode) {
            (View::Icmp(compare), _) => {
                compare_words(compare.cc, left, number?).map(|bit| Word(vec![bit]))
            }
            (_, O::XOR) => left.zip(right, |left, right| Some(xor(left, right))),
            (_, O::AND) => left.zip(right, and),
            (_, O::OR) => {
                left.zip(right, |left, right| Some(xor(xor(left, right), and(left, right)?)))
            }
            (_, O::ADD) => {
                left.zip(right, |left, right| (and(left, right)? == ZERO).then(|| xor(left, right)))
            }
            (_, O::SUB) if left.number() == Some(0) => {
                right.as_flag().map(|flag| Word::of(width, |_| flag))
            }
            (_, O::MUL) => {
                left.as_flag().and_then(|flag| Word::of(width, |_| flag).zip(right, and))
            }
            (_, O::SHL) => {
                count.map(|count| Word::of(width, |at| left.bit(at.wrapping_sub(count))))
            }
            (_, O::LSHR) => count.map(|count| Word::of(width, |at| left.bit(at + count))),
            (_, O::ASHR) => count.map(|count| Word::of(width, |at| left.bit(top.min(at + count)))),
            (_, O::ZEXT | O::TRUNC) => Some(Word::of(width, |at| left.bit(at))),
            (_, O::SEXT) => Some(Word::of(width, |at| left.bit(at.min(top)))),
            (_, O::BITREVERSE) => Some(Word::of(width, |at| left.bit(top - at))),
            (_, O::CLMUL) => {
                number.map(|factor| Word::of(width, |at| left.product_bit(factor, at)))
            }
            (_, O::CLMULR) => {
                number.map(|factor| Word::of(width, |at| left.product_bit(factor, at + top)))
            }
            (_, O::SELECT) => {
                right.zip(&operands[2], |yes, no| Some(xor(no, and(left.0[0], xor(yes, no))?)))
            }
            _ => None,
        }
    }

    fn look_up(&mut self, func: &Function, entry: Value) -> Option<Word> {
        let (index, columns) = self.tables.remove(&entry)?;
        let index = self.word(func, index)?;
        Some(Word::of(func.ty(entry).bits() as usize, |at| {
            (0..columns.len())
                .filter(|&bit| columns[bit] >> at & 1 != 0)
                .fold(ZERO, |sum, bit| xor(sum, index.bit(bit)))
        }))
    }

    /// The input and its bits, if each of `flags` is another bit of it.
    pub fn distinct_bits(&self, flags: &[Option<Word>]) -> Option<(Value, u64)> {
        let all = flags.iter().try_fold(ZERO, |all, flag| {
            let bit = flag.as_ref()?.as_flag()?;
            (bit.iter().map(|part| part.count_ones()).sum::<u32>() == 1).then(|| xor(all, bit))
        })?;
        let input = (0..self.inputs.len())
            .find(|&input| all[input].count_ones() as usize == flags.len())?;
        Some((self.inputs[input], all[input]))
    }
}

/// The outcome of a comparison with a number, if at most one bit decides it.
fn compare_words(cc: IntCC, left: &Word, number: u64) -> Option<Bit> {
    let (width, top) = (left.0.len(), left.bit(left.0.len() - 1));
    let holds =
        |value: u64| fold_int_compare(cc, Type::int(width as u32), value.into(), number.into());
    let by = |bit: Bit, [if_clear, if_set]: [bool; 2]| {
        xor(if if_clear { ONE } else { ZERO }, if if_clear == if_set { ZERO } else { bit })
    };
    let unknown = left.0.iter().copied().find(|&bit| bit != ZERO && bit != ONE).unwrap_or(ZERO);
    if left.0.iter().all(|&bit| bit == ZERO || bit == ONE || bit == unknown) {
        let when = |is_set: bool| {
            left.0
                .iter()
                .rev()
                .fold(0, |all, &bit| all << 1 | u64::from(bit == ONE || is_set && bit != ZERO))
        };
        return Some(by(unknown, [holds(when(false)), holds(when(true))]));
    }
    let half = low_bits(width as u32 - 1);
    let [clear, set] = [[0, half], [half + 1, half << 1 | 1]].map(|ends| ends.map(holds));
    (!cc.is_equality() && clear[0] == clear[1] && set[0] == set[1])
        .then(|| by(top, [clear[0], set[0]]))
}
