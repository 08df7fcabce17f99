//! Linear least squares, for a few terms.

use nalgebra::{SMatrix, SVector};

use crate::error::check_count;
use crate::uncertainty::Contribution;
use crate::{Error, Estimate};

/// Terms that are more alike than this cannot be told apart.
const LEAST_PIVOT: f64 = 1e-6;

/// The factors of the terms that best give each row's value. Rows are taken as independent.
///
/// # Errors
///
/// Refuses too few rows, and terms that depend on each other or are not finite.
pub fn regress<const N: usize>(rows: &[([f64; N], f64)]) -> Result<[Estimate; N], Error> {
    check_count("rows", rows.len(), N + 1)?;
    let sizes: [f64; N] = std::array::from_fn(|term| {
        rows.iter().map(|(terms, _)| terms[term] * terms[term]).sum::<f64>().sqrt()
    });
    let scaled = |terms: &[f64; N]| SVector::<f64, N>::from_fn(|term, _| terms[term] / sizes[term]);
    let (mut normal, mut moments) = (SMatrix::<f64, N, N>::zeros(), SVector::<f64, N>::zeros());
    for (terms, value) in rows {
        normal += scaled(terms) * scaled(terms).transpose();
        moments += scaled(terms) * *value;
    }
    let solver = normal
        .cholesky()
        .filter(|solver| (0..N).all(|term| solver.l_dirty()[(term, term)] > LEAST_PIVOT));
    let solver = solver
        .ok_or(Error::NoSolution("the samples do not tell the terms apart; vary them more"))?;
    let (factors, inverse, dof) =
        (solver.solve(&moments), solver.inverse(), (rows.len() - N) as f64);
    let residuals = rows.iter().map(|(terms, value)| value - scaled(terms).dot(&factors));
    let variance = residuals.map(|residual| residual * residual).sum::<f64>() / dof;
    Ok(std::array::from_fn(|term| {
        let sd = (variance * inverse[(term, term)]).sqrt();
        Estimate::new(factors[term])
            .with(Contribution::normal("scatter", sd, dof))
            .scaled(1.0 / sizes[term])
    }))
}

#[cfg(test)]
mod tests {
    use super::regress;

    #[test]
    fn a_line_has_its_textbook_slope_and_standard_error() {
        // Sxx = 10, Sxy = 6, and the residuals' squares sum to 2.4 over 3 degrees of freedom.
        let rows = [(1.0, 2.0), (2.0, 4.0), (3.0, 5.0), (4.0, 4.0), (5.0, 5.0)]
            .map(|(x, y)| ([1.0, x], y));
        let [offset, slope] = regress(&rows).unwrap();
        let found = [offset.value(), slope.value(), slope.sd()].map(Option::unwrap);
        assert!(
            found
                .iter()
                .zip([2.2, 0.6, 0.08_f64.sqrt()])
                .all(|(found, known)| (found - known).abs() < 1e-12)
        );
        assert!(regress(&rows.map(|([_, x], y)| ([x, 2.0 * x], y))).is_err());
    }
}
