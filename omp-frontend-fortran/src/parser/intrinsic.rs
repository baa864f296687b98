//! The intrinsic procedures (Fortran 2018, 16) and gfortran's common additions: results, effects and constant values.

use std::sync::LazyLock;

use omp_ast::types::fortran::{Base, Value};
use omp_ast::{Access, Argument, Attributes, BinaryOp, ExprId, Type, TypeClass};
use omp_ir::{Name, NameTable};

use super::Parser;
use super::typing::{base_of, kind_of};

/// The type of a result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Yields {
    /// That of the first argument.
    First,
    /// That of the first argument, or real if that is complex.
    Magnitude,
    /// This class; its kind is the argument `kind`, which has this position unless that is zero.
    Class(TypeClass, usize),
    /// This class with double precision.
    Double(TypeClass),
    /// That of the first two arguments' product.
    Product,
    Unknown,
    /// It is a subroutine.
    Nothing,
    /// It is a subroutine or a function, as it is called.
    Either,
}

/// The rank of a result.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rank {
    Elemental,
    Fixed(usize),
    /// That of the first argument.
    First,
    /// Zero; or with `dim`, one less than the first argument's.
    Reduced,
    Unknown,
}

/// An intrinsic procedure.
#[derive(Clone, Copy)]
pub(super) struct Intrinsic {
    yields: Yields,
    rank: Rank,
    /// What it does to its first argument.
    first: Access,
}

static TABLE: LazyLock<NameTable<Intrinsic>> = LazyLock::new(|| {
    use Access::{Address, Inquire, Read, Write};
    use Rank::{Elemental, Fixed, Reduced};
    use TypeClass::{Character, Complex, Integer, Logical, Real};
    use Yields::{Class, Double, Either, First, Magnitude, Nothing, Product, Unknown};
    #[rustfmt::skip]
    let groups = [
        (First, Elemental, Read, "acos acosd acosh adjustl adjustr alog alog10 amax1 amin1 amod and asin asind asinh \
            atan atan2 atan2d atand atanh bessel_j0 bessel_j1 bessel_y0 bessel_y1 besj0 besj1 besy0 besy1 ccos cdcos \
            cdexp cdlog cdsin cdsqrt cexp clog conjg cos cosd cosh cotan csin csqrt dacos dacosh dasin dasinh datan \
            datan2 datanh dconjg dcos dcosd dcosh ddim derf derfc dexp dgamma dim dint dlgama dlog dlog10 dmax1 dmin1 \
            dmod dnint dshiftl dshiftr dsign dsin dsind dsinh dsqrt dtan dtand dtanh erf erfc erfc_scaled exp fraction \
            gamma hypot iabs iand ibclr ibits ibset idim ieor ior ishft ishftc isign lgamma algama log log10 log_gamma \
            lshift max max0 merge merge_bits min min0 mod modulo nearest not or rrspacing rshift scale set_exponent \
            shifta shiftl shiftr sign sin sind sinh spacing sqrt tan tand tanh xor zexp zlog zsqrt"),
        (Magnitude, Elemental, Read, "abs aimag cabs cdabs dabs dimag imag imagpart realpart zabs"),
        (Class(Integer, 1), Elemental, Read, "ceiling floor iachar ichar int len_trim maskl maskr nint"),
        (Class(Integer, 3), Elemental, Read, "index scan verify"),
        (Class(Integer, 0), Elemental, Read, "exponent idint idnint ifix image_status leadz lnblnk max1 min1 popcnt \
            poppar trailz"),
        (Class(Real, 1), Elemental, Read, "aint anint real"),
        (Class(Real, 0), Elemental, Read, "amax0 amin0 float sngl"),
        (Class(Complex, 2), Elemental, Read, "cmplx"),
        (Class(Logical, 1), Elemental, Read, "logical"),
        (Class(Logical, 0), Elemental, Read, "bge bgt ble blt btest is_iostat_end is_iostat_eor isnan lge lgt lle llt \
            out_of_range"),
        (Class(Character, 1), Elemental, Read, "achar char"),
        (Double(Real), Elemental, Read, "dble dfloat dprod dreal"),
        (Double(Complex), Elemental, Read, "dcmplx"),
        (First, Reduced, Read, "all any iall iany iparity maxval minval norm2 parity product sum"),
        (Class(Integer, 2), Reduced, Read, "count"),
        (First, Rank::First, Read, "cshift eoshift transpose"),
        (First, Fixed(1), Read, "pack"),
        (Product, Fixed(0), Read, "dot_product"),
        (Class(Character, 0), Fixed(0), Read, "repeat trim"),
        (Class(Integer, 0), Fixed(0), Read, "command_argument_count iargc irand num_images selected_char_kind \
            selected_int_kind selected_logical_kind selected_real_kind getpid"),
        (Class(Real, 0), Fixed(0), Read, "rand"),
        (First, Fixed(0), Inquire, "bit_size epsilon huge new_line tiny"),
        (Class(Integer, 0), Fixed(0), Inquire, "digits kind maxexponent minexponent precision radix range rank"),
        (Class(Integer, 1), Fixed(0), Inquire, "len storage_size"),
        (Class(Integer, 2), Fixed(0), Inquire, "size"),
        (Class(Integer, 1), Fixed(1), Inquire, "shape"),
        (Class(Integer, 2), Rank::Unknown, Inquire, "lbound ubound"),
        (Class(Logical, 0), Fixed(0), Inquire, "allocated associated extends_type_of is_contiguous present same_type_as"),
        (Unknown, Rank::Unknown, Inquire, "coshape image_index lcobound null sizeof this_image ucobound"),
        (Unknown, Rank::Unknown, Read, "bessel_jn bessel_yn complex failed_images findloc get_team int2 int8 matmul \
            maxloc minloc reduce reshape spread stopped_images team_number time time8 transfer unpack"),
        (Unknown, Rank::Unknown, Address, "loc"),
        (Nothing, Fixed(0), Write, "cpu_time random_number system_clock date_and_time get_command idate itime"),
        (Nothing, Fixed(0), Read, "exit flush get_command_argument get_environment_variable getarg getenv mvbits sleep \
            execute_command_line random_init srand abort"),
        (Nothing, Fixed(0), Address, "atomic_add atomic_and atomic_cas atomic_define atomic_fetch_add atomic_fetch_and \
            atomic_fetch_or atomic_fetch_xor atomic_or atomic_ref atomic_xor co_broadcast co_max co_min co_reduce \
            co_sum event_query move_alloc random_seed"),
        (Either, Fixed(0), Address, "dtime etime fdate getcwd hostnm second system"),
    ];
    let entries = |(yields, rank, first, names): (_, _, _, &'static str)| {
        names.split_ascii_whitespace().map(move |name| (name, Intrinsic { yields, rank, first }))
    };
    groups.into_iter().flat_map(entries).collect()
});

/// Each real kind with its decimal precision and range. The extended one is left out, since not all compilers have it.
const REAL_KINDS: [(i64, i64, i64); 2] = [(4, 6, 37), (8, 15, 307)];
/// Each integer kind with its decimal range.
const INTEGER_KINDS: [(i64, i64); 5] = [(1, 2), (2, 4), (4, 9), (8, 18), (16, 38)];

impl Intrinsic {
    pub(super) fn of(name: Name) -> Option<Self> {
        TABLE.get(name)
    }

    pub(super) fn is_function(self) -> bool {
        !matches!(self.yields, Yields::Nothing | Yields::Either)
    }

    /// The standard's functions are pure; those of gfortran's that have effects are also subroutines.
    pub(super) fn attributes(self) -> Attributes {
        match (self.yields, self.rank) {
            (Yields::Nothing | Yields::Either, _) => Attributes::empty(),
            (_, Rank::Elemental) => Attributes::PURE | Attributes::ELEMENTAL,
            _ => Attributes::PURE,
        }
    }

    pub(super) fn is_either(self) -> bool {
        self.yields == Yields::Either
    }
}

/// The argument with this keyword, or else at this position.
fn argument(arguments: &[Argument], position: usize, keyword: &str) -> Option<ExprId> {
    let by_position = || arguments.get(position).filter(|it| it.keyword.is_none());
    arguments.iter().find(|it| it.keyword.is_some_and(|it| it == keyword)).or_else(by_position).map(|it| it.value)
}

impl Parser<'_> {
    /// Sets what the call does to each argument, and gives its type and any constant value.
    pub(super) fn intrinsic_call(&mut self, name: Name, arguments: &mut [Argument]) -> (Type, Option<i64>) {
        let Some(intrinsic) = Intrinsic::of(name) else { return (Type::Unknown, None) };
        for (position, argument) in arguments.iter_mut().enumerate() {
            argument.access = match intrinsic.first {
                first if position == 0 && (argument.keyword.is_none() || first != Access::Read) => first,
                _ if intrinsic.is_function() => Access::Read,
                Access::Write => Access::Write,
                _ => Access::Address,
            };
        }
        // With a keyword, the first argument as written need not be the first of the interface.
        let is_ordered = arguments.first().is_none_or(|it| it.keyword.is_none()) || arguments.len() == 1;
        let first = arguments.first().filter(|_| is_ordered).map_or(&Type::Unknown, |it| &self.tree[it.value].ty);
        let dim = argument(arguments, 1, "dim").map(|it| self.tree[it].ty.class());
        let rank = match (intrinsic.rank, dim) {
            (Rank::Elemental, _) => self.elemental_rank(arguments),
            (Rank::Fixed(rank), _) => Some(rank),
            (Rank::First, _) => Some(first.rank()),
            (Rank::Reduced, None | Some(TypeClass::Logical)) => Some(0),
            (Rank::Reduced, Some(TypeClass::Integer)) => first.rank().checked_sub(1),
            (Rank::Reduced, _) => None,
            (Rank::Unknown, dim) => Some(dim.is_none().into()),
        };
        let base = rank.and_then(|_| self.result_base(name, intrinsic.yields, first, arguments));
        let value = self.fold(name, first, arguments);
        (self.array_of(base, rank.unwrap_or_default()), value)
    }

    fn result_base(&self, name: Name, yields: Yields, first: &Type, arguments: &[Argument]) -> Option<Base> {
        match yields {
            Yields::Magnitude if first.class() == TypeClass::Complex => {
                Some(Base::Numeric { class: TypeClass::Real, kind: kind_of(first)? })
            }
            Yields::First | Yields::Magnitude => base_of(first).cloned(),
            Yields::Product => {
                super::typing::common_type(base_of(first)?, base_of(&self.tree[arguments.get(1)?.value].ty)?)
            }
            Yields::Double(class) => Some(Base::Numeric { class, kind: Value::Constant(self.double_kind()) }),
            Yields::Class(class, position) => {
                let given = argument(arguments, if position == 0 { usize::MAX } else { position }, "kind");
                let keeps_kind =
                    (name == "real" && first.class() != TypeClass::Integer && first.class() != TypeClass::Real)
                        || ["aint", "anint", "repeat", "trim"].iter().any(|it| name == *it);
                let inherited = || keeps_kind.then(|| kind_of(first).unwrap_or(Value::Unknown));
                Some(match (class, given.map(|it| self.value_of(it)).or_else(inherited)) {
                    (TypeClass::Character, kind) => {
                        let length = if keeps_kind { Value::Unknown } else { Value::Constant(1) };
                        Base::Character((kind.unwrap_or(Value::Constant(1)), length).into())
                    }
                    (_, Some(kind)) => Base::Numeric { class, kind },
                    (_, None) => self.default_base(class),
                })
            }
            Yields::Unknown | Yields::Nothing | Yields::Either => None,
        }
    }

    /// The value of a call that constant expressions often hold.
    fn fold(&self, name: Name, first: &Type, arguments: &[Argument]) -> Option<i64> {
        let constant = |value| if let Value::Constant(value) = value { Some(value) } else { None };
        let kind = || constant(kind_of(first)?);
        let is_integer = first.class() == TypeClass::Integer;
        let real_kind = || REAL_KINDS.into_iter().find(|it| Some(it.0) == kind());
        let optional = |position, keyword| argument(arguments, position, keyword).map_or(Some(0), |it| self.value(it));
        let nth = |position: usize| self.value(arguments.get(position).filter(|it| it.keyword.is_none())?.value);
        let reduce =
            |operator: BinaryOp| (1..arguments.len()).try_fold(nth(0)?, |sum, it| operator.apply(sum, nth(it)?));
        let bounds = || {
            let Type::Fortran(ty) = first else { return None };
            let dimension =
                argument(arguments, 1, "dim").map(|it| usize::try_from(self.value(it)?).ok()?.checked_sub(1));
            dimension.map_or(Some(ty.bounds()), |it| ty.bounds().get(it?..=it?)).filter(|it| !it.is_empty())
        };
        let extent = |&(lower, upper): &(Value, Value)| {
            Some(constant(upper)?.checked_sub(constant(lower)?)?.saturating_add(1).max(0))
        };
        match name.as_bytes() {
            b"kind" => kind(),
            b"selected_int_kind" => {
                optional(0, "r").and_then(|r| INTEGER_KINDS.into_iter().find(|it| it.1 >= r)).map(|it| it.0)
            }
            b"selected_real_kind" => {
                let (precision, range) = (optional(0, "p")?, optional(1, "r")?);
                let quadruple = (19..=33).contains(&precision).then_some(16);
                REAL_KINDS.into_iter().find(|it| it.1 >= precision && it.2 >= range).map(|it| it.0).or(quadruple)
            }
            b"precision" => real_kind().map(|it| it.1),
            b"range" if is_integer => INTEGER_KINDS.into_iter().find(|it| Some(it.0) == kind()).map(|it| it.1),
            b"range" => real_kind().map(|it| it.2),
            b"huge" if is_integer => kind().filter(|it| (1..=8).contains(it)).map(|it| i64::MAX >> (64 - 8 * it)),
            b"bit_size" | b"storage_size" => i64::try_from(first.element_size()?.checked_mul(8)?).ok(),
            b"len" => {
                if let Base::Character(parameters) = base_of(first)? {
                    constant(parameters.1)
                } else {
                    None
                }
            }
            b"size" => bounds()?.iter().try_fold(1_i64, |size, it| size.checked_mul(extent(it)?)),
            b"lbound" if arguments.len() > 1 => {
                bounds()?.first().filter(|it| extent(it) > Some(0)).and_then(|it| constant(it.0))
            }
            b"ubound" if arguments.len() > 1 => {
                bounds()?.first().filter(|it| extent(it) > Some(0)).and_then(|it| constant(it.1))
            }
            b"int" if is_integer => nth(0),
            b"abs" | b"iabs" => nth(0)?.checked_abs(),
            b"merge" => nth(if nth(2)? == 0 { 1 } else { 0 }),
            b"max" | b"max0" => reduce(BinaryOp::Max),
            b"min" | b"min0" => reduce(BinaryOp::Min),
            b"mod" => reduce(BinaryOp::Remainder),
            b"iand" => reduce(BinaryOp::BitAnd),
            b"ior" => reduce(BinaryOp::BitOr),
            b"ieor" => reduce(BinaryOp::BitXor),
            _ => None,
        }
    }
}
