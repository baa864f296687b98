//! Private copies, element-wise operations and parcels.

use omp_ast::types::c::Qualifiers;
use omp_ast::{Attributes, ExprId, ExprKind, Home, Subscript, SymbolId, UnaryOp};
use omp_lower::code::{Block, Expr, LocalId, ParcelId, Private, Scalar, Stmt, Variable};
use rustc_hash::FxHashSet;

use super::binding::Place;
use super::printer::Printer;
use super::stmt::copy;
use super::types::{
    Spelled, ask, assignable, is_variably_modified, scalar_host, scalar_type, symbol_type, target, without,
};
use super::uses::Role;

/// What a private copy needs from before it hides its original.
struct Prepared {
    /// The original variable, or something of its type.
    variable: Option<Place>,
    /// The original list item, reached through generated names.
    item: Option<Place>,
    /// The distance in bytes from the variable, or from what it points to, to the list item.
    offset: Option<String>,
    storage: Option<String>,
}

impl<'a> Printer<'a, '_> {
    pub fn privatize(&mut self, copies: &'a [Private], body: &'a Block, is_last: bool) {
        if copies.is_empty() {
            return self.nested(body, is_last);
        }
        let (mut hidden, mut combined) = (FxHashSet::default(), FxHashSet::default());
        if copies.iter().any(|it| it.copy.is_some()) {
            let mut note = |it: &Stmt| match it {
                Stmt::Privatize(inner, _) => hidden.extend(inner.iter().map(|it| it.symbol)),
                Stmt::Elements(places, _) => combined.extend(places.iter().filter_map(|it| match it.1 {
                    Expr::Local(local) => Some(local),
                    _ => None,
                })),
                Stmt::Bind(inner, _) => hidden.extend(inner.iter().map(|it| it.0)),
                _ => {}
            };
            body.iter().for_each(|statement| statement.walk(&mut note));
        }
        self.scope(is_last, |this| {
            let prepared: Vec<_> = copies.iter().map(|private| this.prepare(private)).collect();
            let (mut bindings, mut starts) = (Vec::new(), Vec::new());
            for (private, prepared) in copies.iter().zip(prepared) {
                let is_reduced = private.copy.is_some_and(|it| combined.contains(&it));
                let (variable, item) = this.instantiate(private, &prepared, is_reduced, &mut starts);
                if let Some(alias) = private.copy.filter(|it| this.uses.mentioned.contains(it)) {
                    let may_be_hidden = hidden.contains(&private.symbol) || this.has_homonym(private.symbol);
                    let name = this.local_name(alias);
                    let item = if may_be_hidden && private.part.is_none() { this.pin(&name, &item) } else { item };
                    this.bind_local(alias, item);
                }
                bindings.push((private.symbol, variable));
            }
            let stored: Vec<_> =
                copies.iter().filter(|it| it.copied && it.storage.is_some()).map(|it| it.symbol).collect();
            this.copying(&stored, |this| starts.iter().for_each(|start| this.statement(start)));
            this.with_bindings(bindings, |this| this.nested(body, true));
        });
    }

    /// Runs `print`, which copies `symbols`, without warnings if one of them may rightly have no value yet.
    ///
    /// A temporary that is declared outside a task is firstprivate by default.
    pub fn copying(&mut self, symbols: &[SymbolId], print: impl FnOnce(&mut Self)) {
        let has_value = Attributes::INITIALIZED | Attributes::PARAMETER | Attributes::STATIC;
        let may_be_unset = |id: SymbolId| {
            let is_set = self.tree[id].has(has_value) && !self.is_rebound(Variable::Symbol(id));
            !is_set
                && self.uses.written.get(&id).is_some_and(|tokens| {
                    let range = self.frame.replaced;
                    tokens.get(tokens.partition_point(|&it| it < range.start)).is_some_and(|&it| range.contains(it))
                })
        };
        if !symbols.iter().any(|&id| may_be_unset(id)) {
            return print(self);
        }
        let allow = self.preamble.allow_unset();
        self.allow_declaration();
        self.plain(&allow);
        print(self);
        self.plain("_Pragma(\"GCC diagnostic pop\")");
    }

    fn has_homonym(&self, symbol: SymbolId) -> bool {
        let symbol = &self.tree[symbol];
        self.uses.is_ambiguous(symbol.name, false, symbol.home != Home::File)
    }

    fn prepare(&mut self, private: &Private) -> Prepared {
        let (id, symbol) = (Variable::Symbol(private.symbol), &self.tree[private.symbol]);
        let original = private.original.filter(|it| self.uses.mentioned.contains(it));
        let needs_item = private.copied || original.is_some() || private.part.is_some();
        // The variable of a loop or an iterator is declared by the construct itself, and has no original.
        let is_new = symbol.is_declared_in(self.frame.replaced) || symbol.has(Attributes::DIRECTIVE_LOCAL);
        let is_nameable = !is_variably_modified(&symbol_type(symbol))
            && !self.is_rebound(id)
            && self.spell(&symbol_type(symbol), super::types::Witness::None).is_some()
            && !self.has_hidden_leaf(&symbol_type(symbol));
        let variable = match (needs_item, is_nameable || is_new && !self.is_rebound(id)) {
            (true, _) => Some(self.variable(id)),
            (false, true) => None,
            (false, false) => Some(self.shape(id)),
        };
        let storage = private.storage.as_ref().map(|address| {
            let address = self.value_for(address, true);
            self.temporary("storage", &scalar_type(Scalar::Address), &address)
        });
        let Some(whole) = variable.as_ref().filter(|_| needs_item) else {
            return Prepared { variable, item: None, offset: None, storage };
        };
        let item = private.part.map_or_else(|| whole.clone(), |part| self.user_place(part));
        let name = match original {
            Some(alias) => self.local_name(alias),
            None => self.fresh(&format!("{}_original", symbol.name)),
        };
        let item = if original.is_none() && private.part.is_none() && ask(&item.ty).is_scalar() {
            let ty = self.type_of(&assignable(&item.ty), &item.text);
            self.copying(&[private.symbol], |this| this.declare(&ty.declare(&name), Some(&item.bare(item.value()))));
            Place::new(name, item.ty)
        } else {
            self.pin(&name, &item)
        };
        original.into_iter().for_each(|alias| self.bind_local(alias, item.clone()));
        let offset = private.part.map(|part| {
            self.check_part(part);
            let base = if symbol.ty.is_pointer() { whole.value() } else { whole.address() };
            let distance = format!("(unsigned long){} - (unsigned long){base}", item.address());
            self.temporary("offset", &Spelled::named("unsigned long"), &distance)
        });
        Prepared { variable, item: Some(item), offset, storage }
    }

    /// Whether the innermost part of `ty` is a tag that only a witness is sure to name.
    fn has_hidden_leaf(&self, ty: &omp_ast::types::c::Type) -> bool {
        let leaf = std::iter::successors(Some(ty), |ty| target(ty)).last().map(|ty| ty.resolved());
        matches!(leaf, Some(omp_ast::types::c::Kind::Tagged(it)) if it.local.is_some() && it.tag.is_none_or(|tag| self.uses.is_ambiguous(tag, true, true)))
    }

    /// Refuses a list item that is reached through a pointer other than its variable, which no new base can redirect.
    fn check_part(&mut self, part: ExprId) {
        let tree = self.tree;
        let is_indirect = |it: ExprId| match tree[it].kind {
            ExprKind::Index { base, .. }
            | ExprKind::Member { base, .. }
            | ExprKind::Unary(UnaryOp::Dereference, base) => tree.is_c_pointer(base) && tree.symbol_of(base).is_none(),
            _ => false,
        };
        if tree.designator_path(part).any(is_indirect) {
            self.refuse(Some(tree[part].range.start), "a list item behind a second pointer cannot be made private");
        }
    }

    fn starts_at_base(&self, part: ExprId) -> bool {
        self.tree.designator_path(part).all(|it| match &self.tree[it].kind {
            ExprKind::Index { subscripts, .. } => subscripts.iter().all(|subscript| match *subscript {
                Subscript::Element(index) | Subscript::Section { lower: Some(index), .. } => {
                    self.tree.constant(index) == Some(0)
                }
                _ => true,
            }),
            kind => !matches!(kind, ExprKind::Member { .. }),
        })
    }

    /// Declares the copy. It gives what the variable then stands for, and the new list item.
    fn instantiate(
        &mut self,
        private: &Private,
        prepared: &Prepared,
        is_reduced: bool,
        starts: &mut Vec<String>,
    ) -> (Place, Place) {
        let name = self.private_name(private.symbol);
        let declared = symbol_type(&self.tree[private.symbol]);
        let source = prepared.item.as_ref().filter(|_| private.copied);
        let is_initialized =
            source.is_some() && ask(&declared).rank() == 0 && private.part.is_none() && prepared.storage.is_none();
        let ty = if is_initialized { without(&declared, Qualifiers::RESTRICT) } else { assignable(&declared) };
        let witness = prepared.item.as_ref().filter(|_| private.part.is_none()).or(prepared.variable.as_ref());
        let spelled = match witness {
            Some(witness) => self.type_of(&ty, &witness.text),
            None => self.type_name(&ty),
        };
        let (variable, item) = match (&prepared.item, &prepared.offset, &prepared.storage) {
            (Some(original), Some(offset), storage) => {
                let item = self.part_storage(&format!("{name}_part"), original, storage.as_deref());
                let base = format!("(void *)((unsigned long){} - {offset})", item.address());
                let (variable, holder) = match ask(&ty).is_pointer() {
                    true => (Place::new(&name, ty), spelled),
                    false => Place::through(&name, ty, spelled),
                };
                self.declare(&holder.declare(&name), Some(&base));
                // The base lies outside the copy, and GCC drops accesses through a pointer that it knows to.
                if !private.part.is_some_and(|part| self.starts_at_base(part)) {
                    starts.push(format!("__asm__(\"\" : \"+r\"({name}));"));
                }
                (Place { read: self.watch(&name), ..variable }, item)
            }
            (_, _, Some(storage)) => {
                let (variable, pointer) = Place::through(&name, ty, spelled);
                self.declare(&pointer.declare(&name), Some(storage));
                let variable = Place { read: self.watch(&name), ..variable };
                (variable.clone(), variable)
            }
            _ => {
                // A value that is copied out may look unset to the host compiler.
                let zero = (private.original.is_some() && !is_reduced && ask(&ty).is_scalar()).then(|| "0".to_owned());
                let value = source.filter(|_| is_initialized).map(Place::value).or(zero);
                let declarator = self.alignment(private.symbol) + &spelled.declare(&name);
                self.declare(&declarator, value.as_deref());
                let variable = Place { read: self.watch(&name), ..Place::new(name, ty) };
                (variable.clone(), variable)
            }
        };
        starts.extend(source.filter(|_| !is_initialized).map(|source| copy(&item, source)));
        (variable, item)
    }

    /// The variable's own name, unless the construct also uses another variable of that name.
    fn private_name(&mut self, id: SymbolId) -> String {
        let (tree, range) = (self.tree, self.frame.replaced);
        let name = tree[id].name;
        let is_inner = tree[id].is_declared_in(range) && self.has_homonym(id);
        let outer = |role: &Role| match *role {
            Role::Name(other, _) if tree[other].is_variable() && !tree[other].is_declared_in(range) => {
                Some(tree[other].name)
            }
            _ => None,
        };
        let collect = || self.uses.roles[range.indices()].iter().filter_map(outer).collect();
        let is_taken = is_inner && self.outer_names.entry(range).or_insert_with(collect).contains(&name);
        if is_taken { self.fresh(&name.to_str()) } else { name.to_string() }
    }

    /// Room for a copy of the element or section `original`.
    fn part_storage(&mut self, stem: &str, original: &Place, storage: Option<&str>) -> Place {
        let name = self.fresh(stem);
        let like = Place { ty: assignable(&original.ty), ..original.clone() };
        if let Some(address) = storage {
            return self.alias(&name, &like, address);
        }
        let (Some(size), Some(first), Some(element)) = (&like.size, &like.pointer, target(&like.ty)) else {
            let spelled = self.type_of(&like.ty, &like.text);
            self.declare(&spelled.declare(&name), None);
            return Place::new(name, like.ty);
        };
        let spelled = self.type_of(element, &format!("(*{first})"));
        let count = format!("{size} / sizeof *{first}");
        let extent = match like.ty.resolved() {
            omp_ast::types::c::Kind::Array(array) if let omp_ast::types::c::Extent::Fixed(length) = array.1 => {
                length.to_string()
            }
            _ => format!("{size} ? {count} : 1"),
        };
        self.declare(&spelled.array(&extent).declare(&name), None);
        Place::section(&name, like.ty.clone(), size)
    }

    pub fn elements(
        &mut self,
        places: &'a [(LocalId, Expr)],
        stripe: Option<&[Expr; 2]>,
        body: &'a Block,
        is_last: bool,
    ) {
        let wholes: Vec<_> = places.iter().map(|(_, place)| self.place(place)).collect();
        let Some(first) = wholes.first().filter(|first| ask(&first.ty).rank() > 0) else {
            for ((alias, expression), mut place) in places.iter().zip(wholes) {
                if matches!(expression, Expr::Source(it) if self.tree.symbol_of(*it).is_none()) {
                    let name = self.local_name(*alias);
                    place = self.pin(&name, &place);
                }
                self.bind_local(*alias, place);
            }
            return self.nested(body, is_last);
        };
        let index = self.fresh("element");
        self.declare(&format!("unsigned long {index}"), None);
        let mut count = String::new();
        for ((alias, _), whole) in places.iter().zip(&wholes) {
            let mut element = whole.clone();
            while ask(&element.ty).rank() > 0 {
                element = super::place::element(&element, "0");
            }
            let pointer = self.type_of(&element.ty, &element.text).pointer();
            let name = self.temporary(&self.code.locals[*alias].name, &pointer, &whole.untyped_address());
            count = format!("{} / sizeof *{name}", first.size());
            let read = self.watch(&name);
            let place = Place::new(format!("{name}[{index}]"), element.ty);
            self.bind_local(*alias, Place { pointer: Some(format!("({name} + {index})")), read, ..place });
        }
        let [low, high] = match stripe {
            None => ["0".to_owned(), count],
            Some([stripe, stripes]) => [stripe.clone(), stripe + 1].map(|edge| {
                let [edge, stripes] = [&edge, stripes].map(|it| self.operand(it, super::expr::Precedence::Unary));
                format!("{count} * (unsigned long){edge} / (unsigned long){stripes}")
            }),
        };
        self.body(&format!("for ({index} = {low}; {index} != {high}; {index}++)"), body);
    }

    /// A parcel is an array of the addresses of the exporting thread's variables.
    pub fn export(&mut self, parcel: ParcelId, address: LocalId, body: &'a Block, is_last: bool) {
        let symbols = &self.code.parcels[parcel].symbols;
        let (array, name) = (self.fresh("parcel"), self.local_name(address));
        let addresses: Vec<_> =
            symbols.iter().map(|&it| self.variable(Variable::Symbol(it)).untyped_address()).collect();
        let list = if addresses.is_empty() { "0".to_owned() } else { addresses.join(", ") };
        self.declare(&format!("void *{array}[]"), Some(&format!("{{ {list} }}")));
        self.declare(&format!("void *{name}"), Some(&array));
        let read = self.watch(&name);
        self.bind_local(address, Place { read, ..Place::new(name, scalar_host(Scalar::Address)) });
        self.nested(body, is_last);
    }

    pub fn import_parcel(&mut self, parcel: ParcelId, address: &Expr) {
        let address = self.operand(address, super::expr::Precedence::Unary);
        for (index, &symbol) in self.code.parcels[parcel].symbols.iter().enumerate() {
            let place = self.variable(Variable::Symbol(symbol));
            let (target, source) = (place.untyped_address(), format!("((void **){address})[{index}]"));
            // The exporting thread must not write what the others are reading.
            self.statement(&format!(
                "if ({target} != {source}) __builtin_memcpy({target}, {source}, {});",
                place.size()
            ));
        }
    }
}
