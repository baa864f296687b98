//! Expressions that name objects, array sections among them.

use omp_ast::types::c::{Kind, Type};
use omp_ast::{ExprId, ExprKind, Subscript};
use omp_ir::Name;
use omp_lower::code::{Expr, Variable};

use super::binding::{Nature, Place};
use super::expr::Precedence;
use super::printer::Printer;
use super::types::{array_of, ask, c_type, scalar_host, target};

/// The first element of an array section, and the lengths of its dimensions with their values where known.
struct Section {
    first: Place,
    lengths: Vec<(String, Option<i64>)>,
}

impl Printer<'_, '_> {
    pub fn place(&mut self, expression: &Expr) -> Place {
        match expression {
            Expr::Source(source) => self.user_place(*source),
            Expr::Symbol(symbol) => self.variable(Variable::Symbol(*symbol)),
            Expr::Local(local) => self.variable(Variable::Local(*local)),
            Expr::Element(array, index) => {
                let (array, index) = (self.variable(Variable::Local(*array)), self.value(index));
                Place { read: array.read.clone(), ..element(&Place { read: Default::default(), ..array }, &index) }
            }
            Expr::Index(base, index) => element(&self.place(base), &self.value(index)),
            Expr::At(scalar, address) => {
                let address = self.operand(address, Precedence::Unary);
                Place::new(format!("(*({} *){address})", self.preamble.aliasing(*scalar)), scalar_host(*scalar))
            }
            Expr::Member(base, name) => {
                let base = self.place(base);
                Place::new(
                    format!("{}.{name}", base.value()),
                    member_type(&base.ty, *name).unwrap_or(Kind::Unknown.into()),
                )
            }
            _ => Place::new(self.operand(expression, Precedence::Postfix), Kind::Unknown.into()),
        }
    }

    /// A place of which only the type and shape are used.
    pub fn like(&mut self, expression: &Expr) -> Place {
        let outer = std::mem::replace(&mut self.inquiring, true);
        let place = self.place(expression);
        self.inquiring = outer;
        place
    }

    pub fn user_place(&mut self, expression: ExprId) -> Place {
        let Section { first, lengths } = self.section(expression);
        if lengths.is_empty() {
            return first;
        }
        let constant = lengths.iter().try_fold(1i64, |product, length| product.checked_mul(length.1?));
        let product = || lengths.iter().map(|length| format!("(long)({})", length.0)).collect::<Vec<_>>().join(" * ");
        let count = constant.map_or_else(product, |count| count.to_string());
        let whole = self.type_of(&first.ty, &first.text).array(&count).pointer().declare("");
        Place {
            pointer: Some(format!("(&{})", first.text)),
            size: Some(format!("({count} * sizeof {})", first.text)),
            nature: Nature::Decayed,
            ..Place::new(format!("(*({whole})&{})", first.text), array_of(first.ty, constant))
        }
    }

    fn section(&mut self, expression: ExprId) -> Section {
        let tree = self.tree;
        let whole = |first| Section { first, lengths: Vec::new() };
        let expression = tree.strip_parens(expression);
        let ty = c_type(&tree[expression].ty);
        match &tree[expression].kind {
            ExprKind::Name(symbol) if tree[*symbol].is_variable() => whole(self.variable(Variable::Symbol(*symbol))),
            ExprKind::Index { base, subscripts } if self.is_section(expression) => {
                let Section { first: base, mut lengths } = self.section(*base);
                let (lower, length, stride) = match subscripts.first() {
                    Some(&Subscript::Section { lower, length, stride }) => (lower, length, stride),
                    subscript => {
                        let index = subscript.and_then(|it| it.parts().next()).map(|it| self.user_expression(it));
                        return Section { first: element(&base, &index.unwrap_or_default()), lengths };
                    }
                };
                let is_apart = ask(&base.ty).is_pointer() && lengths.iter().any(|length| length.1 != Some(1));
                if is_apart || stride.is_some_and(|it| tree.constant(it) != Some(1)) {
                    self.refuse(
                        Some(tree[expression].range.start),
                        "the elements of this array section are not contiguous",
                    );
                }
                let lower = lower.map_or_else(|| "0".to_owned(), |it| self.user_expression(it));
                let first = element(&base, &lower);
                lengths.push(match length {
                    Some(length) => (self.user_expression(length), tree.constant(length)),
                    None => (format!("{} / sizeof {} - ({lower})", base.size(), first.text), None),
                });
                Section { first, lengths }
            }
            ExprKind::Cast(pointer, lengths) if ask(&ty).rank() > 0 => {
                let pointer = self.user_place(*pointer);
                let first = element(&pointer, "0");
                let mut spelled = self.type_of(&first.ty, &first.text);
                for &length in lengths.iter().rev() {
                    spelled = spelled.array(&self.user_expression(length));
                }
                whole(Place::new(format!("(*({}){})", spelled.pointer().declare(""), pointer.text), ty))
            }
            kind => {
                let text = self.user_expression(expression);
                let is_postfix = matches!(kind, ExprKind::Index { .. } | ExprKind::Name(_) | ExprKind::Member { .. })
                    && !text.starts_with("__");
                whole(Place::new(if is_postfix { text } else { format!("({text})") }, ty))
            }
        }
    }

    /// Whether `expression` has a section or shaping, and so is not plain C.
    fn is_section(&self, expression: ExprId) -> bool {
        self.tree.designator_path(expression).any(|it| match &self.tree[it].kind {
            ExprKind::Index { subscripts, .. } => subscripts.iter().any(|it| matches!(it, Subscript::Section { .. })),
            ExprKind::Cast(..) => self.tree[it].ty.rank() > 0,
            _ => false,
        })
    }
}

/// An element of an array, or of what a pointer points to.
pub(super) fn element(base: &Place, index: &str) -> Place {
    let text = if base.nature == Nature::Decayed { base.address() } else { base.value() };
    Place::new(format!("{text}[{index}]"), target(&base.ty).cloned().unwrap_or(Kind::Unknown.into()))
}

fn member_type(ty: &Type, name: Name) -> Option<Type> {
    let Kind::Tagged(tagged) = ty.resolved() else { return None };
    tagged.members.iter().flatten().find_map(|member| match member.name {
        Some(own) => (own == name).then(|| member.ty.clone()),
        None => member_type(&member.ty, name),
    })
}
