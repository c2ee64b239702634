//! Classifies driver and server errors as retryable, expired, invalid or fatal.

use mongodb::error::ErrorKind;

use super::uri::Uri;
use crate::Error;

/// Retryable errors: the server lost the cursor, is changing its role or shutting down, could not
/// reach another server, or is temporarily overloaded or blocking writes.
const RETRYABLE: &[i32] = &[
    6,     // HostUnreachable
    7,     // HostNotFound
    24,    // LockTimeout
    43,    // CursorNotFound
    63,    // StaleShardVersion
    82,    // NoProgressMade
    83,    // WriteResultsUnavailable
    89,    // NetworkTimeout
    90,    // CallbackCanceled
    91,    // ShutdownInProgress
    112,   // WriteConflict
    133,   // FailedToSatisfyReadPreference
    134,   // ReadConcernMajorityNotAvailableYet
    136,   // CappedPositionLost
    150,   // StaleEpoch
    175,   // QueryPlanKilled
    189,   // PrimarySteppedDown
    202,   // NetworkInterfaceExceededTimeLimit
    234,   // RetryChangeStream
    237,   // CursorKilled
    246,   // SnapshotUnavailable
    251,   // NoSuchTransaction: mongos moves a document in one, which was aborted
    262,   // ExceededTimeLimit
    371,   // UserWritesBlocked
    462,   // IngressRequestRateLimitExceeded
    9001,  // SocketException
    10107, // NotWritablePrimary
    11600, // InterruptedAtShutdown
    11601, // Interrupted
    11602, // InterruptedDueToReplStateChange
    13388, // StaleConfig
    13435, // NotPrimaryNoSecondaryOk
    13436, // NotPrimaryOrSecondary
];

/// Errors that a retry cannot fix, because the request or the data is invalid.
const INVALID_REQUEST: &[i32] = &[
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

const MAX_TIME_EXPIRED: i32 = 50;
const SNAPSHOT_TOO_OLD: i32 = 239;
const STALE_CHUNK_HISTORY: i32 = 250;
const CHANGE_STREAM_FATAL: i32 = 280;
const CHANGE_STREAM_HISTORY_LOST: i32 = 286;

/// Write errors caused by one document's content. Only these count as a bad record.
const DOCUMENT_ERRORS: &[i32] = &[
    2,     // BadValue, such as two fields named _id
    15,    // Overflow: it is nested too deeply
    22,    // InvalidBSON
    28,    // PathNotViable
    40,    // ConflictingUpdateOperators: a name repeats
    52,    // DollarPrefixedFieldName
    53,    // InvalidIdField
    54,    // NotSingleValueField
    55,    // InvalidDBRef
    56,    // EmptyFieldName
    57,    // DottedFieldName
    61,    // ShardKeyNotFound
    66,    // ImmutableField
    121,   // DocumentValidationFailure
    171,   // CannotIndexParallelArrays
    201,   // CannotBuildIndexKeys
    378,   // NonConformantBSON
    10334, // BSONObjectTooLarge
    11000, // DuplicateKey
    13026, // A 2d index needs numbers
    13027, // A point is outside a 2d index's bounds
    13067, // A 2d index's field is empty
    13068, // A 2d index's field has one coordinate
    16746, // An indexed path is ambiguous within an array
    16755, // A 2dsphere index finds no geometry
    16766, // A hashed index takes no array
    16804, // A 2d index finds no location
    17261, // A text index's language is not a string
    17262, // A text index does not know the language
    17419, // An update's result is too large
    17420, // An upsert's result is too large
];

pub fn is_about_document(code: i32) -> bool {
    DOCUMENT_ERRORS.contains(&code)
}

pub fn of_server(code: i32, message: &str, uri: &Uri) -> Error {
    let message = format!("{uri} at {}: {}", uri.hosts, message.replace('\n', " "));
    match code {
        SNAPSHOT_TOO_OLD | STALE_CHUNK_HISTORY => Error::Expired(format!(
            "the server no longer holds the job's snapshot; raise its minSnapshotHistoryWindowInSeconds: {message}"
        )),
        CHANGE_STREAM_FATAL | CHANGE_STREAM_HISTORY_LOST => Error::Expired(format!(
            "the resume token has expired, as the oplog no longer holds it ({message})"
        )),
        MAX_TIME_EXPIRED => Error::Expired(message),
        code if RETRYABLE.contains(&code) => Error::Lost(message),
        code if INVALID_REQUEST.contains(&code) => Error::Data(message),
        _ => Error::Io(message),
    }
}

pub fn classify(error: &mongodb::error::Error, uri: &Uri) -> Error {
    let hosts = &uri.hosts;
    match &*error.kind {
        ErrorKind::ServerSelection { message, .. } => {
            // The message lists the whole topology, so keep only the first server's error.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outage_or_an_unknown_code_is_not_about_a_document() {
        let outages = [0, 1, 8, 13, 20, 50, 14031, 999_999];
        assert!(!RETRYABLE.iter().chain(&outages).any(|&code| is_about_document(code)));
    }
}
