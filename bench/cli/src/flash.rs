//! `flash`.

use clap::Args;

use crate::failure::{Failure, Outcome};

#[derive(Args)]
pub struct Flash {}

impl Flash {
    pub fn run(self) -> Outcome {
        Err(Failure::bench("this twinbench was built without the `flash` feature"))
    }
}
