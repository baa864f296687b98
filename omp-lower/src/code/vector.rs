//! The vector code of `simd` loops.

use std::sync::Arc;

use la_arena::{Arena, Idx};
use omp_ast::{BinaryOp, ExprId, SymbolId, Type, TypeClass};
use smol_str::SmolStr;

use super::{Block, Expr, LocalId};

/// A statement about SIMD lanes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Vector {
    /// Runs a block with locals that hold one value for each lane, which [`Expr::Element`] names.
    Declare {
        /// [`LocalKind::Value`](super::LocalKind::Value) locals, each of a type that is an [`Element`].
        locals: Vec<LocalId>,
        /// The number of lanes, a power of two.
        lanes: u32,
        /// Whether each has a vector type, so that a kernel can take it whole. Otherwise it is an array.
        packed: bool,
        /// The block.
        body: Block,
    },
    /// Runs a kernel. The user's variables have the values of its first lane.
    Run {
        /// The kernel.
        kernel: Arc<Kernel>,
        /// The number of lanes: a power of two above one if the base language has vector types, and else one.
        lanes: u32,
        /// The kernel's accumulators: packed locals, or for one lane, scalar places.
        accumulators: Vec<Expr>,
    },
}

/// A loop's body without branches. Each step is done in all lanes before the next starts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernel {
    /// The values, each with the type of one lane. Those that no step computes are not used.
    pub values: Arena<(Element, Operation)>,
    /// What to do, in order.
    pub steps: Vec<Step>,
}

/// Identifies a value of a [`Kernel`].
pub type ValueId = Idx<(Element, Operation)>;

/// The type of one lane. A *mask* is a signed integer whose bits are all set or all clear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Element {
    /// What sort of number it is.
    pub number: Number,
    /// Its size in bytes, which is 4 or 8.
    pub size: u8,
}

/// The sorts of [`Element`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    /// A signed integer.
    Signed,
    /// An unsigned integer.
    Unsigned,
    /// A binary floating-point number.
    Real,
}

impl Element {
    /// C's `int`.
    pub const INT: Self = Self { number: Number::Signed, size: 4 };

    /// The element that a value of type `ty` is, if it is one.
    pub fn of(ty: &Type) -> Option<Self> {
        let number = match ty.class() {
            TypeClass::Real => Number::Real,
            TypeClass::Integer if ty.is_unsigned() => Number::Unsigned,
            TypeClass::Integer => Number::Signed,
            _ => return None,
        };
        let size = ty.element_size().filter(|size| matches!(size, 4 | 8) && ty.rank() == 0)?;
        Some(Self { number, size: size as u8 })
    }

    /// The mask of the same size.
    pub fn mask(self) -> Self {
        Self { number: Number::Signed, ..self }
    }

    /// Whether it is a floating-point number.
    pub fn is_real(self) -> bool {
        self.number == Number::Real
    }
}

/// One step of a [`Kernel`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Computes a value.
    Compute(ValueId),
    /// Stores a value in the user's place, whose lanes lie side by side.
    Store(ExprId, ValueId),
    /// Assigns the accumulator of this index.
    Accumulate(usize, ValueId),
    /// Evaluates the user's assignment of an index variable, for the first lane.
    Advance(ExprId),
    /// Declares an index variable of the loop's body, with its value for the first lane.
    Define(SymbolId, ExprId),
}

/// How a value is computed. Unless a variant says otherwise, its operands have the value's own type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    /// A scalar, converted, in every lane.
    Uniform(Expr),
    /// A floating-point literal of an inlined function, as it is written there.
    Literal(SmolStr),
    /// An index variable, which grows by this much from lane to lane.
    Sequence(SymbolId, i64),
    /// The user's place, whose lanes lie side by side.
    Load(ExprId),
    /// The user's place, read and converted lane by lane, with how much each index variable grows.
    Gather(ExprId, Vec<(SymbolId, i64)>),
    /// The accumulator of this index.
    Accumulator(usize),
    /// A value of another type, converted.
    Convert(ValueId),
    /// The negation.
    Negate(ValueId),
    /// An integer with its bits inverted.
    Complement(ValueId),
    /// The absolute value of a floating-point number.
    Magnitude(ValueId),
    /// An elemental function of the base language. It occurs only in a kernel of one lane.
    Intrinsic(&'static str, ValueId),
    /// Arithmetic or a bitwise operation. `min` is `a < b ? a : b`, and `max` is `a > b ? a : b`.
    Binary(BinaryOp, ValueId, ValueId),
    /// The mask of a comparison between two values of one type, which has the mask's size.
    Compare(BinaryOp, ValueId, ValueId),
    /// The second where the first, a mask of the same size, is set, and the third elsewhere.
    Blend(ValueId, ValueId, ValueId),
}

impl Operation {
    /// The values that it uses.
    pub fn operands(&self) -> Vec<ValueId> {
        match *self {
            Self::Convert(operand)
            | Self::Negate(operand)
            | Self::Complement(operand)
            | Self::Magnitude(operand)
            | Self::Intrinsic(_, operand) => vec![operand],
            Self::Binary(_, left, right) | Self::Compare(_, left, right) => vec![left, right],
            Self::Blend(mask, then, otherwise) => vec![mask, then, otherwise],
            _ => Vec::new(),
        }
    }
}

impl Kernel {
    /// Adds a step that computes a value.
    pub fn compute(&mut self, element: Element, operation: Operation) -> ValueId {
        let value = self.values.alloc((element, operation));
        self.steps.push(Step::Compute(value));
        value
    }

    /// The values that it computes.
    pub fn computed(&self) -> impl Iterator<Item = &(Element, Operation)> {
        self.steps.iter().filter_map(|step| match step {
            Step::Compute(value) => Some(&self.values[*value]),
            _ => None,
        })
    }
}
