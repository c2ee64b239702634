//! The driver's errors, by what can be done about them.

use std::time::Duration;

use mongodb::error::ErrorKind;

use super::Uri;
use crate::{Error, Result};

/// The server lost the cursor, is changing its role or shutting down, or could not reach another.
const LOST: [i32; 26] = [
    6,     // HostUnreachable
    7,     // HostNotFound
    43,    // CursorNotFound
    63,    // StaleShardVersion
    83,    // WriteResultsUnavailable
    89,    // NetworkTimeout
    90,    // CallbackCanceled
    91,    // ShutdownInProgress
    133,   // FailedToSatisfyReadPreference
    134,   // ReadConcernMajorityNotAvailableYet
    136,   // CappedPositionLost
    150,   // StaleEpoch
    175,   // QueryPlanKilled
    189,   // PrimarySteppedDown
    202,   // NetworkInterfaceExceededTimeLimit
    237,   // CursorKilled
    246,   // SnapshotUnavailable
    262,   // ExceededTimeLimit
    9001,  // SocketException
    10107, // NotWritablePrimary
    11600, // InterruptedAtShutdown
    11601, // Interrupted
    11602, // InterruptedDueToReplStateChange
    13388, // StaleConfig
    13435, // NotPrimaryNoSecondaryOk
    13436, // NotPrimaryOrSecondary
];

/// The request, or the data that it met, is wrong.
const WRONG: [i32; 10] = [
    2,     // BadValue
    9,     // FailedToParse
    13,    // Unauthorized
    14,    // TypeMismatch
    18,    // AuthenticationFailed
    72,    // InvalidOptions
    168,   // InvalidPipelineOperator
    241,   // ConversionFailure
    291,   // NoQueryExecutionPlans
    40324, // An unknown stage
];

const SNAPSHOT_TOO_OLD: i32 = 239;

/// The server has failed, denies the user, or is short of time or of room.
const NOT_THE_DOCUMENT: [i32; 9] = [
    1,     // InternalError
    8,     // UnknownError
    13,    // Unauthorized
    24,    // LockTimeout
    50,    // MaxTimeMSExpired
    82,    // NoProgressMade
    112,   // WriteConflict
    462,   // IngressRequestRateLimitExceeded
    14031, // OutOfDiskSpace
];

/// Whether the server has refused one write for what its document holds.
pub fn is_about_document(code: i32) -> bool {
    !LOST.contains(&code) && !NOT_THE_DOCUMENT.contains(&code)
}

pub fn of_server(code: i32, message: &str, uri: &Uri) -> Error {
    let message = format!("{uri} at {}: {}", uri.hosts, message.replace('\n', " "));
    match code {
        SNAPSHOT_TOO_OLD => Error::Data(format!(
            "the server no longer holds the job's snapshot; raise its minSnapshotHistoryWindowInSeconds, \
             or read without --snapshot: {message}"
        )),
        code if LOST.contains(&code) => Error::Lost(message),
        code if WRONG.contains(&code) => Error::Data(message),
        _ => Error::Io(message),
    }
}

/// How long to wait after this many failures in a row, unless they have gone on for too long.
pub fn pause(cause: &str, tried: Duration, failures: u32, limit: Duration) -> Result<Duration> {
    if tried >= limit {
        return Err(Error::Io(format!("{cause}; gave up after trying for {} s", tried.as_secs())));
    }
    log::warn!("resuming after: {cause}");
    Ok(Duration::from_millis(if failures < 2 { 0 } else { 25 << failures.min(8) }))
}

pub fn classify(error: &mongodb::error::Error, uri: &Uri) -> Error {
    let hosts = &uri.hosts;
    match &*error.kind {
        ErrorKind::ServerSelection { message, .. } => {
            // The message lists the whole topology, and a server's error is the useful part of it.
            let cause = message
                .split_once("Error: Kind: ")
                .and_then(|(_, rest)| rest.split(", labels").next());
            Error::Lost(format!(
                "cannot reach MongoDB at {hosts}: {}",
                cause.unwrap_or("no suitable server answered in time")
            ))
        }
        ErrorKind::Command(error) => {
            of_server(error.code, &format!("{} ({})", error.message, error.code_name), uri)
        }
        lost @ (ErrorKind::Io(_)
        | ErrorKind::ConnectionPoolCleared { .. }
        | ErrorKind::DnsResolve { .. }) => Error::Lost(format!("{uri} at {hosts}: {lost}")),
        other => Error::Io(format!("{uri} at {hosts}: {other}")),
    }
}
