//! The functions that follow the user's: outlined regions, call-backs, and the homes of thread-local statics.

use std::hash::BuildHasher;

use omp_ast::{Attributes, FileDeclaration, Outline, SymbolId, SymbolKind};
use omp_ir::{Language, Name, Token, TokenKind, TokenRange};
use omp_lower::code::{FunctionId, LocalKind, Variable};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::binding::Place;
use super::import::Imports;
use super::literal::{closing, is_any, quote, spell};
use super::printer::{Frame, Printer};
use super::redeclare::{alignments, is_attribute, with_attributes};
use super::types::{Spelled, c_type, scalar_type, value_type};

/// The attributes of a function that decide how its code is compiled, and so must reach what is outlined from it.
const INHERITED: &[&str] = &[
    "target",
    "target_clones",
    "optimize",
    "optnone",
    "hot",
    "min_vector_width",
    "no_instrument_function",
    "no_sanitize",
    "no_sanitize_address",
    "no_sanitize_thread",
    "no_sanitize_undefined",
];
const FUNCTION_NAMES: &[&str] = &["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"];

/// Each function's own definition of a structure is a type apart, so alias analysis must not look across its ends.
const BARRIER: &str = "__asm__ __volatile__(\"\" : : : \"memory\");";

/// How a function starts.
pub(super) struct Heading {
    pub head: String,
    /// Its first declaration.
    pub first: Option<String>,
    /// The lines of a function that calls it.
    pub after: Vec<String>,
}

impl From<String> for Heading {
    fn from(head: String) -> Self {
        Self { head, first: None, after: Vec::new() }
    }
}

/// The user's file-scope declarations by name.
pub(super) struct Prototypes<'a> {
    tokens: &'a [Token],
    by_name: FxHashMap<Name, Vec<&'a FileDeclaration>>,
}

impl<'a> Prototypes<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        let objects =
            outline.declarations.iter().filter(|it| matches!(it.kind, SymbolKind::Variable | SymbolKind::Function));
        objects.filter(|it| !it.system).for_each(|it| by_name.entry(it.name).or_default().push(it));
        Self { tokens: &outline.tokens, by_name }
    }

    /// The specifiers and declarators of the declarations of `name`.
    fn parts(&self, name: Name) -> impl Iterator<Item = TokenRange> {
        let declarations = self.by_name.get(&name).into_iter().flatten();
        declarations.flat_map(|it| [it.specifiers, with_attributes(self.tokens, it.declarator)])
    }

    /// The static functions that `tokens` name and the unit defines.
    pub fn static_functions<'t>(&self, tokens: impl Iterator<Item = &'t Token>) -> Vec<Name> {
        let is_static =
            |it: &&FileDeclaration| it.storage_class.is_some_and(|at| self.tokens[at as usize].text == "static");
        let is_defined = |it: &&FileDeclaration| it.kind == SymbolKind::Function && it.definition;
        let is_wanted = |name: &Name| {
            self.by_name.get(name).is_some_and(|all| all.iter().any(is_static) && all.iter().any(is_defined))
        };
        let mut names: Vec<_> = tokens.map(|token| token.text).filter(is_wanted).collect();
        names.sort();
        names.dedup();
        names
    }

    pub fn alignments(&self, name: Name) -> Vec<String> {
        self.parts(name)
            .flat_map(|it| alignments(self.tokens, it))
            .map(|it| spell(&self.tokens[it.indices()]))
            .collect()
    }

    /// The attributes that functions outlined from `name` inherit, with a blank after them.
    fn inherited_attributes(&self, name: Name) -> String {
        let mut found = Vec::new();
        for tokens in self.parts(name).filter_map(|range| self.tokens.get(range.indices())) {
            let opens = |at: usize| {
                is_attribute(&tokens[at])
                    || tokens[at].kind == TokenKind::LeftBracket
                        && tokens.get(at + 1).is_some_and(|it| it.kind == TokenKind::LeftBracket)
            };
            for at in (0..tokens.len()).filter(|&at| opens(at)).flat_map(|at| at..closing(tokens, at + 1)) {
                if INHERITED.contains(&tokens[at].text.to_str().trim_matches('_')) {
                    let has_operands = tokens.get(at + 1).is_some_and(|it| it.kind == TokenKind::LeftParen);
                    found.push(spell(&tokens[at..=if has_operands { closing(tokens, at + 1) } else { at }]));
                }
            }
        }
        found.sort();
        found.dedup();
        if found.is_empty() { String::new() } else { format!("__attribute__(({})) ", found.join(", ")) }
    }
}

impl<'a> Printer<'a, '_> {
    /// Names and declares the outlined and generated functions.
    pub fn name_functions(&mut self) {
        let mut regions: Vec<_> = self.code.regions.iter().collect();
        regions.sort_by_key(|(_, region)| self.tree[region.construct].range.start);
        for (id, region) in regions {
            let name = self.function_name(self.tree[region.construct].kind.spelling(Language::C));
            self.before.push(format!("{}void {name}(void *);", self.specifiers(true)));
            self.region_names.insert(id, name);
        }
        for (id, function) in self.code.functions.iter() {
            let name = self.function_name(&function.name);
            self.function_names.insert(id, name);
            let head = self.function_head(id);
            self.before.push(head + ";");
        }
    }

    /// Whether the host is an inline function with external linkage, which may name nothing static.
    fn is_inline_definition(&self) -> bool {
        let symbol = self
            .tree
            .procedures
            .values()
            .find(|it| it.host.is_none())
            .and_then(|it| it.symbol)
            .map(|it| &self.tree[it]);
        symbol.is_some_and(|it| it.has(Attributes::INLINE) && !it.has(Attributes::INTERNAL))
    }

    fn function_name(&mut self, stem: &str) -> String {
        let mut name = format!("{}_omp_{stem}", self.job.name);
        if self.is_inline_definition() {
            // Files share a weak function only if they agree on its host.
            let text = self.tree.bytes(TokenRange::new(0, self.job.length));
            name += &format!("_{:08x}", FxBuildHasher.hash_one(text) as u32);
        }
        self.preamble.names.global(&name)
    }

    /// What comes before the result type of a function that belongs to the host.
    pub fn specifiers(&self, holds_user_code: bool) -> String {
        let linkage = if self.is_inline_definition() {
            "__attribute__((__weak__, __visibility__(\"hidden\"))) "
        } else {
            "static "
        };
        let inherited =
            if holds_user_code { self.prototypes.inherited_attributes(self.job.name) } else { String::new() };
        inherited + linkage
    }

    fn function_head(&mut self, id: FunctionId) -> String {
        let (code, function) = (self.code, &self.code.functions[id]);
        let ty = |local: omp_lower::code::LocalId| match code.locals[local].kind {
            LocalKind::Value(omp_lower::code::Ty::Scalar(scalar)) => scalar_type(scalar),
            _ => Spelled::named("void").pointer(),
        };
        let parameters: Vec<_> = function.parameters.iter().map(|&it| ty(it).declare(&self.local_name(it))).collect();
        let parameters = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
        let name = self.function_names.get(&id).map_or("", String::as_str);
        self.specifiers(false)
            + &function.result.map_or(Spelled::named("void"), ty).declare(&format!("{name}({parameters})"))
    }

    pub fn generated_function(&mut self, id: FunctionId) {
        let (head, function) = (self.function_head(id), &self.code.functions[id]);
        let line = self.code.replacements.first().map_or(0, |it| it.range.start);
        self.outline(
            Imports::default(),
            line,
            |_, _| head.into(),
            |this| {
                for &parameter in &function.parameters {
                    let LocalKind::Value(ty) = &this.code.locals[parameter].kind else { continue };
                    let name = this.local_name(parameter);
                    let read = this.watch(&name);
                    this.bind_local(parameter, Place { read, ..Place::new(name, value_type(ty)) });
                }
                function.result.into_iter().for_each(|result| this.declare_local(result, None));
                this.block(&function.body, function.result.is_none());
                if let Some(result) = function.result {
                    let value = this.variable(Variable::Local(result)).value();
                    this.statement(&format!("return {value};"));
                }
            },
        );
    }

    /// The function that holds a thread-local static of the host, and gives the calling thread's address of it.
    pub fn accessor(&mut self, id: SymbolId) -> String {
        let key = format!("& {}", id.into_raw());
        if let Some(name) = self.made_names.get(&key) {
            return name.clone();
        }
        let symbol = &self.tree[id];
        let name = self.function_name(&symbol.name.to_str());
        self.made_names.insert(key, name.clone());
        let head = format!("{}void *{name}(void)", self.specifiers(false));
        self.before.push(format!("{head};"));
        let line = if let omp_ast::Home::Item { token, .. } = symbol.home { token } else { 0 };
        self.outline(
            Imports::default(),
            line,
            |_, _| head.into(),
            |this| {
                let ty = this.imported_type(Variable::Symbol(id), &c_type(&symbol.ty));
                let declarator = format!("static __thread {}{}", this.alignment(id), ty.declare(&symbol.name.to_str()));
                let value = this.initializer_of(id).map(|it| this.user_expression(it));
                this.declare(&declarator, value.as_deref());
                this.statement(&format!("return (void *)&{};", symbol.name));
            },
        );
        name
    }

    /// Prints a function whose body `print` writes, and gives back what that imported.
    ///
    /// `heading` is asked once the imports are known.
    pub fn outline(
        &mut self,
        imports: Imports,
        line: u32,
        heading: impl FnOnce(&mut Self, &Imports) -> Heading,
        print: impl FnOnce(&mut Self),
    ) -> Imports {
        let (location, own) = (self.location(line), imports.own);
        let frame = Frame::new(self.frame.out.fork(Some(location.file)), Some(imports), line, own);
        let outer = std::mem::replace(&mut self.frame, frame);
        let inquiring = std::mem::take(&mut self.inquiring);
        self.depth += 1;
        self.frame.braces.push(super::printer::Braces::after_imports());
        print(self);
        self.frame.line = line;
        if self.frame.imports.as_ref().is_some_and(|it| it.repeats_structure && !it.data.is_empty()) {
            self.statement(BARRIER);
        }
        self.leave_braces();
        self.depth -= 1;
        self.inquiring = inquiring;
        let Frame { out: body, imports, .. } = std::mem::replace(&mut self.frame, outer);
        let mut imports = imports.unwrap_or_default();

        let Heading { head, first, after } = heading(self, &imports);
        let mut out = self.frame.out.fork(None);
        let used = |name: &&&str| self.tree.tokens_of(own).iter().any(|token| is_any(token, &[**name]));
        let names: Vec<_> = FUNCTION_NAMES.iter().filter(used).collect();
        out.line(None, "", "");
        names
            .iter()
            .for_each(|name| out.line(None, "", &format!("#define {name} {}", quote(self.job.name.as_bytes()))));
        let [before, rest] = if own.is_empty() { Default::default() } else { self.pragmas_around(own, "diagnostic") };
        before.iter().for_each(|text| out.line(None, "", text));
        out.line(Some(location), "", &format!("{head} {{"));
        self.floating_point_pragmas().iter().for_each(|text| out.line(None, "", text));
        let (lines, braces) = self.prologue(first, &mut imports);
        lines.iter().for_each(|text| out.line(self.marker(line), "    ", text));
        out.append(body);
        out.line(self.marker(line), "", &"}".repeat(braces + 1));
        names.iter().for_each(|name| out.line(None, "", &format!("#undef {name}")));
        rest.iter().for_each(|text| out.line(None, "", text));
        after.iter().for_each(|text| out.line(self.marker(line), "", text));
        self.after.push((self.depth, out));
        imports
    }

    /// The host's pragmas of one kind before and after `range`. Between them, code is in the state that it was in.
    pub fn pragmas_around(&self, range: TokenRange, word: &str) -> [Vec<String>; 2] {
        let (host, own) = (self.document.bytes(self.job.range()), self.document.bytes(self.job.in_unit(range)));
        [host.start..own.start, own.end..host.end].map(|bytes| self.document.pragmas(bytes, &[word]))
    }

    /// The pragmas that open the host's body and decide how it computes.
    fn floating_point_pragmas(&self) -> Vec<String> {
        let host = self.tree.procedures.values().find(|it| it.host.is_none());
        let gap = host.map_or(0..0, |it| self.document.gap(self.job.start + self.tree[it.body].range.start + 1));
        self.document.pragmas(gap, &["STDC", "fp", "float_control"])
    }

    /// The lines that open an outlined function, and the number of braces that they leave open.
    fn prologue(&self, first: Option<String>, imports: &mut Imports) -> (Vec<String>, usize) {
        imports.declarations.sort_by_key(|declaration| declaration.token);
        // Declarations from different scopes can share one, unless a name means two things.
        let keeps_scopes = self.uses.has_ambiguous_types;
        let (mut lines, mut braces, mut scope) = (Vec::from_iter(first), 0, None);
        for declaration in &mut imports.declarations {
            if keeps_scopes
                && declaration.scope.is_some()
                && std::mem::replace(&mut scope, declaration.scope).is_some_and(|it| Some(it) != scope)
            {
                lines.push("{".to_owned());
                braces += 1;
            }
            lines.push(std::mem::take(&mut declaration.text));
        }
        if imports.repeats_structure && !imports.data.is_empty() {
            lines.push(BARRIER.to_owned());
        }
        lines.append(&mut imports.starts);
        lines
            .extend(imports.variables.iter().filter(|(_, flag)| !flag.get()).map(|(name, _)| format!("(void){name};")));
        (lines, braces)
    }
}
