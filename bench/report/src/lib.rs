#![doc = include_str!("../README.md")]

mod certificate;
mod coverage;
mod html;
mod junit;
mod plot;
mod production;
mod records;
mod shown;
mod text;

pub use certificate::{certificate, digital_certificate};
pub use coverage::{coverage_page, coverage_text};
pub use html::{html, pictures};
pub use junit::junit;
pub use production::{production_page, production_text};
pub use records::{comparison, history_page, history_text};
pub use shown::{causes, duration, phrase};
pub use text::{summary, text};
