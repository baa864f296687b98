//! The conditions of clauses and context selectors.

use omp_ast::{ExprId, Tree};
use omp_runtime::abi::DEFAULT_DEVICE;

use super::{Expr, Scalar};
use crate::signatures;

signatures! {
    fn ompk_runs_on_device() -> Int;
    fn ompk_is_device(Int) -> Int;
}

impl Expr {
    /// The user's condition, or one that the bridge made for a context selector, as a [`Scalar::Bool`].
    pub fn condition(tree: &Tree, condition: ExprId) -> Self {
        let Some(test) = tree.device_test(condition) else {
            return tree.constant(condition).map_or(Self::Source(condition), Self::Integer).to(Scalar::Bool);
        };
        let number = test.number.map_or(i64::from(DEFAULT_DEVICE).into(), Self::Source);
        let parts = [
            test.current.map(|is_device| ompk_runs_on_device.call([]).equals(i64::from(is_device))),
            test.target.map(|is_device| ompk_is_device.call([number]).equals(i64::from(is_device))),
            test.condition.map(|own| Self::condition(tree, own)),
        ];
        parts.into_iter().flatten().fold(true.into(), Self::and)
    }
}
