use embedded_hal::digital::InputPin;

/// The switch's output transistor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Output {
    /// Sinks: conducting pulls the pin low. Needs a pull-up.
    Npn,
    /// Sources: conducting pulls the pin high. Needs a pull-down.
    Pnp,
}

/// When the output conducts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Contact {
    /// Near the target.
    NormallyOpen,
    /// Away from the target.
    NormallyClosed,
}

/// A proximity switch on one input pin.
#[derive(Debug)]
pub struct Switch<P> {
    pin: P,
    high_when_tripped: bool,
}

impl<P: InputPin> Switch<P> {
    /// A switch whose level reaches the pin the same way up.
    pub fn new(pin: P, output: Output, contact: Contact) -> Self {
        Self {
            pin,
            high_when_tripped: (output == Output::Pnp) == (contact == Contact::NormallyOpen),
        }
    }

    /// The same switch behind an inverting stage, such as a PNP output lighting an optocoupler.
    #[must_use]
    pub fn inverted(self) -> Self {
        Self { high_when_tripped: !self.high_when_tripped, ..self }
    }

    /// Whether the target is near, without debouncing.
    #[inline]
    pub fn is_tripped(&mut self) -> Result<bool, P::Error> {
        Ok(self.pin.is_high()? == self.high_when_tripped)
    }

    /// Gives back the pin.
    pub fn release(self) -> P {
        self.pin
    }
}
