//! Any bytes give a sound table or a printable error, never a panic.

mod common;

use common::xlsx::{rows, workbook};
use twinbench_logs::{Chosen, Error, Log, Options, Want};

/// Xorshift, so that every run sees the same files.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % bound as u64) as usize
    }

    fn damage(&mut self, bytes: &mut [u8]) {
        for _ in 0..=self.below(3) {
            bytes[self.below(bytes.len())] = self.below(256) as u8;
        }
    }
}

fn read_every_column(bytes: &[u8]) -> Result<(), Error> {
    let log = Log::from_bytes("random", bytes, &Options::default())?;
    log.find_pair("--reading", &[])?;
    for chosen in log.columns().iter().map(Chosen::from) {
        let table = log.read(&[Want::Numbers(&chosen), Want::Text(&chosen)])?;
        assert_eq!(table.numbers[0].values.len(), table.lines.len());
        assert_eq!(table.texts[0].iter().len(), table.lines.len());
        assert!(table.numbers[0].values.iter().all(|value| value.is_finite()));
    }
    log.find(&["load"], "--load", &[]).map(drop)
}

fn check(bytes: &[u8]) {
    if let Err(error) = read_every_column(bytes) {
        let message = error.to_string();
        assert!(message.starts_with("random") && !message.contains(char::is_control), "{message}");
    }
}

#[test]
fn random_bytes() {
    let mut random = Random(1);
    for _ in 0..3_000 {
        check(&(0..random.below(80)).map(|_| random.below(256) as u8).collect::<Vec<_>>());
    }
}

#[test]
fn random_pieces_of_logs() {
    const PIECES: &str = "1~25~0~234~1,2\n~3 4\n~.~,~,~;~\t~ ~ ~\n~\n~\r~\"~#~# ~%~-~−~e~:~|~(~)~[~]~/\
        ~µ~N~load~up~NaN~#N/A~sep=~12:30:01~2024-01-02~T~Z~+~\u{FEFF}~\u{A0}~５~（~）~\0~\x1B~_";
    let pieces: Vec<&str> = PIECES.split('~').collect();
    let mut random = Random(2);
    for _ in 0..20_000 {
        let text: String =
            (0..random.below(40)).map(|_| pieces[random.below(pieces.len())]).collect();
        check(text.as_bytes());
    }
}

#[test]
fn damaged_workbooks() {
    let sheet = rows(&[&["load", "up"], &["1", "2,5"], &["3", "4"]]);
    let sound = workbook(&[("Data", &sheet)]);
    let mut random = Random(3);
    for _ in 0..300 {
        let (mut archive, mut xml) = (sound.clone(), sheet.clone().into_bytes());
        random.damage(&mut archive);
        random.damage(&mut xml);
        check(&archive);
        check(&workbook(&[("Data", &String::from_utf8_lossy(&xml))]));
    }
}
