//! What a directive maps, with the implicit rules, mappers, iterators and components worked out.

use omp_ast::SymbolId;
use smol_str::SmolStr;

use crate::block;
use crate::code::{Block, Expr, LocalId, Loop, Private, Stmt};

/// The data of one device directive. The order of its steps carries no meaning, except as [`Action::Attach`] says.
#[derive(Clone, Debug, Default)]
pub struct MapPlan {
    /// How to find the storage.
    pub steps: Vec<Step>,
    /// The host addresses whose counterparts on the device the region needs.
    pub arguments: Vec<Argument>,
}

/// One part of a plan.
#[derive(Clone, Debug)]
pub enum Step {
    /// Something for the device to do.
    Action(Action),
    /// Steps that are taken any number of times.
    Nested(Control, Vec<Step>),
}

/// What a plan asks of a device.
#[derive(Clone, Debug)]
pub enum Action {
    /// Map or move contiguous storage.
    Map(Piece),
    /// Attach the base pointer of the pieces that follow, if it is present.
    Attach(Pointer),
    /// Note that the region dereferences this pointer, which is a mistake unless it is attached.
    Dereference(Pointer, Mention),
    /// Start the instances of a list item with iterators. The device declares this `Long` local if it needs it.
    Instances(LocalId),
    /// Add an instance, by the address of its base pointer or else its containing array. No two may be equal.
    Instance(Expr),
    /// End the instances, which belong to the list item with this text.
    EndInstances(LocalId, SmolStr),
}

/// Contiguous storage: a list item or a part of one.
#[derive(Clone, Debug)]
pub struct Piece {
    /// Its address.
    pub address: Expr,
    /// Its size in bytes, which may be zero.
    pub size: Expr,
    /// The value of its base pointer, or else the address of its variable.
    pub base: Expr,
    /// What is done with it.
    pub kind: MapKind,
    /// The list item, for messages.
    pub name: SmolStr,
}

bitflags::bitflags! {
    /// A map type with its modifiers. With neither `TO` nor `FROM` it is `alloc` or `release`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct MapKind: i32 {
        /// Copied to the device.
        const TO = omp_runtime::abi::map::TO;
        /// Copied from the device.
        const FROM = omp_runtime::abi::map::FROM;
        /// `always`.
        const ALWAYS = omp_runtime::abi::map::ALWAYS;
        /// `present`.
        const PRESENT = omp_runtime::abi::map::PRESENT;
        /// `delete`.
        const DELETE = omp_runtime::abi::map::DELETE;
        /// No clause lists it, so a part of it that is present stands for the whole.
        const IMPLICIT = omp_runtime::abi::map::IMPLICIT;
        /// It keeps its distance from the other such pieces with the same base.
        const SIBLING = omp_runtime::abi::map::SIBLING;
        /// `self`.
        const SELF = omp_runtime::abi::map::SELF;
        /// Its base is the value of a pointer.
        const POINTEE = omp_runtime::abi::map::POINTEE;
    }
}

/// A pointer in host storage, which is either the pointer itself or, in Fortran, the structure that holds it.
#[derive(Clone, Debug)]
pub struct Pointer {
    /// The address of that storage.
    pub holder: Expr,
    /// Its size; -1 for an array of pointers whose length only its mapping tells.
    pub size: Expr,
    /// The pointer's value; null stands for every pointer in the storage.
    pub value: Expr,
    /// The rank of a Fortran pointer or allocatable.
    pub rank: usize,
}

/// A host address that a region needs on the device.
#[derive(Clone, Debug)]
pub struct Argument {
    /// The address of a variable, or the value of a pointer.
    pub address: Expr,
    /// Whether it is the value of a pointer.
    pub is_pointer: bool,
    /// When it is valid. Otherwise it counts as null.
    pub condition: Expr,
    /// Where the region reaches storage through it, if it does.
    pub dereference: Option<Mention>,
}

/// A place in the source, for messages.
#[derive(Clone, Debug)]
pub struct Mention {
    /// What is written there.
    pub text: SmolStr,
    /// Its first token.
    pub token: u32,
}

/// When and how often nested steps are taken.
#[derive(Clone, Debug)]
pub enum Control {
    /// Once, after this code, whose locals they may use.
    After(Block),
    /// If the condition holds.
    If(Expr),
    /// For each value of an iterator. The loop has no body yet.
    Iterator(SymbolId, Box<Loop>),
    /// With a new local that counts from zero to below this number.
    Count(LocalId, Expr),
    /// With a new alias for each element of a place.
    Elements(LocalId, Expr),
    /// With a mapper's variable standing for an alias.
    Mapper(SymbolId, LocalId),
}

impl Control {
    fn around(&self, body: Block) -> Block {
        match self.clone() {
            _ if body.is_empty() => body,
            Self::After(code) => block![code, body],
            Self::If(condition) => condition.then(body),
            Self::Iterator(symbol, header) => {
                block![Stmt::Privatize(
                    vec![Private::new(symbol)],
                    block![Stmt::Loop(Box::new(Loop { body, ..*header }))]
                )]
            }
            Self::Count(index, count) => block![Stmt::Let(index, None), Stmt::count(index, count, body)],
            Self::Elements(alias, place) => block![Stmt::Elements(vec![(alias, place)], body)],
            Self::Mapper(variable, alias) => block![Stmt::Bind(vec![(variable, alias.into())], body)],
        }
    }
}

impl MapPlan {
    /// The loops and tests of the plan, around the code that `act` gives for each action.
    pub fn expand(&self, mut act: impl FnMut(&Action) -> Block) -> Block {
        fn expand(steps: &[Step], act: &mut impl FnMut(&Action) -> Block) -> Block {
            let step = |step: &Step| match step {
                Step::Action(action) => act(action),
                Step::Nested(control, steps) => control.around(expand(steps, act)),
            };
            steps.iter().flat_map(step).collect()
        }
        expand(&self.steps, &mut act)
    }
}
