//! Who ran a test, and in what room.

use clap::Args;
use twinbench_job::Keeping;
use twinbench_job::details::{humidity_percent, temperature_c};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "For the record")]
pub struct Details {
    /// Whom certificates are for, with their address
    #[arg(long, value_name = "NAME")]
    customer: Option<String>,
    /// The lot that the unit belongs to
    #[arg(long, value_name = "NAME")]
    lot: Option<String>,
    /// Who runs it
    #[arg(long, value_name = "NAME")]
    operator: Option<String>,
    /// The room's temperature, in °C
    #[arg(long, value_name = "DEGC", value_parser = temperature_c, allow_hyphen_values = true)]
    temperature: Option<f64>,
    /// The room's relative humidity, in %
    #[arg(long, value_name = "PERCENT", value_parser = humidity_percent)]
    humidity: Option<f64>,
}

impl Details {
    pub fn put_in(self, mut keeping: Keeping) -> Keeping {
        (keeping.customer, keeping.operator) = (self.customer, self.operator);
        (keeping.temperature_c, keeping.humidity_percent) = (self.temperature, self.humidity);
        keeping.lot = self.lot;
        keeping
    }
}
