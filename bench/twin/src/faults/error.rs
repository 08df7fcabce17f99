//! Why a fault, as a user wrote it, was refused.

use twinbench_files::plain;

/// Why a fault could not be found or injected.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are named in full")]
pub enum FaultError {
    /// The catalogue has no such fault. `meant` is a name close to it.
    #[error("there is no fault called `{}`; {}", plain(.name), help(*.meant))]
    UnknownFault { name: String, meant: Option<&'static str> },
    /// The rig has nothing that could have this fault.
    #[error("`{fault}` fits no device of this rig")]
    FitsNoDevice { fault: &'static str },
    /// The device that was named cannot have it.
    #[error("`{fault}` fits only these devices: {}", .fitting.join(", "))]
    WrongDevice { fault: &'static str, fitting: Vec<String> },
    /// A size or a start was given where only a site is asked for.
    #[error("here a fault takes no size and no start; give NAME or NAME@DEVICE")]
    TakesNoSettings,
    /// A setting is neither `size` nor `start`.
    #[error(
        "a fault has no setting `{}`; write it as in high-friction@joint1,size=50%,start=2s",
        plain(.key)
    )]
    UnknownSetting { key: String },
    /// The value of `size` or `start` is not a quantity that it takes.
    #[error("{reason}")]
    Unreadable { setting: &'static str, reason: String },
    /// The fault is all or nothing.
    #[error("`{fault}` has no size")]
    HasNoSize { fault: &'static str },
    /// The size is of another dimension than the default.
    #[error("the size of `{fault}` needs a unit like that of {default} {unit}")]
    WrongUnit { fault: &'static str, default: f64, unit: &'static str },
    /// The size is too small or too large.
    #[error("the size of `{fault}` must be from {least} to {most} {unit}")]
    OutOfRange { fault: &'static str, least: f64, most: f64, unit: &'static str },
}

fn help(meant: Option<&str>) -> String {
    match meant {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "`twinbench twin faults` lists them".to_owned(),
    }
}
