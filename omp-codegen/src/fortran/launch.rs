//! The data block of a region, the launcher that packs it and the entry that unpacks it.
//!
//! The host calls the launcher through the body's interface, and the entry calls the body through the launcher's. The
//! launcher takes each argument as a machine word, so descriptors and hidden lengths pass through it unread. A
//! deferred region outlives those: what it owns or finds through a descriptor is taken with its type and kept.

use std::rc::Rc;

use omp_ast::types::fortran::{Qualifiers, Type, Value};
use omp_lower::code::{CaptureMode, Expr, RegionId, Stmt, Variable};

use super::parcel::{allocatable_component, holder, type_definition, with_any_length};
use super::printer::{Naming, Object, Presence, Printer};
use super::region::{Dummy, Outline};
use super::types::{Form, Numeric};

/// The most elements of an array that are copied into the data block itself.
const INLINE_ELEMENTS: i64 = 32;

/// How an argument gets from the launcher to the entry.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Carriage {
    Word,
    /// As a value in the data block.
    Inline,
    /// In an object on the heap, which the entry frees.
    Heap,
}

fn carriage(dummy: &Dummy, deferred: bool) -> Carriage {
    let ty = &dummy.object.ty;
    let is_sure = dummy.object.presence == Presence::Always;
    let extent = |it: &(Value, Value)| match *it {
        (Value::Constant(lower), Value::Constant(upper)) => upper.checked_sub(lower)?.checked_add(1),
        _ => None,
    };
    let elements = ty.bounds().iter().try_fold(1_i64, |count, it| count.checked_mul(extent(it)?));
    let is_small = Numeric::of(ty).is_some()
        && !ty.is_deferred()
        && !ty.is_assumed_rank()
        && elements.is_some_and(|it| it <= INLINE_ELEMENTS);
    let has_descriptor =
        !ty.is_deferred() && (ty.is_assumed_shape() || ty.is_assumed_rank() || ty.has(Qualifiers::POLYMORPHIC));
    match dummy.mode {
        _ if !deferred || dummy.by_value => Carriage::Word,
        CaptureMode::Owned if is_sure && (is_small || ty.is_procedure()) => Carriage::Inline,
        CaptureMode::Constant if is_sure && is_small && ty.shape.is_none() && !dummy.object.is_target => {
            Carriage::Inline
        }
        CaptureMode::Owned => Carriage::Heap,
        CaptureMode::Shape if ty.has(Qualifiers::ALLOCATABLE) || ty.has_allocatables() => Carriage::Heap,
        _ if has_descriptor => Carriage::Heap,
        _ => Carriage::Word,
    }
}

pub fn is_on_heap(dummy: &Dummy, deferred: bool) -> bool {
    carriage(dummy, deferred) == Carriage::Heap
}

/// The type of the component that keeps a dummy on the heap: a copy, or a pointer to the original.
fn kept_type(dummy: &Dummy) -> Type {
    let mut ty = dummy.object.ty.clone();
    if matches!(dummy.mode, CaptureMode::Owned | CaptureMode::Shape) {
        if !ty.is_deferred() {
            ty = allocatable_component(ty);
        }
        return if dummy.length.is_some() && !dummy.object.ty.is_deferred() { holder(&ty) } else { ty };
    }
    ty.qualifiers |= Qualifiers::POINTER;
    with_any_length(ty)
}

/// One argument of the launcher, after the settings.
struct Slot<'a> {
    name: String,
    carriage: Carriage,
    dummy: Option<&'a Dummy>,
    /// Where the data block `ompk_data` keeps it.
    place: String,
}

const DATA: &str = "ompk_data";

fn slots(outline: &Outline, deferred: bool) -> Vec<Slot<'_>> {
    let dummies = outline.dummies.iter().map(|it| (None, carriage(it, deferred), Some(it)));
    let measures = outline.measures.iter().map(|it| (Some(it.name.clone()), Carriage::Word, None));
    let has_length = |it: &&Dummy| it.object.ty.length().is_some() && carriage(it, deferred) == Carriage::Word;
    let lengths = outline.dummies.iter().filter(has_length).map(|_| (None, Carriage::Word, None));
    let mut words = 0;
    let slot = |(number, (name, carriage, dummy)): (usize, (Option<String>, _, _))| {
        let place = match carriage {
            Carriage::Word => {
                words += 1;
                format!("{DATA}%words({words})")
            }
            Carriage::Inline => format!("{DATA}%v{number}"),
            Carriage::Heap => format!("{DATA}%kept%v{number}"),
        };
        Slot { name: name.unwrap_or_else(|| format!("ompk_a{number}")), carriage, dummy, place }
    };
    dummies.chain(measures).chain(lengths).enumerate().map(slot).collect()
}

impl Printer<'_, '_> {
    /// Writes the type of the data block, the launcher and the entry.
    pub fn launcher(&mut self, id: RegionId, outline: &Rc<Outline>, code: &[Stmt]) {
        let slots = slots(outline, self.code.regions[id].deferred);
        let mut declarations = Vec::new();
        let has_heap = self.define_block(outline, &slots, &mut declarations);
        declarations.push(format!("type({}), target :: {DATA}", outline.block));
        let arguments: Vec<_> = outline.leading().chain(slots.iter().map(|it| it.name.clone())).collect();
        let header = format!("recursive subroutine {}({})", outline.launcher, arguments.join(", "));
        let declare = |this: &mut Self| [this.common_declarations(outline), declarations].concat();
        self.glue(header, declare, |this| {
            outline.instances.iter().for_each(|it| this.keep(&it.name));
            if has_heap {
                this.line(format!("allocate({DATA}%kept)"));
            }
            slots.iter().for_each(|slot| this.pack(slot));
            this.context.launch = Some((outline.clone(), id));
            let settings = outline.settings.iter().map(|(local, it)| (Variable::Local(*local), it.clone()));
            this.with_bindings(settings.collect(), |this| this.block(code));
        });
        let header = format!("recursive subroutine {}({DATA})", outline.entry);
        self.glue(
            header,
            |_| vec![format!("type({}), target :: {DATA}", outline.block)],
            |this| {
                let settings = outline.settings.iter().filter_map(|it| Numeric::of(&it.1.ty));
                let mut arguments: Vec<_> = settings.map(|ty| this.value(&Expr::Integer(0), ty)).collect();
                arguments.extend(outline.instances.iter().map(|it| this.instance(it.owner)));
                arguments.extend(slots.iter().map(|it| it.place.clone()));
                this.look_up_here();
                this.call_as(&outline.name, &outline.launcher, &arguments.join(", "));
                if has_heap {
                    this.line(format!("deallocate({DATA}%kept)"));
                } else if slots.is_empty() {
                    this.keep(DATA);
                }
            },
        );
    }

    /// Defines the data block's type and declares the launcher's arguments. Says whether the block leads to the heap.
    fn define_block(&mut self, outline: &Outline, slots: &[Slot], declarations: &mut Vec<String>) -> bool {
        let words = slots.iter().filter(|it| it.carriage == Carriage::Word);
        let mut components = vec![format!("integer(8) :: words({})", words.clone().count().max(1))];
        let words: Vec<_> = words.map(|it| it.name.as_str()).filter(|it| it.starts_with("ompk_a")).collect();
        declarations.extend((!words.is_empty()).then(|| format!("integer(8), value :: {}", words.join(", "))));
        let mut kept = Vec::new();
        for (number, slot) in slots.iter().enumerate().filter(|it| it.1.carriage != Carriage::Word) {
            let Some(dummy) = slot.dummy else { continue };
            let (ty, component) = (&dummy.object.ty, format!("v{number}"));
            let has_automatic_length = ty.is_deferred() && dummy.length.is_some() && !dummy.object.is_view;
            if ty.is_assumed_rank() || has_automatic_length || ty.is_procedure() && slot.carriage == Carriage::Heap {
                self.refuse(format!("a task that takes `{}` along", dummy.object.text));
            } else if ty.is_procedure() {
                components.push(format!("integer(8) :: {component}"));
                declarations.push(format!("integer(8) :: {}", slot.name));
            } else {
                match slot.carriage {
                    Carriage::Heap => kept.push(self.component(&kept_type(dummy), None, &component)),
                    _ => components.push(self.component(ty, None, &component)),
                }
                declarations.push(self.dummy_declaration(dummy, &slot.name, true, Naming::Container));
            }
        }
        let has_heap = !kept.is_empty();
        if has_heap {
            let name = format!("{}_kept", outline.name);
            self.output.keep_private(&name);
            self.hoisted.generated.extend(type_definition(&name, kept));
            components.push(format!("type({name}), pointer :: kept"));
        }
        self.hoisted.generated.extend(type_definition(&outline.block, components));
        has_heap
    }

    fn pack(&mut self, Slot { name, carriage, dummy, place }: &Slot) {
        let Some(dummy) = dummy.filter(|_| *carriage == Carriage::Heap) else {
            return self.line(format!("{place} = {name}"));
        };
        let argument = Object { text: name.clone(), ..dummy.object.clone() };
        if !kept_type(dummy).has(Qualifiers::POINTER) {
            return self.allocate_like(
                place,
                &argument,
                dummy.mode == CaptureMode::Owned || argument.ty.has_allocatables(),
            );
        }
        match self.presence(&argument) {
            Some(presence) => {
                self.line(format!("nullify({place})"));
                self.line(format!("if ({presence}) {place} => {name}"));
            }
            None => self.line(format!("{place} => {name}")),
        }
    }

    /// The name of a region's entry.
    pub fn entry(&mut self, region: RegionId) -> String {
        let name = self.outlines.get(&region).map(|it| it.entry.clone());
        name.unwrap_or_else(|| self.refuse("a region that is entered before it is launched"))
    }

    pub fn enter(&mut self, region: RegionId, data: &Expr) {
        let entry = self.entry(region);
        if *data == Expr::Data {
            return self.line(format!("call {entry}({DATA})"));
        }
        let (name, address) = (self.fresh("data"), self.value(data, Numeric::LONG));
        let block = self.outlines.get(&region).map(|it| it.block.clone()).unwrap_or_default();
        self.declare(format!("type({block}), pointer :: {name}"));
        self.point_through_holder(&name, &format!("type({block})"), &address);
        self.line(format!("call {entry}({name})"));
    }

    /// What launch code asks about its data block.
    pub fn data(&mut self, question: &Expr) -> String {
        let Some((outline, region)) = self.context.launch.clone() else {
            return self.refuse("this launch of a region");
        };
        let slots = slots(&outline, self.code.regions[region].deferred);
        match *question {
            Expr::DataSize => {
                format!("({} / 8_8)", self.intrinsic("storage_size", &format!("{DATA}, 8"), Numeric::LONG))
            }
            Expr::DataAlignment => {
                let inline = slots.iter().filter(|it| it.carriage == Carriage::Inline).filter_map(|it| it.dummy);
                let mut kinds = inline.filter_map(|it| Numeric::of(&it.object.ty)).map(|it| it.kind);
                if kinds.all(|it| matches!(it, Value::Constant(..=8))) { "8_8" } else { "16_8" }.into()
            }
            Expr::Reference(symbol) => {
                let is_it = |slot: &&Slot| slot.dummy.is_some_and(|it| it.variable == Variable::Symbol(symbol));
                match slots.iter().find(is_it).filter(|it| it.carriage == Carriage::Word) {
                    Some(slot) => self.location(&slot.place),
                    None => self.refuse(format!("a deferred region that maps `{}`", self.tree[symbol].name)),
                }
            }
            _ => self.location(DATA),
        }
    }
}
