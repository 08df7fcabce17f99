//! UF2, as the RP2040's boot ROM takes it: every page of an image, each in a block of its own.

use std::ops::Range;

pub const FLASH: Range<u32> = 0x1000_0000..0x1020_0000;
const PAGE_BYTES: usize = 256;
const BLOCK_BYTES: usize = 512;
const START_MARKS: [u32; 2] = [0x0A32_4655, 0x9E5D_5157];
const END_MARK: u32 = 0x0AB1_6F30;
const HAS_FAMILY: u32 = 0x2000;
const RP2040_FAMILY: u32 = 0xE48B_FF56;

/// `None` if a segment is outside the flash.
pub fn encode(segments: &[(u32, &[u8])]) -> Option<Vec<u8>> {
    let mut image = Vec::new();
    for (address, bytes) in segments {
        let start = address.checked_sub(FLASH.start)? as usize;
        let end = Some(start + bytes.len()).filter(|end| *end <= FLASH.len())?;
        image.resize(image.len().max(end.next_multiple_of(PAGE_BYTES)), 0);
        image[start..end].copy_from_slice(bytes);
    }
    let (mut file, pages, size) =
        (Vec::new(), (image.len() / PAGE_BYTES) as u32, PAGE_BYTES as u32);
    for (number, page) in (0..).zip(image.chunks(PAGE_BYTES)) {
        let fields = [HAS_FAMILY, FLASH.start + number * size, size, number, pages, RP2040_FAMILY];
        file.extend(START_MARKS.iter().chain(&fields).flat_map(|word| word.to_le_bytes()));
        file.extend(page);
        file.resize(file.len().next_multiple_of(BLOCK_BYTES) - size_of_val(&END_MARK), 0);
        file.extend(END_MARK.to_le_bytes());
    }
    Some(file)
}
