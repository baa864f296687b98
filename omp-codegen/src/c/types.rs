//! Spells types.
//!
//! A type is spelled as its author did where that is possible. What has no name, what is hidden by another name, and
//! the extents that were fixed at a declaration are all taken from a *witness*: an object of that type.

use std::sync::Arc;

use omp_ast::types::c::{Alias, Extent, Kind, Qualifiers, TagKeyword, Tagged, Type};
use omp_ast::{Attributes, Symbol, SymbolId, TypeClass};
use omp_lower::code::{Scalar, Ty, Variable};

use super::printer::Printer;

/// Stands for the witness in a path from it, such as `(*@)[0]`.
pub(super) const WITNESS: &str = "@";

/// A type, ready to be printed.
#[derive(Clone, Debug)]
pub(super) struct Spelled {
    base: String,
    /// What is derived from the base, innermost first.
    layers: Vec<Layer>,
}

#[derive(Clone, Debug)]
enum Layer {
    /// With its qualifiers.
    Pointer(String),
    /// An extent or parameter list with its brackets.
    Suffix(String),
}

/// Where to get what a type does not tell.
#[derive(Clone, Copy)]
pub(super) enum Witness<'w> {
    None,
    /// An object in the current function.
    Here(&'w str),
    /// An object where the current region is launched.
    Launcher(Variable),
}

impl Spelled {
    pub fn named(base: impl Into<String>) -> Self {
        Self { base: base.into(), layers: Vec::new() }
    }

    pub fn pointer(mut self) -> Self {
        self.layers.push(Layer::Pointer(String::new()));
        self
    }

    pub fn array(mut self, extent: &str) -> Self {
        self.layers.push(Layer::Suffix(format!("[{extent}]")));
        self
    }

    /// The pointer that it decays to, if it is written as an array.
    pub fn decayed(&self) -> Option<Self> {
        let (Layer::Suffix(suffix), rest) = self.layers.split_last()? else { return None };
        suffix.starts_with('[').then(|| Self { base: self.base.clone(), layers: rest.to_vec() }.pointer())
    }

    pub fn has_witness(&self) -> bool {
        let text = self.declare("");
        text.contains("sizeof ") || text.contains("__typeof__")
    }

    /// A declaration of `name`, or a type name if that is empty.
    pub fn declare(&self, name: &str) -> String {
        let mut declarator = name.to_owned();
        for layer in self.layers.iter().rev() {
            declarator = match layer {
                Layer::Pointer(qualifiers) => format!("*{qualifiers}{declarator}"),
                Layer::Suffix(suffix) if declarator.starts_with('*') => format!("({declarator}){suffix}"),
                Layer::Suffix(suffix) => declarator + suffix,
            };
        }
        format!("{} {declarator}", self.base).trim_end().to_owned()
    }
}

pub(super) fn scalar_type(scalar: Scalar) -> Spelled {
    match scalar {
        Scalar::Bool => Spelled::named("_Bool"),
        Scalar::Int => Spelled::named("int"),
        Scalar::Long => Spelled::named("long"),
        Scalar::Unsigned => Spelled::named("unsigned long"),
        Scalar::Address => Spelled::named("void").pointer(),
    }
}

/// `scalar` as a type of the tree's.
pub(super) fn scalar_host(scalar: Scalar) -> Type {
    let (class, size) = match scalar {
        Scalar::Address => return Kind::Pointer(Arc::new(Kind::Void.into())).into(),
        Scalar::Bool => (TypeClass::Logical, 1),
        Scalar::Int => (TypeClass::Integer, 4),
        Scalar::Long | Scalar::Unsigned => (TypeClass::Integer, 8),
    };
    let spelling = omp_ir::Name::new(scalar_type(scalar).base);
    Kind::Arithmetic(omp_ast::types::c::Arithmetic { spelling, class, size, unsigned: scalar == Scalar::Unsigned })
        .into()
}

pub(super) fn c_type(ty: &omp_ast::Type) -> Type {
    match ty {
        omp_ast::Type::C(ty) => ty.clone(),
        _ => Kind::Unknown.into(),
    }
}

/// The type of `symbol`. Only the host compiler knows whether a `va_list` parameter is adjusted to a pointer.
pub(super) fn symbol_type(symbol: &Symbol) -> Type {
    let ty = c_type(&symbol.ty);
    let is_opaque = symbol.has(Attributes::PARAMETER) && *ty.resolved() == Kind::Unknown;
    let Some(spelled) = at_file_scope(&ty).filter(|_| is_opaque) else { return ty };
    let adjusted = format!("__typeof__(((void)0, *({})0))", spelled.pointer().declare(""));
    Kind::Alias(Arc::new(Alias::new(omp_ir::Name::new(adjusted), None, Kind::Unknown.into()))).into()
}

pub(super) fn value_type(ty: &Ty) -> Type {
    match ty {
        Ty::Scalar(scalar) => scalar_host(*scalar),
        Ty::Host(ty) => c_type(ty),
    }
}

/// `ty` with the questions that both languages answer.
pub(super) fn ask(ty: &Type) -> omp_ast::Type {
    omp_ast::Type::C(ty.clone())
}

pub(super) fn array_of(element: Type, length: Option<i64>) -> Type {
    let extent =
        length.and_then(|it| u64::try_from(it).ok()).filter(|&it| it > 0).map_or(Extent::Variable(None), Extent::Fixed);
    Kind::Array(Arc::new((element, extent))).into()
}

/// What `ty` points to or is an array of.
pub(super) fn target(ty: &Type) -> Option<&Type> {
    match ty.resolved() {
        Kind::Pointer(target) => Some(target),
        Kind::Array(array) => Some(&array.0),
        _ => None,
    }
}

/// `ty` for a copy that may be assigned, and that is the only way to nothing.
pub(super) fn assignable(ty: &Type) -> Type {
    without(ty, Qualifiers::CONST | Qualifiers::RESTRICT)
}

/// `ty` without `removed` on itself or its elements.
pub(super) fn without(ty: &Type, removed: Qualifiers) -> Type {
    let kept = |inner: Type| Type { qualifiers: inner.qualifiers | (ty.qualifiers - removed), ..inner };
    match &ty.kind {
        Kind::Array(array) => kept(Kind::Array(Arc::new((without(&array.0, removed), array.1))).into()),
        Kind::Alias(alias) => {
            let target = without(&alias.target, removed);
            kept(if target == alias.target { ty.kind.clone().into() } else { target })
        }
        kind => kept(kind.clone().into()),
    }
}

/// Whether `ty` has an extent that is fixed at run time.
pub(super) fn is_variably_modified(ty: &Type) -> bool {
    match &ty.kind {
        Kind::Array(array) => matches!(array.1, Extent::Variable(_)) || is_variably_modified(&array.0),
        Kind::Pointer(target) => is_variably_modified(target),
        Kind::Alias(alias) => alias.local.is_some() && is_variably_modified(&alias.target),
        _ => false,
    }
}

/// `ty` as it is spelled at file scope, if it can be.
pub(super) fn at_file_scope(ty: &Type) -> Option<Spelled> {
    let qualifiers = ty.qualifiers;
    let mut spelled = match &ty.kind {
        Kind::Pointer(target) => at_file_scope(target)?.pointer(),
        Kind::Array(array) => match array.1 {
            Extent::Fixed(length) => at_file_scope(&array.0)?.array(&length.to_string()),
            _ => return None,
        },
        Kind::Function(function) => {
            let parameters = function.parameters.iter().flatten().map(at_file_scope).collect::<Option<_>>()?;
            with_parameters(at_file_scope(&function.result)?, function, parameters)
        }
        Kind::Alias(alias) if alias.local.is_some() => at_file_scope(&alias.target)?,
        Kind::Tagged(tagged) if tagged.local.is_some() => return None,
        kind => Spelled::named(leaf(kind)?),
    };
    qualify(&mut spelled, qualifiers);
    Some(spelled)
}

/// The name of a type that is not derived from another.
fn leaf(kind: &Kind) -> Option<String> {
    Some(match kind {
        Kind::Void => "void".to_owned(),
        Kind::Arithmetic(arithmetic) => arithmetic.spelling.to_string(),
        Kind::Alias(alias) => alias.name.to_string(),
        Kind::Tagged(tagged) => format!("{} {}", keyword(tagged), tagged.tag?),
        Kind::Vector(vector) => {
            let element = at_file_scope(&vector.0)?.declare("");
            format!("__typeof__({element} __attribute__((__vector_size__({}))))", vector.1)
        }
        _ => return None,
    })
}

pub(super) fn keyword(tagged: &Tagged) -> &'static str {
    match tagged.keyword {
        TagKeyword::Struct => "struct",
        TagKeyword::Union => "union",
        TagKeyword::Enum => "enum",
    }
}

fn with_parameters(mut result: Spelled, function: &omp_ast::types::c::Function, parameters: Vec<Spelled>) -> Spelled {
    let mut list: Vec<_> = parameters.iter().map(|it| it.declare("")).collect();
    if function.variadic {
        list.push("...".to_owned());
    } else if function.parameters.is_some() && list.is_empty() {
        list.push("void".to_owned());
    }
    result.layers.push(Layer::Suffix(format!("({})", list.join(", "))));
    result
}

fn qualify(spelled: &mut Spelled, qualifiers: Qualifiers) {
    let words = [
        (Qualifiers::CONST, "const "),
        (Qualifiers::VOLATILE, "volatile "),
        (Qualifiers::RESTRICT, "__restrict "),
        (Qualifiers::ATOMIC, "_Atomic "),
    ];
    let pointer = spelled.layers.iter_mut().rev().find_map(|layer| match layer {
        Layer::Pointer(qualifiers) => Some(qualifiers),
        Layer::Suffix(_) => None,
    });
    let text = pointer.unwrap_or(&mut spelled.base);
    for (_, word) in words.iter().rev().filter(|(qualifier, _)| qualifiers.contains(*qualifier)) {
        if !text.starts_with(word) {
            text.insert_str(0, word);
        }
    }
}

impl Printer<'_, '_> {
    /// The type of `witness`, an object of the current function.
    pub fn type_of(&mut self, ty: &Type, witness: &str) -> Spelled {
        self.spell(ty, Witness::Here(witness)).unwrap_or_else(|| Spelled::named(format!("__typeof__({witness})")))
    }

    /// `ty`, with some variable for a witness if it needs one.
    pub fn type_name(&mut self, ty: &Type) -> Spelled {
        if !is_variably_modified(ty)
            && let Some(spelled) = self.spell(ty, Witness::None)
        {
            return spelled;
        }
        let witness = self.find_witness(ty);
        let spelled = self.spell(ty, witness.as_deref().map_or(Witness::None, Witness::Here));
        spelled.unwrap_or_else(|| {
            self.refuse(None, "this construct needs a type that has no name here");
            scalar_type(Scalar::Int)
        })
    }

    /// An object of type `ty` that can be reached from a variable which the current construct uses.
    fn find_witness(&mut self, ty: &Type) -> Option<String> {
        let range = self.frame.replaced;
        for reference in self.job.analysis.references_in(range) {
            let symbol = &self.tree[reference.symbol];
            let is_bound = self.frame.bindings.contains_key(&Variable::Symbol(reference.symbol));
            if symbol.is_variable()
                && (is_bound || !symbol.is_declared_in(range))
                && let Some(path) = path_to(&c_type(&symbol.ty), ty, WITNESS, 4)
            {
                return Some(path.replace(WITNESS, &self.shape(Variable::Symbol(reference.symbol)).text));
            }
        }
        None
    }

    pub fn spell(&mut self, ty: &Type, witness: Witness<'_>) -> Option<Spelled> {
        self.spell_at(ty, witness, WITNESS)
    }

    fn spell_at(&mut self, ty: &Type, witness: Witness<'_>, path: &str) -> Option<Spelled> {
        let named = match &ty.kind {
            Kind::Pointer(target) => self.spell_at(target, witness, &format!("(*{path})")).map(Spelled::pointer),
            Kind::Array(array) => {
                let extent = self.extent(array.1, &array.0, witness, path);
                extent.and_then(|it| Some(self.spell_at(&array.0, witness, &format!("{path}[0]"))?.array(&it)))
            }
            Kind::Function(function) => {
                let mut plain = |ty| self.spell(ty, Witness::None).filter(|_| !is_variably_modified(ty));
                let parameters = function.parameters.iter().flatten().map(&mut plain).collect::<Option<_>>();
                parameters.zip(plain(&function.result)).map(|(list, result)| with_parameters(result, function, list))
            }
            Kind::Alias(alias) => match (alias.local, self.uses.is_ambiguous(alias.name, false, alias.local.is_some()))
            {
                (Some(_), true) => self.spell_at(&alias.target, witness, path),
                (local, is_hidden) => self.named_type(&ty.kind, local, is_hidden),
            },
            Kind::Tagged(tagged) => {
                let is_hidden = tagged.tag.is_none_or(|tag| self.uses.is_ambiguous(tag, true, tagged.local.is_some()));
                match tagged.local.filter(|_| is_hidden) {
                    Some(symbol) if self.is_foreign(symbol) => {
                        self.import_hidden_tag(symbol, tagged).map(Spelled::named)
                    }
                    Some(_) if matches!(witness, Witness::Here(_)) => None,
                    Some(_) if tagged.keyword == TagKeyword::Enum => Some(scalar_type(Scalar::Int)),
                    Some(_) => leaf(&ty.kind).map(Spelled::named),
                    None => self.named_type(&ty.kind, tagged.local, is_hidden),
                }
            }
            kind => leaf(kind).map(Spelled::named),
        };
        let Some(mut spelled) = named else {
            let Witness::Here(witness) = witness else { return None };
            return Some(Spelled::named(format!("__typeof__({})", path.replace(WITNESS, witness))));
        };
        qualify(&mut spelled, ty.qualifiers);
        Some(spelled)
    }

    /// A typedef name or tag. One of file scope that the function hides gets a second name before the function.
    fn named_type(&mut self, kind: &Kind, local: Option<SymbolId>, is_hidden: bool) -> Option<Spelled> {
        let name = leaf(kind)?;
        if let Some(symbol) = local.filter(|&it| self.is_foreign(it)) {
            self.import_type(symbol);
        }
        if !is_hidden {
            return Some(Spelled::named(name));
        }
        if !self.made_names.contains_key(&name) {
            let second = self.preamble.names.global(&format!("omp_{name}"));
            self.before.push(format!("typedef {name} {second};"));
            self.made_names.insert(name.clone(), second);
        }
        self.made_names.get(&name).map(Spelled::named)
    }

    fn extent(&mut self, extent: Extent, element: &Type, witness: Witness<'_>, path: &str) -> Option<String> {
        let measured = if is_variably_modified(element) {
            format!("sizeof {path}[0] ? sizeof {path} / sizeof {path}[0] : 1")
        } else {
            format!("sizeof {path} / sizeof {path}[0]")
        };
        Some(match (extent, witness) {
            (Extent::Fixed(length), _) => length.to_string(),
            (Extent::Missing, _) => String::new(),
            (Extent::Variable(_), Witness::Here(witness)) => measured.replace(WITNESS, witness),
            (Extent::Variable(_), Witness::Launcher(variable)) => self.import_extent(variable, measured)?,
            (Extent::Variable(length), Witness::None) => self.user_expression(length?),
        })
    }
}

/// The way from an object of type `from` to one of type `to`, through at most `depth` structures.
fn path_to(from: &Type, to: &Type, path: &str, depth: u32) -> Option<String> {
    if from.kind == to.kind {
        return Some(path.to_owned());
    }
    match &from.kind {
        Kind::Alias(alias) => path_to(&alias.target, to, path, depth),
        Kind::Pointer(inner) => path_to(inner, to, &format!("(*{path})"), depth),
        Kind::Array(array) => path_to(&array.0, to, &format!("{path}[0]"), depth),
        Kind::Tagged(tagged) => tagged
            .members
            .iter()
            .flatten()
            .filter(|it| it.bits.is_none())
            .find_map(|member| path_to(&member.ty, to, &format!("{path}.{}", member.name?), depth.checked_sub(1)?)),
        _ => None,
    }
}
