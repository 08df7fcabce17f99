//! Arithmetic on the plain arrays that this crate takes and gives, and nalgebra's decompositions of them.
//!
//! Sums run in a fixed order, so every machine gets the same bits.

use core::array::from_fn;
use core::f64::consts::TAU;

use nalgebra::{Const, DMatrix, DimMin, SMatrix, SVD, SVector};

pub(crate) fn add<const N: usize>(a: [f64; N], b: [f64; N]) -> [f64; N] {
    from_fn(|i| a[i] + b[i])
}

pub(crate) fn sub<const N: usize>(a: [f64; N], b: [f64; N]) -> [f64; N] {
    from_fn(|i| a[i] - b[i])
}

pub(crate) fn scale<const N: usize>(a: [f64; N], factor: f64) -> [f64; N] {
    from_fn(|i| a[i] * factor)
}

/// `a + factor·b`.
pub(crate) fn along<const N: usize>(a: [f64; N], b: [f64; N], factor: f64) -> [f64; N] {
    from_fn(|i| a[i] + factor * b[i])
}

pub(crate) fn dot<const N: usize>(a: [f64; N], b: [f64; N]) -> f64 {
    (0..N).map(|i| a[i] * b[i]).sum()
}

pub(crate) fn length<const N: usize>(a: [f64; N]) -> f64 {
    dot(a, a).sqrt()
}

/// The largest magnitude, or NaN if there is one.
pub(crate) fn peak(values: impl IntoIterator<Item = f64>) -> f64 {
    values
        .into_iter()
        .fold(0.0, |most, x| if x.is_nan() || x.abs() > most { x.abs() } else { most })
}

pub(crate) fn times<const R: usize, const C: usize>(rows: [[f64; C]; R], x: [f64; C]) -> [f64; R] {
    rows.map(|row| dot(row, x))
}

pub(crate) fn transpose<const R: usize, const C: usize>(rows: [[f64; C]; R]) -> [[f64; R]; C] {
    from_fn(|column| from_fn(|row| rows[row][column]))
}

pub(crate) fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// The cross product in the plane: positive when `b` points to the left of `a`.
pub(crate) fn wedge(a: [f64; 2], b: [f64; 2]) -> f64 {
    a[0] * b[1] - a[1] * b[0]
}

/// A quarter turn anticlockwise.
pub(crate) fn left_of([x, y]: [f64; 2]) -> [f64; 2] {
    [-y, x]
}

pub(crate) fn direction(angle_rad: f64) -> [f64; 2] {
    let (sin, cos) = libm::sincos(angle_rad);
    [cos, sin]
}

/// The same angle, from −π to π.
pub(crate) fn wrapped(angle_rad: f64) -> f64 {
    libm::remainder(angle_rad, TAU)
}

/// The solution and the size of the determinant, by elimination with partial pivoting.
pub(crate) fn solve<const N: usize>(rows: [[f64; N]; N], b: [f64; N]) -> Option<([f64; N], f64)>
where
    Const<N>: DimMin<Const<N>, Output = Const<N>>,
{
    let factors = SMatrix::<f64, N, N>::from(transpose(rows)).lu();
    let x: [f64; N] = factors.solve(&SVector::from(b))?.into();
    x.iter().all(|x| x.is_finite()).then(|| (x, factors.determinant().abs()))
}

/// The singular values of a Jacobian, largest first. All are NaN if it is not finite.
pub(crate) fn singular_values<const C: usize>(rows: [[f64; C]; 6]) -> [f64; 6] {
    // nalgebra's shorter calls never return from a NaN, or panic as they sort it.
    const MOST_ITERATIONS: usize = 1000;
    let matrix = DMatrix::from_row_slice(6, C, rows.as_flattened());
    let found = SVD::try_new_unordered(matrix, false, false, f64::EPSILON, MOST_ITERATIONS);
    let Some(found) = found.filter(|_| rows.as_flattened().iter().all(|x| x.is_finite())) else {
        return [f64::NAN; 6];
    };
    let mut values = from_fn(|index| found.singular_values.get(index).copied().unwrap_or(0.0));
    values.sort_by(|a, b| b.total_cmp(a));
    values
}
