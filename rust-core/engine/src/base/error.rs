//! The one error type. Its kinds differ in what the caller should do next.

use std::fmt::Display;

/// A failure, as one line that names the place and the cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The command or a setting is wrong, and the user must change it.
    #[error("{0}")]
    Usage(String),
    /// The data is wrong, so another attempt would fail too.
    #[error("{0}")]
    Data(String),
    /// The data is not as the plan assumed, so the job must be planned again. It is no bad record.
    #[error("{0}")]
    Missed(String),
    /// A server or a file system failed, and another attempt may work.
    #[error("{0}")]
    Io(String),
    /// A connection or a cursor was lost, and the read may go on from where it was.
    #[error("{0}")]
    Lost(String),
    /// A command's deadline has passed, or the server no longer holds the snapshot that it reads.
    #[error("{0}")]
    Expired(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

impl Error {
    /// Puts the place in front of the message.
    #[must_use]
    pub fn at(mut self, place: impl Display) -> Self {
        let (Self::Usage(message)
        | Self::Data(message)
        | Self::Missed(message)
        | Self::Io(message)
        | Self::Lost(message)
        | Self::Expired(message)) = &mut self;
        *message = format!("{place}: {message}");
        self
    }

    /// The same, unless the message starts with the place already.
    #[must_use]
    pub fn within(self, place: &str) -> Self {
        if self.to_string().starts_with(place) { self } else { self.at(place) }
    }
}

/// Refuses a command or a setting.
pub(crate) fn refuse<T>(why: impl Into<String>) -> Result<T> {
    Err(Error::Usage(why.into()))
}

pub(crate) fn is_unprintable(sign: char) -> bool {
    sign.is_control() || matches!(sign, '\u{fffe}' | '\u{ffff}')
}

/// Text that cannot steer a terminal, and that XML can hold.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for sign in text.chars() {
        if is_unprintable(sign) { shown.extend(sign.escape_default()) } else { shown.push(sign) }
    }
    shown
}

/// Escapes each character of the JSON that could control a terminal or that XML does not allow.
pub fn printable_json(json: &str) -> String {
    let escape = |sign: char| {
        if is_unprintable(sign) { format!("\\u{:04x}", sign as u32) } else { sign.into() }
    };
    json.chars().map(escape).collect()
}

/// The start of a user's value, in quotes, made safe to show on one line of a terminal.
pub(crate) fn quoted(value: &[u8]) -> String {
    const SHOWN: usize = 120;
    let text = String::from_utf8_lossy(&value[..value.len().min(SHOWN)]);
    format!("{text:?}{}", if value.len() > SHOWN { "..." } else { "" })
}

/// The same, with what is wrong with it.
pub(crate) fn wrong(value: impl AsRef<[u8]>, why: &str) -> Error {
    Error::Data(format!("{} {why}", quoted(value.as_ref())))
}
