//! Finds a coarser converter that was sold under a finer one's name.

/// The end of a sentence about the chip, if all its codes are multiples of the other part's step.
pub fn suspect(
    (other, step): (&str, u16),
    codes: impl Iterator<Item = f64> + Clone,
) -> Option<String> {
    let first = codes.clone().next()?;
    let is_steady = codes.clone().all(|code| code == first);
    let advice = match is_steady {
        // One steady code in so many is such a multiple by chance.
        true => format!("may be a {other}; look again with another load on"),
        false => format!("is most likely a {other}; replace it, or do with that resolution"),
    };
    (codes.into_iter().all(|code| code % f64::from(step) == 0.0))
        .then(|| format!("gives only multiples of {step}, so it {advice}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn twelve_bits_in_a_register_of_sixteen_leave_the_last_four_at_zero() {
        let suspect = |codes: &[f64]| super::suspect(("ADS1015", 16), codes.iter().copied());
        assert!(suspect(&[-32.0, -16.0, -32.0]).unwrap().contains("most likely"));
        assert!(suspect(&[4096.0; 3]).unwrap().contains("may be"));
        assert_eq!(
            [suspect(&[16.0, 17.0, 16.0]), suspect(&[5.0; 3]), suspect(&[])],
            [None, None, None]
        );
    }
}
