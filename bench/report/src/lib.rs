#![doc = include_str!("../README.md")]

mod certificate;
mod html;
mod junit;
mod plot;
mod shown;
mod text;

pub use certificate::certificate;
pub use html::{html, pictures};
pub use junit::junit;
pub use text::{summary, text};
