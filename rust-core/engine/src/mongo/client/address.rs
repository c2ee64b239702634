//! A URI in its parts. Unlike a [`Uri`](super::uri::Uri), it may name only the servers.

use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::base::error::refuse;
use crate::{Error, Result};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');

/// A misspelt URI counts too, so that its password is not shown as part of a path.
pub fn is_uri(text: &str) -> bool {
    text.split_once("://")
        .is_some_and(|(scheme, _)| scheme.trim_start().to_ascii_lowercase().starts_with("mongo"))
}

pub(super) fn wrong(why: &str) -> Error {
    Error::Usage(format!("{why}; write the URI as mongodb://host/database.collection"))
}

/// It deliberately does not implement `Debug`, which would print the password.
pub struct Address {
    pub(super) scheme: String,
    pub(super) authority: String,
    /// `database.collection`, `database` or nothing, with its escapes.
    pub(super) path: String,
    pub(super) options: String,
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (scheme, rest) = text
            .split_once("://")
            .filter(|(scheme, _)| ["mongodb", "mongodb+srv"].contains(scheme))
            .ok_or_else(|| wrong("this is not a MongoDB URI"))?;
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        // Otherwise part of a password could be parsed as a host or name, and leak into messages.
        if path.contains('@') {
            return refuse("in a URI's password and names, write / as %2F, ? as %3F and @ as %40");
        }
        let (path, options) = path.split_once('?').unwrap_or((path, ""));
        let [scheme, authority, path, options] =
            [scheme, authority, path.trim_start_matches('/'), options].map(String::from);
        Ok(Self { scheme, authority, path, options })
    }
}

fn decoded(name: Option<&str>) -> Option<String> {
    name.filter(|it| !it.is_empty()).map(|it| percent_decode_str(it).decode_utf8_lossy().into())
}

impl Address {
    pub fn database(&self) -> Option<String> {
        decoded(self.path.split('.').next())
    }

    pub fn collection(&self) -> Option<String> {
        decoded(self.path.split_once('.').map(|(_, collection)| collection))
    }

    fn each_option(&self) -> impl Iterator<Item = (&str, &str)> {
        self.options.split(['&', ';']).filter_map(|option| option.split_once('='))
    }

    fn option(&self, name: &str) -> Option<&str> {
        self.each_option().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    fn options_with(&self, name: &str, value: &str) -> String {
        let others = self.each_option().filter(|(key, _)| !key.eq_ignore_ascii_case(name));
        let others: String = others.map(|(key, value)| format!("{key}={value}&")).collect();
        format!("{others}{name}={}", utf8_percent_encode(value, ESCAPED))
    }

    pub fn set_option(&mut self, name: &str, value: &str) {
        self.options = self.options_with(name, value);
    }

    /// The URI of another collection. The user still logs in to the database that this one implies.
    pub fn uri_of(&self, database: &str, collection: &str) -> String {
        let (own, mechanism) = (self.database(), self.option("authMechanism").unwrap_or("SCRAM"));
        let usual = if mechanism == "PLAIN" { "$external" } else { "admin" };
        let moves_login = self.authority.contains('@')
            && self.option("authSource").is_none()
            && (mechanism == "PLAIN" || mechanism.starts_with("SCRAM"))
            && own.as_deref() != Some(database);
        let options = match moves_login {
            true => self.options_with("authSource", own.as_deref().unwrap_or(usual)),
            false => self.options.clone(),
        };
        let [database, collection] =
            [database, collection].map(|it| utf8_percent_encode(it, ESCAPED));
        let uri = format!("{}://{}/{database}.{collection}", self.scheme, self.authority);
        if options.is_empty() { uri } else { format!("{uri}?{options}") }
    }
}
