#![doc = include_str!("../README.md")]

mod access;
mod answers;
mod archive;
mod console;
mod events;
mod explorer;
mod hub;
mod routes;
mod server;
mod workshop;

pub use access::Access;
pub use console::Console;
pub use server::serve;
pub use workshop::{Offer, Order, Workshop};
