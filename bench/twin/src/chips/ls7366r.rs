//! The LS7366R, by its instructions. It counts freely in quadrature: the index, the range limits and
//! the carry, borrow, compare and direction flags are not modelled.

/// An instruction is an operation in its top two bits, and a register in the next three.
const CLEAR: u8 = 0;
const READ: u8 = 1;
const WRITE: u8 = 2;
const LOAD: u8 = 3;
const MDR0: u8 = 1;
const MDR1: u8 = 2;
const DTR: u8 = 3;
const CNTR: u8 = 4;
const OTR: u8 = 5;
const STR: u8 = 6;

const MDR1_DISABLED: u8 = 1 << 2;
const STR_NEGATIVE: u8 = 1;
const STR_POWER_LOST: u8 = 1 << 2;
const STR_COUNTING: u8 = 1 << 3;

#[derive(Default)]
pub struct Ls7366r {
    mdr0: u8,
    mdr1: u8,
    dtr: u32,
    otr: u32,
    /// CNTR less what [`Self::steps`] gives.
    offset: u32,
    status_was_cleared: bool,
}

/// What has been exchanged since the chip was selected.
#[derive(Default)]
pub struct Selection {
    instruction: Option<u8>,
    /// The register on its way out or in.
    shifted: u32,
    bytes_left: u32,
}

impl Ls7366r {
    /// Exchanges one byte. `edges` is the encoder's place, at four to a line.
    #[inline]
    pub fn exchange(&mut self, selection: &mut Selection, byte: u8, edges: i64) -> u8 {
        let Some(instruction) = selection.instruction else {
            *selection = self.begin(byte, edges);
            return 0;
        };
        if selection.bytes_left == 0 {
            return 0;
        }
        selection.bytes_left -= 1;
        if instruction >> 6 == READ {
            return (selection.shifted >> (8 * selection.bytes_left)) as u8;
        }
        selection.shifted = selection.shifted << 8 | u32::from(byte);
        if instruction >> 6 == WRITE && selection.bytes_left == 0 {
            self.write(instruction >> 3 & 7, selection.shifted, edges);
        }
        0
    }

    fn begin(&mut self, instruction: u8, edges: i64) -> Selection {
        let register = instruction >> 3 & 7;
        let mut shifted = 0;
        match (instruction >> 6, register) {
            (CLEAR, MDR0 | MDR1) => self.write(register, 0, edges),
            (CLEAR, CNTR) => self.set_count(0, edges),
            (CLEAR, STR) => self.status_was_cleared = true,
            (LOAD, CNTR) => self.set_count(self.dtr, edges),
            (LOAD, OTR) => self.otr = self.count(edges),
            (READ, MDR0) => shifted = self.mdr0.into(),
            (READ, MDR1) => shifted = self.mdr1.into(),
            (READ, CNTR) => {
                self.otr = self.count(edges);
                shifted = self.otr;
            }
            (READ, OTR) => shifted = self.otr,
            (READ, STR) => shifted = self.status(edges).into(),
            // A write acts once its data are in, and the rest do nothing.
            _ => {}
        }
        let bytes_left = if matches!(register, DTR | CNTR | OTR) { self.width_bytes() } else { 1 };
        Selection { instruction: Some(instruction), shifted, bytes_left }
    }

    fn write(&mut self, register: u8, value: u32, edges: i64) {
        // A new mode changes how later edges count, not the count so far.
        let count = self.count(edges);
        match register {
            MDR0 => self.mdr0 = value as u8,
            MDR1 => self.mdr1 = value as u8,
            DTR => self.dtr = value,
            _ => {}
        }
        self.set_count(count, edges);
    }

    fn width_bytes(&self) -> u32 {
        4 - u32::from(self.mdr1 & 3)
    }

    fn is_counting(&self) -> bool {
        self.mdr1 & MDR1_DISABLED == 0
    }

    /// MDR0 chooses one, two or four counts to a line. Until then, nothing is counted.
    fn steps(&self, edges: i64) -> u32 {
        let mode = self.mdr0 & 3;
        if mode == 0 || !self.is_counting() { 0 } else { (edges >> (3 - mode)) as u32 }
    }

    fn count(&self, edges: i64) -> u32 {
        self.steps(edges).wrapping_add(self.offset)
    }

    fn set_count(&mut self, count: u32, edges: i64) {
        self.offset = count.wrapping_sub(self.steps(edges));
    }

    fn status(&self, edges: i64) -> u8 {
        let flag = |is_set: bool, bit: u8| if is_set { bit } else { 0 };
        flag(self.count(edges).cast_signed() < 0, STR_NEGATIVE)
            | flag(!self.status_was_cleared, STR_POWER_LOST)
            | flag(self.is_counting(), STR_COUNTING)
    }
}
