//! Who ran a test, and in what room.

use clap::Args;
use twinbench_job::details::{humidity_percent, temperature_c};
use twinbench_results::Run;

#[derive(Args, Default)]
#[command(next_help_heading = "For the record (asked at the terminal in a guided run)")]
pub struct Details {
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
    pub fn put_in(self, run: &mut Run) {
        run.operator = self.operator;
        run.ambient_temperature_c = self.temperature;
        run.ambient_humidity_percent = self.humidity;
    }
}
