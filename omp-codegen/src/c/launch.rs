//! Outlines a region, and packs its data block.
//!
//! The block is a structure of file scope. A copy whose size is not constant, or whose type is local, follows the
//! members in the same automatic buffer, so that the whole can be copied byte for byte.

use omp_ast::{Attributes, Home, SymbolId};
use omp_lower::code::{Block, Capture, CaptureMode, Expr, RegionId, Variable};

use super::binding::Place;
use super::function::Heading;
use super::import::{Content, Field, Imports};
use super::printer::Printer;
use super::types::{Spelled, WITNESS, ask, symbol_type};

/// The data block of a launch.
pub(super) struct DataBlock {
    address: String,
    size: String,
    alignment: String,
    /// The members that hold the addresses of variables.
    references: Vec<(SymbolId, String)>,
}

impl<'a> Printer<'a, '_> {
    pub fn launch(&mut self, id: RegionId, body: &'a Block, is_last: bool) {
        let name = self.region_names.get(&id).cloned().unwrap_or_default();
        let tag = self.preamble.names.global(&format!("{name}_data"));
        let fields = self.outline_region(id, &name, &tag);
        if !fields.is_empty() {
            self.before.push(format!("{}struct {tag} {{", if self.preamble.is_c89 { "__extension__ " } else { "" }));
            self.before.extend(fields.iter().map(|field| format!("    {};", field.declaration)));
            self.before.push("};".to_owned());
        }
        // A later jump must not enter the scope of a buffer of variable size.
        let needs_braces = !is_last && fields.iter().any(|field| matches!(field.content, Content::Appended));
        if needs_braces {
            self.open("");
        }
        let block = self.pack(&tag, &fields);
        let outer = self.frame.launch.replace(block);
        self.nested(body, is_last || needs_braces);
        self.frame.launch = outer;
        if needs_braces {
            self.close();
        }
    }

    fn outline_region(&mut self, id: RegionId, name: &str, tag: &str) -> Vec<Field> {
        let region = &self.code.regions[id];
        let data = self.common_name("data");
        let mut imports = Imports::new(region.range, data);
        for capture in &region.captures {
            let ty = match capture.variable {
                Variable::Symbol(symbol) if !self.is_passed(symbol, capture.mode) => continue,
                Variable::Symbol(symbol) => symbol_type(&self.tree[symbol]),
                Variable::Local(_) => self.shape(capture.variable).ty,
            };
            let entry = imports.passed.entry(capture.variable).or_insert((capture.mode, ty));
            if entry.0 == CaptureMode::Shape {
                entry.0 = capture.mode;
            }
        }
        if self.job.optimize {
            imports.unaliased = self.unaliased(region);
        }
        let heading = |this: &mut Self, imports: &Imports| this.region_heading(name, tag, imports);
        let line = self.tree[region.construct].directive.start;
        let imports = self.outline(imports, line, heading, |this| {
            // Runtimes find these in the block whether the body uses them or not.
            let is_fixed = |it: &&Capture| {
                matches!((it.variable, it.mode), (Variable::Local(_), CaptureMode::Owned) | (_, CaptureMode::Mapped))
            };
            region.captures.iter().filter(is_fixed).for_each(|capture| _ = this.import(capture.variable));
            this.block(&region.body, true);
        });
        imports.fields
    }

    fn region_heading(&mut self, name: &str, tag: &str, imports: &Imports) -> Heading {
        let (argument, data, specifiers) = (self.common_name("argument"), &imports.data, self.specifiers(true));
        let head = format!("{specifiers}void {name}(void *{argument})");
        if imports.fields.is_empty() {
            return Heading::from(format!("{specifiers}void {name}(void *{argument} __attribute__((__unused__)))"));
        }
        let first = format!("struct {tag} *{data} = {argument};");
        if imports.parameters.is_empty() {
            return Heading { head, first: Some(first), after: Vec::new() };
        }
        let body = self.preamble.names.global(&format!("{name}_body"));
        let parameters: String = imports.parameters.iter().map(|it| format!(", void *__restrict {}", it.0)).collect();
        let arguments: String = imports.parameters.iter().map(|it| format!(", {}", it.1)).collect();
        let after = vec![
            format!("{head} {{"),
            format!("    {first}"),
            format!("    {body}({data}{arguments});"),
            "}".to_owned(),
        ];
        let head = format!("{specifiers}void {body}(struct {tag} *{data} __attribute__((__unused__)){parameters})");
        Heading { head, first: None, after }
    }

    /// A name that every outlined function uses alike.
    fn common_name(&mut self, stem: &str) -> String {
        let names = &mut self.preamble.names;
        self.made_names.entry(format!("= {stem}")).or_insert_with(|| names.local(stem)).clone()
    }

    /// Whether a region that captures `symbol` cannot name it by itself.
    fn is_passed(&self, id: SymbolId, mode: CaptureMode) -> bool {
        let symbol = &self.tree[id];
        let has_one_name =
            symbol.home == Home::File || symbol.has(Attributes::EXTERN) || self.uses.hoisted.contains(&id);
        matches!(mode, CaptureMode::Owned | CaptureMode::Mapped)
            || !has_one_name
            || self.is_rebound(Variable::Symbol(id))
    }

    fn pack(&mut self, tag: &str, fields: &[Field]) -> DataBlock {
        if fields.is_empty() {
            let [address, size, alignment] = ["(void *)0", "0", "1"].map(str::to_owned);
            return DataBlock { address, size, alignment, references: Vec::new() };
        }
        let place = |field: &Field| match field.content {
            Content::Extent(_) => self.shape(field.variable),
            _ => self.variable(field.variable),
        };
        let places: Vec<_> = fields.iter().map(place).collect();
        let name = self.fresh("block");
        let is_appended = |(field, _): &(&Field, &Place)| matches!(field.content, Content::Appended);
        let appended: Vec<_> = fields.iter().zip(&places).filter(is_appended).map(|(_, place)| place).collect();
        let (mut block, member, offsets) = if appended.is_empty() {
            self.declare(&format!("struct {tag} {name}"), None);
            let (size, alignment) = (format!("(long)sizeof {name}"), format!("(long)__alignof__({name})"));
            (
                DataBlock { address: format!("(void *)&{name}"), size, alignment, references: Vec::new() },
                format!("{name}."),
                Vec::new(),
            )
        } else {
            let (block, offsets) = self.buffer(tag, &name, &appended);
            (block, format!("{name}->"), offsets)
        };
        let (mut stores, mut offsets) = (Vec::new(), offsets.into_iter());
        for (field, place) in fields.iter().zip(&places) {
            let member = format!("{member}{}", field.name);
            if let Variable::Symbol(symbol) = field.variable {
                if !self.is_rebound(field.variable) {
                    self.frame.read.insert(symbol);
                }
                if matches!(field.content, Content::Address) {
                    block.references.push((symbol, member.clone()));
                }
            }
            let copy =
                |target: String| format!("__builtin_memcpy({target}, {}, {});", place.untyped_address(), place.size());
            stores.push(match &field.content {
                Content::Address if matches!(place.ty.resolved(), omp_ast::types::c::Kind::Function(_)) => {
                    format!("{member} = __extension__ {};", place.untyped_address())
                }
                Content::Address => format!("{member} = {};", place.untyped_address()),
                Content::Value if ask(&place.ty).is_scalar() => format!("{member} = {};", place.value()),
                Content::Value => copy(format!("(void *)&{member}")),
                Content::Untyped => format!("{member} = (void *){};", place.value()),
                Content::Extent(measure) => format!("{member} = {};", measure.replace(WITNESS, &place.value())),
                Content::Appended => {
                    let offset = offsets.next().unwrap_or_default();
                    format!("{member} = {offset}; {}", copy(format!("(char *){name} + {offset}")))
                }
            });
        }
        let copied = fields.iter().filter(|field| !matches!(field.content, Content::Address | Content::Extent(_)));
        let symbols: Vec<_> = copied
            .filter_map(|field| match field.variable {
                Variable::Symbol(symbol) => Some(symbol),
                Variable::Local(_) => None,
            })
            .collect();
        self.copying(&symbols, |this| this.statements(stores.into_iter()));
        block
    }

    /// Declares a buffer for the members and for `appended`, and gives the offsets of those.
    fn buffer(&mut self, tag: &str, name: &str, appended: &[&Place]) -> (DataBlock, Vec<String>) {
        let mut end = format!("sizeof(struct {tag})");
        let mut attributes = format!("__aligned__(__alignof__(struct {tag}))");
        let mut offsets = Vec::new();
        for place in appended {
            let alignment = format!("__alignof__({})", place.text);
            let value = format!("({end} + {alignment} - 1) & -{alignment}");
            let offset = self.temporary("offset", &Spelled::named("unsigned long"), &value);
            end = format!("{offset} + {}", place.size());
            attributes += &format!(", __aligned__({alignment})");
            offsets.push(offset);
        }
        let buffer = self.fresh("buffer");
        self.declare(&format!("char {buffer}[{end}] __attribute__(({attributes}))"), None);
        self.declare(&format!("struct {tag} *{name}"), Some(&format!("(void *){buffer}")));
        let (size, alignment) = (format!("(long)sizeof {buffer}"), format!("(long)__alignof__({buffer})"));
        (DataBlock { address: format!("(void *){name}"), size, alignment, references: Vec::new() }, offsets)
    }

    /// [`Expr::Data`] or one of its kin.
    pub fn data_block(&mut self, expression: &Expr) -> String {
        let text = self.frame.launch.as_ref().and_then(|block| match expression {
            Expr::DataSize => Some(block.size.clone()),
            Expr::DataAlignment => Some(block.alignment.clone()),
            Expr::Reference(symbol) => {
                block.references.iter().find(|it| it.0 == *symbol).map(|it| format!("(void *)&{}", it.1))
            }
            _ => Some(block.address.clone()),
        });
        text.unwrap_or_else(|| {
            self.refuse(None, "this construct needs a data block that is not being launched");
            "0".to_owned()
        })
    }
}
