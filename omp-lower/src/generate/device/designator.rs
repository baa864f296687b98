//! Where a list item lies: its storage, its base, and the pointers that lead to it.

use omp_ast::{Attributes, ExprId, ExprKind, Subscript, SymbolId, Type, UnaryOp};

use super::Generator;
use crate::code::{Expr, Scalar};
use crate::device::{Control, MapKind, Pointer};

/// `sizeof` would draw a warning for a parameter that is declared as an array.
const POINTER_SIZE: i64 = 8;

/// Storage that a designator names, perhaps once for each round of some loops.
#[derive(Clone)]
pub(super) struct Located {
    /// The loops over its outer sections and the tests that it exists, outermost first.
    pub(super) controls: Vec<Control>,
    /// The storage or, with a `length`, its first element.
    pub(super) place: Expr,
    pub(super) ty: Type,
    /// The number of elements of a contiguous C section.
    pub(super) length: Option<Expr>,
    /// The value of its base pointer, or else the address of its variable.
    pub(super) base: Expr,
    /// Whether it is a part of what its base leads to that other list items may lie beside.
    pub(super) is_part: bool,
    /// Whether its base is the value of a pointer.
    pub(super) is_pointee: bool,
    /// The pointers on the way to it, outermost first.
    pub(super) links: Vec<Link>,
}

/// A pointer on the way to a list item.
#[derive(Clone)]
pub(super) struct Link {
    pub(super) pointer: Pointer,
    /// The base of the storage that holds it; `None` if it is a variable.
    pub(super) base: Option<Expr>,
    /// How that storage is mapped if a region needs it. A Fortran structure is copied, since the compiler may keep
    /// the length of a component anywhere in it.
    pub(super) kind: MapKind,
}

impl Generator<'_> {
    /// A whole variable. `base` replaces its address, for a mapper's variable.
    pub(super) fn locate_variable(&self, symbol: SymbolId, base: Option<&Expr>) -> Located {
        let (place, ty) = (Expr::Symbol(symbol), self.tree[symbol].ty.clone());
        let controls = vec![Control::If(self.exists(symbol))];
        let (is_part, base) = (base.is_some(), base.cloned().unwrap_or_else(|| place.clone().address()));
        let is_pointee = ty.has_descriptor() && ty.is_pointer();
        Located { controls, place, ty, length: None, base, is_part, is_pointee, links: Vec::new() }
    }

    /// Whether a variable has storage.
    pub(super) fn exists(&self, symbol: SymbolId) -> Expr {
        let it = &self.tree[symbol];
        match it.has(Attributes::OPTIONAL) || it.ty.has_descriptor() {
            true => Expr::Exists(Box::new(Expr::Symbol(symbol))),
            false => true.into(),
        }
    }

    pub(super) fn locate(&mut self, item: ExprId, base: Option<&Expr>) -> Located {
        let tree = self.tree;
        let mut path: Vec<_> = tree.designator_path(item).collect();
        let root = path.pop().unwrap_or(item);
        let mut at = match tree[root].kind {
            ExprKind::Name(symbol) => self.locate_variable(symbol, base),
            _ => {
                let (place, ty, (controls, links)) = (Expr::Source(root), tree[root].ty.clone(), Default::default());
                Located {
                    controls,
                    base: place.clone().address(),
                    place,
                    ty,
                    length: None,
                    is_part: false,
                    is_pointee: false,
                    links,
                }
            }
        };
        // Past a section, the source names many places at once, so they are spelled out from here on.
        let mut is_spelled_out = false;
        let mut is_lvalue = matches!(tree[root].kind, ExprKind::Name(_));
        for node in path.into_iter().rev() {
            let (subscript, member) = match &tree[node].kind {
                ExprKind::Paren(_) => continue,
                ExprKind::Cast(..) if tree[node].ty.is_pointer() => {
                    (at.place, at.ty, is_lvalue) = (Expr::Source(node), tree[node].ty.clone(), false);
                    continue;
                }
                ExprKind::Index { subscripts, .. } => (subscripts.first().copied(), None),
                ExprKind::Member { name, arrow, .. } => (None, Some((*name, *arrow))),
                _ => (None, None),
            };
            self.spell_out_section(&mut at);
            if at.ty.is_c_pointer() {
                at.follow_c_pointer(is_lvalue);
            }
            let (outer, inner_ty) = (at.place.clone(), at.ty.pointee());
            (at.place, is_lvalue) = (Expr::Source(node), true);
            at.ty = match (subscript, member) {
                (Some(Subscript::Section { lower, length, stride }), _) => {
                    let is_assumed_size = length.is_none() && (at.ty.is_pointer() || at.ty.is_incomplete());
                    self.section(&mut at, outer, [lower, length, stride]);
                    at.length = at.length.map(|length| if is_assumed_size { 0.into() } else { length });
                    is_spelled_out = true;
                    inner_ty.unwrap_or_default()
                }
                (Some(Subscript::Element(subscript)), _) if is_spelled_out => {
                    at.place = index(outer, self.integer(subscript));
                    inner_ty.unwrap_or_default()
                }
                (_, Some((name, arrow))) if is_spelled_out => {
                    let (record, ty) = if arrow { (index(outer, 0.into()), inner_ty) } else { (outer, Some(at.ty)) };
                    (at.place, at.is_part) = (Expr::Member(Box::new(record), name), true);
                    let member = ty.and_then(|ty| ty.members().find(|member| member.0 == Some(name)));
                    member.map_or_else(|| tree[node].ty.clone(), |member| member.1)
                }
                _ if is_spelled_out && matches!(tree[node].kind, ExprKind::Unary(UnaryOp::Dereference, _)) => {
                    at.place = index(outer, 0.into());
                    inner_ty.unwrap_or_default()
                }
                _ => {
                    at.is_part |= member.is_some();
                    if member.is_some() && tree[node].ty.has_descriptor() {
                        at.follow_component(outer, tree[node].ty.rank());
                    }
                    tree[node].ty.clone()
                }
            };
        }
        at
    }

    /// Moves `at` to a C section of `array`.
    fn section(&mut self, at: &mut Located, array: Expr, [lower, length, stride]: [Option<ExprId>; 3]) {
        let lower = lower.map_or(0.into(), |it| self.integer(it));
        let stride = stride.map_or(1.into(), |it| self.integer(it));
        let rest = || (array.clone().size() / index(array.clone(), 0.into()).size() - &lower + &stride - 1) / &stride;
        let length = length.map_or_else(rest, |it| self.integer(it));
        if stride == Expr::Integer(1) {
            (at.place, at.length) = (index(array, lower), Some(length));
        } else {
            let round = self.count(at, length);
            at.place = index(array, lower + round * stride);
        }
    }

    /// Turns a contiguous C section into a loop over its elements.
    pub(super) fn spell_out_section(&mut self, at: &mut Located) {
        if let (Some(length), Expr::Index(array, lower)) = (at.length.take(), at.place.clone()) {
            at.place = index(*array, *lower + self.count(at, length));
        }
    }

    fn count(&mut self, at: &mut Located, length: Expr) -> Expr {
        let (round, mut block) = (self.code.local("element", Scalar::Long), Vec::new());
        let length = self.code.value(&mut block, "length", Scalar::Long, length.max(0));
        at.controls.extend([Control::After(block), Control::Count(round, length)]);
        at.is_part = true;
        round.into()
    }
}

impl Located {
    pub(super) fn base_kind(&self) -> MapKind {
        if self.is_pointee { MapKind::POINTEE } else { MapKind::empty() }
    }

    /// Goes from a C pointer to what it points to.
    fn follow_c_pointer(&mut self, is_lvalue: bool) {
        let value = self.place.clone().to(Scalar::Address);
        if is_lvalue {
            let (holder, size) = (self.place.clone().address(), POINTER_SIZE.into());
            let base = (self.is_part || !matches!(self.place, Expr::Symbol(_))).then(|| self.base.clone());
            self.links.push(Link {
                pointer: Pointer { holder, size, value: value.clone(), rank: 0 },
                base,
                kind: self.base_kind(),
            });
        }
        (self.base, self.is_part, self.is_pointee) = (value, false, true);
    }

    /// Notes that `self.place` is a pointer or allocatable component of `holder`, and so lies elsewhere.
    pub(super) fn follow_component(&mut self, holder: Expr, rank: usize) {
        let value = self.place.clone().address();
        let pointer = Pointer { holder: holder.clone().address(), size: holder.size(), value: value.clone(), rank };
        self.controls.push(Control::If(Expr::Exists(Box::new(self.place.clone()))));
        self.links.push(Link { pointer, base: Some(self.base.clone()), kind: self.base_kind() | MapKind::TO });
        (self.base, self.is_part, self.is_pointee) = (value, false, true);
    }
}

fn index(array: Expr, subscript: Expr) -> Expr {
    Expr::Index(Box::new(array), Box::new(subscript))
}
