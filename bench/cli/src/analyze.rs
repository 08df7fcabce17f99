//! `analyze`.

mod suggestion;

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use twinbench_logs::{DecimalMark, Options};
use twinbench_results::Step;
use twinbench_runner::analyze::{
    self, CalibrationColumns, CertificateOrder, Gate, LogError, Logs, MotorColumns,
    PositioningColumns, TrackingColumns,
};

use crate::details::Details;
use crate::failure::{Failure, Outcome};
use crate::record::{self, Keeping};

const COLUMNS: &str = "COL is a header name or a number from 1, with an optional unit after a colon, which may carry a \
    factor: --time 1:ms, --speed 6:322.67rad/s, --voltage pwm:12/255V. A column that is left out is found by its name, where that is plain.";

#[derive(Subcommand)]
pub enum Analyze {
    /// Fit a gauge's curve, with its non-linearity and hysteresis
    #[command(after_help = COLUMNS)]
    Calibration {
        /// CSV, TSV, text or xlsx; several files are parts of one experiment, in order
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The applied load
        #[arg(long, value_name = "COL")]
        load: Option<String>,
        /// The reading; give it twice for a rising and a falling column, or once for each trial
        #[arg(long, value_name = "COL")]
        reading: Vec<String>,
        /// The polynomial's degree
        #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=3))]
        degree: u8,
        /// How far the loads may be off, such as 0.02%
        #[arg(long, value_name = "SHARE")]
        weight_tolerance: Option<String>,
        /// How far the readout's gain may be off
        #[arg(long, value_name = "SHARE")]
        gain_tolerance: Option<String>,
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        certificate: Box<CertificateFlags>,
    },
    /// Identify a motor or a linear axis from its response
    #[command(after_help = COLUMNS)]
    Motor {
        /// CSV, TSV, text, xlsx, lvm, wpilog or SysId JSON; several files are parts of one experiment
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        columns: Box<MotorFlags>,
        #[command(flatten)]
        common: Common,
    },
    /// Measure how closely a path was followed
    #[command(after_help = COLUMNS)]
    Tracking {
        /// CSV, TSV, text or xlsx
        file: PathBuf,
        /// The time stamps
        #[arg(long, value_name = "COL")]
        time: Option<String>,
        /// The time between rows, such as 10ms, where no column has the time
        #[arg(long, value_name = "TIME", conflicts_with = "time")]
        period: Option<String>,
        /// The commanded position, as up to three columns
        #[arg(long, value_name = "COL", num_args = 1..)]
        target: Vec<String>,
        /// The measured position, in as many columns
        #[arg(long, value_name = "COL", num_args = 1..)]
        actual: Vec<String>,
        #[command(flatten)]
        instrument: Instrument,
        #[command(flatten)]
        common: Common,
    },
    /// Work out an axis's accuracy and repeatability, in the manner of ISO 230-2
    #[command(after_help = COLUMNS)]
    Positioning {
        /// CSV, TSV, text or xlsx
        file: PathBuf,
        /// The commanded position
        #[arg(long, value_name = "COL")]
        target: Option<String>,
        /// Where the axis stopped
        #[arg(long, value_name = "COL")]
        actual: Option<String>,
        /// The way that it was moving: up or down, + or -, 1 or -1 [default: by the order of the rows]
        #[arg(long, value_name = "COL")]
        direction: Option<String>,
        #[command(flatten)]
        instrument: Instrument,
        #[command(flatten)]
        common: Common,
    },
    /// Work out Cp, Cpk, Pp and Ppk, with a histogram and a control chart
    #[command(after_help = COLUMNS)]
    Capability {
        /// CSV, TSV, text or xlsx, with the values in the order of their making
        file: PathBuf,
        /// The values
        #[arg(long, value_name = "COL")]
        value: Option<String>,
        /// What names each value's group; without it, moving ranges give the spread
        #[arg(long, value_name = "COL")]
        group: Option<String>,
        /// The lower limit
        #[arg(long, value_name = "X", allow_hyphen_values = true)]
        min: Option<String>,
        /// The upper limit
        #[arg(long, value_name = "X", allow_hyphen_values = true)]
        max: Option<String>,
        #[command(flatten)]
        common: Common,
    },
    /// Work out a gauge's repeatability and reproducibility, by analysis of variance
    #[command(after_help = COLUMNS)]
    GaugeRr {
        /// CSV, TSV, text or xlsx, with a row for each reading
        file: PathBuf,
        /// What names the part
        #[arg(long, value_name = "COL")]
        part: Option<String>,
        /// What names the operator
        #[arg(long, value_name = "COL")]
        operator: Option<String>,
        /// The readings
        #[arg(long, value_name = "COL")]
        value: Option<String>,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Certificate")]
pub struct CertificateFlags {
    /// Issue a certificate, printable and digital, for the sensor that --dut names
    #[arg(long, requires_all = ["out", "dut", "date", "weight_tolerance"])]
    certificate: bool,
    /// The day on which the readings were taken, such as 2026-03-31
    #[arg(long, value_name = "DAY", requires = "certificate")]
    date: Option<String>,
    /// The last day on which the calibration holds
    #[arg(long, value_name = "DAY", requires = "certificate")]
    due: Option<String>,
    /// A file with a `[laboratory]` table, such as a rig file
    #[arg(long, value_name = "FILE", requires = "certificate")]
    laboratory: Option<PathBuf>,
    /// The sensor's type
    #[arg(long, value_name = "TEXT", requires = "certificate")]
    model: Option<String>,
    /// A standard that gave the loads, with its certificate's number; may be given again
    #[arg(long, value_name = "TEXT", requires = "certificate")]
    standard: Vec<String>,
    /// The instrument that read the sensor
    #[arg(long, value_name = "TEXT", requires = "certificate")]
    readout: Option<String>,
    /// What fed its bridge, such as 10V
    #[arg(long, value_name = "VALUE", requires = "certificate")]
    excitation: Option<String>,
    #[command(flatten)]
    details: Details,
}

impl CertificateFlags {
    fn order(&self, serial: Option<String>) -> Option<CertificateOrder> {
        let mut order = CertificateOrder::default();
        (order.serial, order.date) = (serial?, self.date.clone()?);
        (order.due, order.laboratory) = (self.due.clone(), self.laboratory.clone());
        (order.model, order.standards) = (self.model.clone(), self.standard.clone());
        (order.readout, order.excitation) = (self.readout.clone(), self.excitation.clone());
        self.certificate.then_some(order)
    }
}

#[derive(Args)]
pub struct MotorFlags {
    /// The time stamps
    #[arg(long, value_name = "COL")]
    time: Option<String>,
    /// The time between rows, such as 10ms, where no column has the time
    #[arg(long, value_name = "TIME", conflicts_with = "time")]
    period: Option<String>,
    /// The voltage: a column, or a constant such as 9V
    #[arg(long, value_name = "COL|VALUE", allow_hyphen_values = true)]
    voltage: Option<String>,
    /// The force or torque, where that is the input
    #[arg(long, value_name = "COL", conflicts_with_all = ["voltage", "current"])]
    force: Option<String>,
    /// The speed
    #[arg(long, value_name = "COL")]
    speed: Option<String>,
    /// The position, in place of the speed
    #[arg(long, value_name = "COL", conflicts_with = "speed")]
    position: Option<String>,
    /// The winding's current
    #[arg(long, value_name = "COL")]
    current: Option<String>,
    /// The winding's temperature, such as 35degC, to state R at 20 °C too
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    temperature: Option<String>,
    /// How far the voltage's or the force's gain may be off, such as 0.5%
    #[arg(long, value_name = "SHARE")]
    input_tolerance: Option<String>,
    /// How far the current's gain may be off
    #[arg(long, value_name = "SHARE")]
    current_tolerance: Option<String>,
}

#[derive(Args)]
pub struct Instrument {
    /// How far the position instrument may be off, such as 5um
    #[arg(long, value_name = "VALUE")]
    tolerance: Option<String>,
    /// The log is from the rig's own encoders, not from an outside instrument
    #[arg(long)]
    own_encoders: bool,
}

#[derive(Args)]
pub struct Common {
    /// Pass over N leading lines
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: usize,
    /// Read only these lines, such as 4-14 or 20-, as for one of several tables
    #[arg(long, value_name = "FROM-TO", value_parser = lines)]
    rows: Option<RangeInclusive<u32>>,
    /// The decimal mark, point or comma, where the file leaves it open
    #[arg(long, value_name = "MARK")]
    decimal: Option<DecimalMark>,
    /// A workbook's sheet, by name or number
    #[arg(long)]
    sheet: Option<String>,
    /// Judge the result by the limits of a step in this suite file
    #[arg(long, value_name = "SUITE")]
    limits: Option<PathBuf>,
    /// Which step's, if several have the same procedure
    #[arg(long, value_name = "NAME", requires = "limits")]
    step: Option<String>,
    #[command(flatten)]
    keeping: Keeping,
}

fn lines(text: &str) -> Result<RangeInclusive<u32>, &'static str> {
    let end = |text: &str, open| if text.is_empty() { Some(open) } else { text.parse().ok() };
    let range = |(from, to): (&str, &str)| Some(end(from.trim(), 1)?..=end(to.trim(), u32::MAX)?);
    (text.split_once(['-', '–', ':']).and_then(range))
        .filter(|lines| !lines.is_empty() && *lines.start() > 0)
        .ok_or("give the first and the last line, counted from 1, as in 4-14")
}

type Method = Box<dyn Fn(&Logs) -> Result<Step, LogError>>;

/// What the flags ask for.
struct Analysis {
    logs: Logs,
    keeping: twinbench_job::Keeping,
    method: Method,
}

impl Analyze {
    pub fn run(self, json: bool) -> Outcome {
        let Analysis { logs, keeping, method } = self.analysis();
        let step = method(&logs).map_err(|error| {
            // A pipe cannot be read again.
            let are_files = logs.paths.iter().all(|path| path.is_file());
            match are_files.then(|| suggestion::command(&error)).flatten() {
                Some(command) => Failure::usage(format!(
                    "{error}\nThis most likely works; check what it adds:\n  {command}"
                )),
                None => Failure::usage(error),
            }
        })?;
        record::show(twinbench_job::analyze(&logs, &keeping, |_| Ok(step)), json)
    }

    fn analysis(self) -> Analysis {
        match self {
            Self::Calibration {
                files,
                load,
                reading,
                degree,
                weight_tolerance,
                gain_tolerance,
                common,
                certificate,
            } => {
                let mut given = CalibrationColumns::default();
                (given.load, given.readings, given.degree) = (load, reading, Some(degree.into()));
                (given.weight_tolerance, given.gain_tolerance) = (weight_tolerance, gain_tolerance);
                given.certificate = certificate.order(common.keeping.as_given().dut);
                let analysis = common.of(files, move |logs| analyze::calibration(logs, &given));
                Analysis { keeping: certificate.details.put_in(analysis.keeping), ..analysis }
            }
            Self::Motor { files, columns, common } => {
                let mut given = MotorColumns::default();
                (given.time, given.voltage, given.force) =
                    (columns.time, columns.voltage, columns.force);
                (given.speed, given.position, given.current) =
                    (columns.speed, columns.position, columns.current);
                (given.period, given.temperature) = (columns.period, columns.temperature);
                (given.input_tolerance, given.current_tolerance) =
                    (columns.input_tolerance, columns.current_tolerance);
                common.of(files, move |logs| analyze::motor(logs, &given))
            }
            Self::Capability { file, value, group, min, max, common } => {
                let mut given = analyze::CapabilityColumns::default();
                (given.value, given.group, given.limits) = (value, group, [min, max]);
                common.of(vec![file], move |logs| analyze::capability(logs, &given))
            }
            Self::GaugeRr { file, part, operator, value, common } => {
                let mut given = analyze::GaugeStudyColumns::default();
                (given.part, given.operator, given.value) = (part, operator, value);
                common.of(vec![file], move |logs| analyze::gauge_study(logs, &given))
            }
            Self::Tracking { file, time, period, target, actual, instrument, common } => {
                let mut given = TrackingColumns::default();
                (given.time, given.period) = (time, period);
                (given.target, given.actual) = (target, actual);
                (given.tolerance, given.own_encoders) =
                    (instrument.tolerance, instrument.own_encoders);
                common.of(vec![file], move |logs| analyze::tracking(logs, &given))
            }
            Self::Positioning { file, target, actual, direction, instrument, common } => {
                let mut given = PositioningColumns::default();
                (given.target, given.actual, given.direction) = (target, actual, direction);
                (given.tolerance, given.own_encoders) =
                    (instrument.tolerance, instrument.own_encoders);
                common.of(vec![file], move |logs| analyze::positioning(logs, &given))
            }
        }
    }
}

impl Common {
    fn of(
        self,
        files: Vec<PathBuf>,
        method: impl Fn(&Logs) -> Result<Step, LogError> + 'static,
    ) -> Analysis {
        let options = Options::default().skip(self.skip).rows(self.rows);
        let mut logs = Logs::new(files, options.decimal(self.decimal).sheet(self.sheet));
        logs.gate = self.limits.map(|suite| Gate::new(suite, self.step));
        Analysis { logs, keeping: self.keeping.as_given(), method: Box::new(method) }
    }
}
