#![doc = include_str!("../README.md")]

mod access;
mod answers;
mod archive;
mod connections;
mod console;
mod events;
mod explorer;
mod hub;
mod jobs;
mod live;
mod lookout;
mod routes;
mod server;
mod sources;
mod workshop;

pub use access::Access;
pub use console::Console;
pub use jobs::Jobs;
pub use server::serve;
pub use workshop::{Offer, Order, Workshop};
