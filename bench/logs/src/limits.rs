//! The largest inputs that are read. Past these, the error is [`TooLarge`](crate::ErrorKind::TooLarge).

/// Bytes in a file.
pub const FILE_BYTES: u64 = 2 << 30;
/// Bytes from a pipe, or in one of WPILib's files. Those have to be kept in memory.
pub const PIPE_BYTES: u64 = 256 << 20;
/// Bytes in one line of text, or in one row of a sheet.
pub const LINE_BYTES: usize = 1 << 20;
/// Lines in a text file.
pub const LINES: u32 = 50_000_000;
/// Cells in a row.
pub const COLUMNS: usize = 16_384;
/// Bytes in a workbook once it is unpacked.
pub const UNPACKED_BYTES: u64 = 1 << 30;
/// Rows, not counting blank lines and comments, from which the layout is worked out.
pub const HEAD_ROWS: usize = 2_000;

/// Keeps the head small when its rows are very wide.
pub(crate) const HEAD_BYTES: usize = 8 << 20;
