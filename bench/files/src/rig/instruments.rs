//! The rig's bench instruments.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::schema::Name;
use crate::instrument::{BUILT_IN, Model};
use crate::quantity::{Current, Positive, Voltage};
use crate::{Companion, Document, FileError, Spanned, plain};

/// The motors' supply may be set this far above the rig's `supply`.
const MOST_OVER_NOMINAL: f64 = 1.15;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InstrumentTable {
    pub name: Name,
    /// A built-in model, or the path of a model's .toml file.
    model: Spanned<String>,
    /// "tcp:HOST", "tcp:HOST:PORT" or "serial:PORT".
    address: Spanned<String>,
    /// Of a supply with several outputs.
    channel: Option<Spanned<usize>>,
    /// Whether this supply is the motors'. It is then switched on before they move.
    #[serde(default)]
    powers_motors: bool,
    /// The most that a step may set.
    max_voltage: Option<Positive<Voltage>>,
    /// Likewise, and the current limit unless a step gives another.
    max_current: Option<Positive<Current>>,
}

/// A supply or a meter on the bench.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instrument {
    /// Its name.
    pub name: String,
    /// What kind it is.
    pub model: Arc<Model>,
    /// The model's file, unless it is built in.
    pub model_file: Option<Companion>,
    /// Where it is reached.
    pub address: Address,
    /// Counted from 1.
    pub channel: usize,
    /// Whether it is the motors' supply.
    pub powers_motors: bool,
    /// The most that a supply may be set to. Zero for a meter.
    pub max_voltage_v: f64,
    /// Likewise.
    pub max_current_a: f64,
}

/// Where an instrument is reached.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named in full")]
pub enum Address {
    /// A raw socket.
    Tcp { host: String, port: u16 },
    /// A serial port.
    Serial { port: String, baud: u32 },
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp { host, port } => write!(f, "tcp:{}:{port}", plain(host)),
            Self::Serial { port, .. } => write!(f, "serial:{}", plain(port)),
        }
    }
}

fn address(text: &str, model: &Model) -> Result<Address, &'static str> {
    const FORMS: &str = "write tcp:HOST, tcp:HOST:PORT or serial:PORT";
    let (kind, rest) =
        text.trim().split_once(':').filter(|(_, rest)| !rest.is_empty()).ok_or(FORMS)?;
    match kind.to_lowercase().as_str() {
        "tcp" => {
            let rest = rest.trim_start_matches("//");
            let (host, port) = match rest.rsplit_once(':').filter(|_| !rest.ends_with(']')) {
                Some((host, port)) => (host, port.parse().or(Err(FORMS))?),
                None => {
                    (rest, model.port.ok_or("this model has no usual port; write tcp:HOST:PORT")?)
                }
            };
            Ok(Address::Tcp { host: host.trim_matches(['[', ']']).to_owned(), port })
        }
        "serial" => {
            let baud = model.baud.ok_or("this model gives no `baud`, so it has no serial line")?;
            Ok(Address::Serial { port: rest.to_owned(), baud })
        }
        _ => Err(FORMS),
    }
}

impl InstrumentTable {
    fn model(&self, document: &Document) -> Result<(Model, Option<Companion>), FileError> {
        if self.model.get_ref().trim().to_lowercase().ends_with(".toml") {
            let file = document.companion(&self.model)?;
            let path = file.path.clone().unwrap_or(file.name.clone().into());
            let model = Model::parse(&Document::new(path, &twinbench_text::decode(&file.bytes)))?;
            return Ok((model, Some(file)));
        }
        let found =
            document.find_name(&self.model, "built-in model", BUILT_IN.map(|(name, _)| name))?;
        let (name, text) = BUILT_IN[found];
        Ok((Model::parse(&Document::new(name, text))?, None))
    }

    /// `earlier` are the instruments before it in the file.
    pub fn resolve(
        &self,
        document: &Document,
        supply_v: f64,
        earlier: &[Instrument],
    ) -> Result<Instrument, FileError> {
        let refuse = |span, message: &str, help: &str| Err(document.error(span, message, help));
        let (model, model_file) = self.model(document)?;
        let address = address(self.address.get_ref(), &model).map_err(|help| {
            document.error(self.address.span(), "this address cannot be used", help)
        })?;
        let channel = self.channel.as_ref().map_or(1, |given| *given.get_ref());
        let channels = model.supply.as_ref().map_or(&[][..], |supply| &supply.channels);
        if let Some(given) =
            self.channel.as_ref().filter(|_| !(1..=channels.len().max(1)).contains(&channel))
        {
            let help = format!("choose from 1 to {}", channels.len().max(1));
            return refuse(given.span(), "the model has no such channel", &help);
        }
        let is_rival = |other: &&Instrument| {
            other.address == address && (other.channel == channel || other.model.name != model.name)
        };
        if let Some(other) = earlier.iter().find(is_rival) {
            let message = format!("`{}` has this address too", other.name);
            return refuse(
                self.address.span(),
                &message,
                "only different channels of one supply may share it",
            );
        }
        let rating = channels.get(channel - 1);
        let [rated_v, rated_a] = rating.map_or([0.0; 2], |it| [it.voltage.si(), it.current.si()]);
        let mut max_voltage_v = self.max_voltage.map_or(rated_v, |volts| volts.si().min(rated_v));
        if self.powers_motors {
            if supply_v == 0.0
                || max_voltage_v < supply_v
                || earlier.iter().any(|it| it.powers_motors)
            {
                let help = "one supply may, if it can give the rig's `supply`";
                return refuse(self.name.span(), "this instrument cannot power the motors", help);
            }
            max_voltage_v = max_voltage_v.min(MOST_OVER_NOMINAL * supply_v);
        }
        Ok(Instrument {
            name: self.name.get_ref().clone(),
            model: Arc::new(model),
            model_file,
            address,
            channel,
            powers_motors: self.powers_motors,
            max_voltage_v,
            max_current_a: self.max_current.map_or(rated_a, |amps| amps.si().min(rated_a)),
        })
    }
}
