//! Translates URI options that the Java driver accepts and the Rust driver does not.

use std::str::FromStr;
use std::time::Duration;

use percent_encoding::percent_decode_str;

use crate::base::error::refuse;
use crate::{Error, Result};

/// These tune the Java driver's pool or codecs, or ask for a write guarantee that we already give.
const IGNORED: [&str; 7] = [
    "fsync",
    "maxlifetimems",
    "safe",
    "streamtype",
    "uuidrepresentation",
    "waitqueuemultiple",
    "waitqueuetimeoutms",
];

pub struct Options {
    /// The query string for the Rust driver, with its leading `?`, or an empty string.
    pub for_driver: String,
    pub timeout: Option<Duration>,
    /// Whether the driver refuses a user with no password for this URI's mechanism.
    pub needs_password: bool,
}

const OTHER_LOGINS: &str = "log in with SCRAM, X.509, LDAP (PLAIN) or MONGODB-AWS";

impl FromStr for Options {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (mut kept, mut timeout, mut needs_password) = (Vec::new(), None, false);
        for option in text.split(['&', ';']).filter(|option| !option.is_empty()) {
            let (key, value) = option
                .split_once('=')
                .ok_or_else(|| Error::Usage("an option of the URI has no value".into()))?;
            let on = ["true", "yes", "1"].iter().any(|word| value.eq_ignore_ascii_case(word));
            match &key.to_ascii_lowercase()[..] {
                "sockettimeoutms" | "timeoutms" => {
                    let millis = value
                        .parse()
                        .map_err(|_| Error::Usage(format!("{key} must be a number")))?;
                    // Zero means no timeout in Java. Use our default, so that a task cannot hang.
                    timeout = Some(Duration::from_millis(millis)).filter(|limit| !limit.is_zero());
                }
                "slaveok" => kept.extend(on.then_some("readPreference=secondaryPreferred")),
                "sslinvalidhostnameallowed" | "tlsallowinvalidhostnames" if on => {
                    return refuse(format!(
                        "{key} is not supported; use a host name that the certificate has"
                    ));
                }
                "sslinvalidhostnameallowed" | "tlsallowinvalidhostnames" => {}
                // The driver would link the system's GSSAPI library, which not every node has.
                "authmechanism" if value.eq_ignore_ascii_case("GSSAPI") => {
                    return refuse(format!(
                        "Kerberos (GSSAPI) logins to MongoDB are not supported; {OTHER_LOGINS}"
                    ));
                }
                "authmechanism" => {
                    needs_password = ["PLAIN", "MONGODB-AWS"].contains(&value);
                    kept.push(option);
                }
                "authmechanismproperties" if asks_cloud_for_token(value) => {
                    return refuse(format!(
                        "OIDC logins through Azure or Google Cloud are not supported; {OTHER_LOGINS}"
                    ));
                }
                "proxyhost" | "proxyport" | "proxyusername" | "proxypassword" => {
                    return refuse("a SOCKS5 proxy is not supported; connect to MongoDB directly");
                }
                key if IGNORED.contains(&key) => {}
                _ => kept.push(option),
            }
        }
        Ok(Self {
            for_driver: if kept.is_empty() {
                String::new()
            } else {
                format!("?{}", kept.join("&"))
            },
            timeout,
            needs_password,
        })
    }
}

fn asks_cloud_for_token(properties: &str) -> bool {
    let properties = percent_decode_str(properties).decode_utf8_lossy();
    properties.split(',').any(|it| ["ENVIRONMENT:azure", "ENVIRONMENT:gcp"].contains(&it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unsupported_login_is_refused_in_words() {
        for (option, name) in [
            ("authMechanism=GSSAPI", "Kerberos"),
            ("authMechanismProperties=TOKEN_RESOURCE:x,ENVIRONMENT%3Aazure", "OIDC"),
            ("authMechanismProperties=ENVIRONMENT:gcp", "OIDC"),
            ("proxyHost=x", "SOCKS5"),
        ] {
            let error = option.parse::<Options>().err().unwrap().to_string();
            assert!(error.contains(name) && !error.contains("feature"), "{error}");
        }
    }

    #[test]
    fn java_options_are_translated() {
        let options: Options =
            "socketTimeoutMS=1500;slaveOk=true&safe=true&tlsAllowInvalidHostnames=false&w=1"
                .parse()
                .unwrap();
        assert_eq!(options.for_driver, "?readPreference=secondaryPreferred&w=1");
        assert_eq!(options.timeout, Some(Duration::from_millis(1500)));
        assert_eq!("socketTimeoutMS=0".parse::<Options>().unwrap().timeout, None);
    }
}
