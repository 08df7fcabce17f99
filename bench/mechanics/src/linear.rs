//! Arithmetic on small arrays. Sums run in a fixed order, so every machine gets the same bits.

use core::array::from_fn;
use core::f64::consts::TAU;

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
pub(crate) fn solve<const N: usize>(
    mut a: [[f64; N]; N],
    mut b: [f64; N],
) -> Option<([f64; N], f64)> {
    let mut determinant = 1.0;
    for k in 0..N {
        let pivot = (k..N).max_by(|&i, &j| a[i][k].abs().total_cmp(&a[j][k].abs()))?;
        a.swap(k, pivot);
        b.swap(k, pivot);
        determinant *= a[k][k].abs();
        for row in k + 1..N {
            let factor = -a[row][k] / a[k][k];
            a[row] = along(a[row], a[k], factor);
            b[row] += factor * b[k];
        }
    }
    let mut x = [0.0; N];
    for k in (0..N).rev() {
        x[k] = (b[k] - dot(a[k], x)) / a[k][k];
    }
    x.iter().all(|x| x.is_finite()).then_some((x, determinant))
}

/// The singular values, largest first, by Jacobi rotations that make the rows orthogonal.
pub(crate) fn singular_values<const R: usize, const C: usize>(mut rows: [[f64; C]; R]) -> [f64; R] {
    for _ in 0..12 {
        for (i, j) in (0..R).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let (a, b) = (rows[i], rows[j]);
            if dot(a, b).abs() > 1e-15 * length(a) * length(b) {
                let [cos, sin] =
                    direction(0.5 * libm::atan(2.0 * dot(a, b) / (dot(a, a) - dot(b, b))));
                (rows[i], rows[j]) = (along(scale(a, cos), b, sin), along(scale(b, cos), a, -sin));
            }
        }
    }
    let mut values = rows.map(length);
    values.sort_by(|a, b| b.total_cmp(a));
    values
}
