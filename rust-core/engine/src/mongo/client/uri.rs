//! Parses URIs such as `mongodb://host/database.collection`, and redacts their secrets.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use mongodb::options::{AuthMechanism, ConnectionString, Credential, Tls};
use percent_encoding::percent_decode_str;

use super::address::{Address, wrong};
use super::uri_options::Options;
use crate::base::error::refuse;
use crate::{Error, Result};

const HIDDEN: &str = "***";
const SECRET_OPTIONS: [&str; 3] =
    ["tlsCertificateKeyFilePassword", "proxyPassword", "authMechanismProperties"];

/// Splits a list of URIs, but only at white space before a scheme, so a password is never split.
fn each(list: &str) -> impl Iterator<Item = &str> {
    let starts = list.match_indices("mongodb").map(|(at, _)| at).filter(|&at| {
        list[..at].ends_with(char::is_whitespace)
            && ["mongodb://", "mongodb+srv://"].iter().any(|scheme| list[at..].starts_with(scheme))
    });
    let mut from = 0;
    starts.chain([list.len()]).map(move |to| list[std::mem::replace(&mut from, to)..to].trim())
}

/// Replaces passwords and secret options in a list of URIs with `***`. If in doubt, it hides more.
pub fn redact(list: &str) -> String {
    each(list.trim()).map(redact_one).collect::<Vec<_>>().join(" ")
}

fn redact_one(uri: &str) -> String {
    let hidden = uri.split_inclusive(['?', '&', ';']).map(|part| match part.split_once('=') {
        Some((key, value))
            if SECRET_OPTIONS.iter().any(|secret| secret.eq_ignore_ascii_case(key)) =>
        {
            format!("{key}={HIDDEN}{}", if value.ends_with(['&', ';']) { "&" } else { "" })
        }
        _ => part.to_owned(),
    });
    let mut uri: String = hidden.collect();
    let start = uri.find("://").map_or(0, |at| at + 3);
    if let Some((user, _)) = uri[start..].rsplit_once('@')
        && let Some(colon) = user.find(':')
    {
        uri.replace_range(start + colon + 1..start + user.len(), HIDDEN);
    }
    uri
}

/// A parsed URI. It deliberately does not implement `Debug`, which would print the password.
#[derive(Clone)]
pub struct Uri {
    pub(crate) connection: ConnectionString,
    /// The reply timeout, from `socketTimeoutMS` or `timeoutMS`.
    pub(crate) timeout: Option<Duration>,
    pub(crate) hosts: String,
    pub(crate) database: String,
    pub(crate) collection: String,
}

impl FromStr for Uri {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Address { scheme, authority, path, options } = text.parse()?;
        if authority.contains(&format!(":{HIDDEN}@")) {
            return refuse(
                "the password was left behind with the job's credentials; use a credential provider",
            );
        }
        let Options { for_driver, timeout, needs_password } = options.parse()?;
        let (database, collection) = path
            .split_once('.')
            .filter(|(database, collection)| !database.is_empty() && !collection.is_empty())
            .ok_or_else(|| wrong("the URI names no collection"))?;
        let decode =
            |name| percent_decode_str(name).decode_utf8().map_err(|_| wrong("a name is not UTF-8"));
        // The password may come from a credential provider later, so the driver gets a placeholder.
        let user_alone =
            authority.rsplit_once('@').filter(|(user, _)| needs_password && !user.contains(':'));
        let login =
            user_alone.map_or(authority.clone(), |(user, hosts)| format!("{user}:x@{hosts}"));
        let mut connection =
            ConnectionString::parse(format!("{scheme}://{login}/{database}{for_driver}"))
                .map_err(|error| Error::Usage(error.kind.to_string()))?;
        if let Some(credential) = connection.credential.as_mut().filter(|_| user_alone.is_some()) {
            credential.password = None;
        }
        Ok(Self {
            connection,
            timeout,
            hosts: authority.rsplit('@').next().unwrap_or_default().to_owned(),
            database: decode(database)?.into_owned(),
            collection: decode(collection)?.into_owned(),
        })
    }
}

/// Whether the login has a user, and lacks the password that its mechanism takes.
fn lacks_password(credential: &Credential) -> bool {
    use AuthMechanism::{MongoDbOidc, MongoDbX509};
    credential.username.is_some()
        && credential.password.is_none()
        && !matches!(credential.mechanism, Some(MongoDbX509 | MongoDbOidc))
}

impl Uri {
    pub(crate) fn check_password(&self) -> Result<()> {
        if self.connection.credential.as_ref().is_some_and(lacks_password) {
            return refuse(format!(
                "the URI of {self} has a user but no password; store that in a credential \
                 provider, as mongo.input.password or mongo.output.password"
            ));
        }
        Ok(())
    }

    /// Logs a warning if the URI disables TLS certificate verification.
    pub(crate) fn warn_if_insecure(&self) {
        if let Some(Tls::Enabled(tls)) = &self.connection.tls
            && tls.allow_invalid_certificates == Some(true)
        {
            log::warn!(
                "the certificate and the host name of {} are not checked, as the URI has tlsInsecure or \
                 tlsAllowInvalidCertificates; name its authority with tlsCAFile instead",
                self.hosts
            );
        }
    }
}

/// The collections that a job reads.
#[derive(Clone)]
pub struct Uris(pub Vec<Uri>);

impl FromStr for Uris {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let uris: Vec<Uri> = each(list).map(str::parse).collect::<Result<_>>()?;
        let mut seen = std::collections::HashSet::new();
        match uris.iter().find(|uri| !seen.insert((&uri.hosts, uri.to_string()))) {
            Some(twice) => refuse(format!("{twice} is named twice")),
            None => Ok(Self(uris)),
        }
    }
}

impl Uris {
    pub(crate) fn only(mut self) -> Option<Uri> {
        self.0.pop().filter(|_| self.0.is_empty())
    }

    /// Sets a non-empty password on each URI that lacks one.
    pub(crate) fn supply_password(&mut self, password: &str) {
        for credential in self.0.iter_mut().filter_map(|uri| uri.connection.credential.as_mut()) {
            if lacks_password(credential) && !password.is_empty() {
                credential.password = Some(password.into());
            }
        }
    }
}

/// Formats the namespace, `database.collection`, for use in messages.
impl fmt::Display for Uri {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}", self.database, self.collection)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_collection_may_have_dots_and_escapes() {
        let uri: Uri = "mongodb://me:pw@a:1,b:2/db.system.x%20y?appName=z".parse().unwrap();
        assert_eq!(
            (&uri.hosts[..], &uri.database[..], &uri.collection[..]),
            ("a:1,b:2", "db", "system.x y")
        );
    }

    #[test]
    fn no_wrong_uri_shows_its_password() {
        for text in [
            "mongodb://me:s3cret@host:99999/a.b",
            "mongodb://me:s3cret@host/a",
            "mongodb://me:s3cret/x.y@host/a.b",
            "mongodb://me:s3cret?@host/a.b",
            "mongodb://me:x@s3cret@host/a.b",
            "mongodb://me:s3cret%zz@host/a.b",
            "mongodb://me:x:s3cret@host/a.b",
            "mongodb://me:s3cret@host/a.b?nonsense=1",
            "mongodb://host:1/a.b?tlsCertificateKeyFilePassword=p@s3cret",
            "mongo://me:s3cret@host/a.b",
            "me:s3cret@host/a.b",
            "mongodb://host:0/a.b?tlscertificatekeyfilepassword=s3cret",
        ] {
            let error = text.parse::<Uri>().err().unwrap().to_string();
            assert!(
                !error.contains("s3cret") && !redact(text).contains("s3cret"),
                "{text}: {error}"
            );
        }
    }

    #[test]
    fn each_uri_of_a_list_keeps_its_own_secret() {
        let list = "mongodb://a:one two@x/d.c\n  mongodb+srv://b:three@y.example.com/d.c";
        assert_eq!(redact(list), "mongodb://a:***@x/d.c mongodb+srv://b:***@y.example.com/d.c");
        assert_eq!(list.replace("one two", "one").parse::<Uris>().unwrap().0.len(), 2);
        assert!("mongodb://x/d.c mongodb://x/d.c?w=1".parse::<Uris>().is_err());
    }

    #[test]
    fn each_mechanism_with_a_password_takes_it_from_the_provider() {
        for mechanism in ["SCRAM-SHA-256", "PLAIN", "MONGODB-AWS"] {
            let mut uris: Uris =
                format!("mongodb://me@host/a.b?authMechanism={mechanism}").parse().unwrap();
            assert!(uris.0[0].check_password().is_err(), "{mechanism}");
            uris.supply_password("stored");
            let credential = uris.0[0].connection.credential.as_ref().unwrap();
            assert_eq!(credential.password.as_deref(), Some("stored"));
        }
    }

    #[test]
    fn a_uri_without_secrets_is_shown_as_it_is() {
        for text in ["mongodb://host:1/a.b?w=1&tls=true", "mongodb://me@host:1/a.b"] {
            assert_eq!(redact(text), text);
        }
    }
}
