//! Writes a trace's numbers as text that reads back to the very same numbers.

/// Nearly every sample was rounded to eight decimals or fewer, and is small. Its digits then come from
/// a table, several times faster than by searching for the shortest that will do.
const SCALE: u64 = 100_000_000;
const QUADS: usize = 10_000;
static DIGITS: [[u8; 4]; QUADS] = {
    let (mut table, mut number) = ([[0; 4]; QUADS], 0);
    while number < QUADS {
        let digits = [number / 1000, number / 100 % 10, number / 10 % 10, number % 10];
        let mut place = 0;
        while place < 4 {
            table[number][place] = b'0' + digits[place] as u8;
            place += 1;
        }
        number += 1;
    }
    table
};

/// What is not finite becomes an empty cell.
pub fn write_rows(rows: &[f64], width: usize, bytes: &mut Vec<u8>) {
    let mut digits = zmij::Buffer::new();
    for row in rows.chunks(width) {
        for &value in row {
            if !write_rounded(value, bytes) && value.is_finite() {
                let text = digits.format_finite(value);
                bytes.extend_from_slice(text.strip_suffix(".0").unwrap_or(text).as_bytes());
            }
            bytes.push(b',');
        }
        bytes.pop();
        if matches!(row, [lone] if !lone.is_finite()) {
            // A reader would pass over an empty line.
            bytes.extend_from_slice(b"\"\"");
        }
        bytes.push(b'\n');
    }
}

/// Returns whether the value was one that the table can write.
fn write_rounded(value: f64, bytes: &mut Vec<u8>) -> bool {
    let scaled = (value.abs() * SCALE as f64 + 0.5) as i64;
    let (whole, fraction) = ((scaled as u64 / SCALE) as usize, (scaled as u64 % SCALE) as usize);
    if whole >= QUADS || scaled as f64 / SCALE as f64 != value.abs() {
        return false;
    }
    // Each piece is written whole and then cut back, which needs no branch.
    let mut put = |piece: [u8; 8], length: u32| {
        let end = bytes.len() + length as usize;
        bytes.extend_from_slice(&piece);
        bytes.truncate(end);
    };
    let quad = |number: usize| u64::from(u32::from_le_bytes(DIGITS[number]));
    let zeros = u64::from_le_bytes([b'0'; 8]);
    let decimals = quad(fraction / QUADS) | quad(fraction % QUADS) << 32;
    let padding = ((quad(whole) ^ zeros).trailing_zeros() / 8).min(3);
    put([b'-'; 8], value.is_sign_negative().into());
    put((quad(whole) >> (8 * padding)).to_le_bytes(), 4 - padding);
    put([b'.'; 8], (fraction > 0).into());
    put(decimals.to_le_bytes(), 8 - (decimals ^ zeros).leading_zeros() / 8);
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recording::rounded;

    fn text(row: &[f64]) -> String {
        let mut bytes = Vec::new();
        write_rows(row, row.len(), &mut bytes);
        String::from_utf8(bytes).unwrap()
    }

    #[test]
    fn what_the_table_cannot_write_is_still_exact() {
        let row = [0.0, -7.0, 9999.99999999, 1e4, 1e-9, 0.1 + 0.2, f64::NAN, f64::INFINITY, -1e300];
        assert_eq!(text(&row), "0,-7,9999.99999999,10000,1e-9,0.30000000000000004,,,-1e+300\n");
    }

    #[test]
    fn rounded_samples_are_written_as_the_standard_library_would() {
        for turn in 0..50_000_u32 {
            let size = 10_f64.powi((turn % 13) as i32 - 8);
            let value = rounded(f64::from(turn).sin() * size, turn % 9);
            assert_eq!(text(&[value]), format!("{value}\n"));
        }
    }
}
