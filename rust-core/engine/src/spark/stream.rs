//! A collection's change stream as micro-batches.
//!
//! Spark stores a batch's offset before it reads the batch. So the driver first reads the events' tokens
//! alone, and one task then reads the same events whole.

use bson::{Document, RawDocument, Timestamp, doc};
use serde::{Deserialize, Serialize};

use super::options::{Changes, Options};
use super::types::SqlField;
use crate::base::Report;
use crate::base::error::refuse;
use crate::io::{Mark, Selection, Selector, Sink, Source};
use crate::mongo::changes::{ChangeStream, Identity, Token, Watched};
use crate::types::{Kind, Schema};
use crate::{Error, Result};

const REMEDY: &str = "read the collection anew, and start the query with a new checkpoint";
const VERSION: u32 = 1;
const BATCH_EVENTS: u64 = 100_000;

/// An idle stream gets an empty batch this often, so that its checkpoint does not expire.
const REFRESH_SECONDS: u32 = 60;

/// Spark would ask again after 10 ms, and each time connects to the server anew.
const IDLE_PAUSE: std::time::Duration = std::time::Duration::from_secs(1);

/// A task hands its events on once they have this many bytes.
const STEP_BYTES: usize = 2 << 20;

/// The fields that an event may have.
const EVENT_FIELDS: &str = "_id operationType clusterTime wallTime ns documentKey fullDocument \
    fullDocumentBeforeChange updateDescription txnNumber lsid";

/// The end of a batch. Checkpoints hold it as JSON, so its form is fixed.
#[derive(Clone, Serialize, Deserialize)]
struct Offset {
    version: u32,
    collection: Identity,
    /// Where the batch starts, since Spark does not store the start of the first one.
    after: Option<Token>,
    /// Its last event, if it has any.
    last: Option<Token>,
    /// Where the next batch starts.
    end: Token,
}

impl Offset {
    fn from_json(text: &str) -> Result<Self> {
        let offset = serde_json::from_str::<Self>(text).ok().filter(|it| it.version == VERSION);
        offset.ok_or_else(|| {
            Error::Usage("the checkpoint is another source's, or a later release's".into())
        })
    }

    fn to_json(&self) -> Result<String> {
        serde_json::to_string(self).map_err(|why| Error::Io(why.to_string()))
    }
}

pub struct Stream {
    watched: Watched,
    changes: Changes,
    /// Those of `$changeStream`, and where it starts without a checkpoint.
    lookups: Document,
    start: Document,
    fields: Vec<String>,
    batch_events: u64,
}

impl Stream {
    pub(super) fn new(options: &Options, table: &[SqlField], is_declared: bool) -> Result<Self> {
        let settings = options.settings()?;
        let read = settings.read_options();
        if !options.paths()?.is_empty() || read.stages.is_some() || read.snapshot {
            return refuse(
                "a stream follows a collection, and takes no path, aggregation.pipeline or snapshot",
            );
        }
        let [uri] = &settings.endpoints.input()?[..] else {
            return refuse("a stream follows one collection");
        };
        let changes = options.changes()?.or(is_declared.then_some(Changes::Events));
        let is_of_event =
            |field: &SqlField| EVENT_FIELDS.split(' ').any(|name| name == field.stored);
        let fields = match changes {
            Some(Changes::Documents) => vec!["fullDocument".into()],
            Some(Changes::Events) if table.iter().all(is_of_event) => {
                let path = |field: &SqlField| match &field.stored[..] {
                    // An inferred schema has no shard key.
                    "documentKey" if !is_declared => "documentKey._id".into(),
                    name => name.into(),
                };
                table.iter().map(path).collect()
            }
            _ => {
                return refuse(format!(
                    "a stream needs the option changes=events, or changes=documents, which leaves deletes out; \
                     an event has the fields {}",
                    EVENT_FIELDS.replace(' ', ", ")
                ));
            }
        };
        let mut lookups = Document::new();
        for (field, option, words) in [
            (
                "fullDocument",
                "change.stream.lookup.full.document",
                &["updateLookup", "default", "whenAvailable", "required"][..],
            ),
            (
                "fullDocumentBeforeChange",
                "change.stream.lookup.full.document.before.change",
                &["required", "whenAvailable", "off"],
            ),
        ] {
            let word = options
                .choice(option, &words.iter().map(|&word| (word, word)).collect::<Vec<_>>())?;
            lookups
                .extend(fields.iter().any(|it| it == field).then(|| (field.into(), word.into())));
        }
        let start = match options
            .choice("change.stream.startup.mode", &[("latest", false), ("timestamp", true)])?
        {
            false => Document::new(),
            true => {
                const TIME: &str = "change.stream.startup.mode.timestamp.start.at.operation.time";
                let seconds = options.parsed::<u32>(TIME).or_else(|why| {
                    let time =
                        options.get(TIME).and_then(|text| text.parse::<jiff::Timestamp>().ok());
                    time.and_then(|time| time.as_second().try_into().ok()).map(Some).ok_or(why)
                })?;
                let Some(time) = seconds else {
                    return refuse(format!("the option {TIME} is missing"));
                };
                doc! { "startAtOperationTime": Timestamp { time, increment: 0 } }
            }
        };
        let batch_events =
            options.parsed::<std::num::NonZero<u64>>("change.stream.micro.batch.max.rows")?;
        Ok(Self {
            watched: Watched {
                uri: uri.clone(),
                retry_time: read.retry_time,
                remedy: REMEDY,
                has_answered: true,
            },
            changes: changes.unwrap_or(Changes::Events),
            lookups,
            start,
            fields,
            batch_events: batch_events.map_or(BATCH_EVENTS, u64::from),
        })
    }

    /// The offset of a query that has no checkpoint.
    pub fn first_offset(mut self) -> Result<String> {
        self.watched.has_answered = false;
        let now = self.watched.observe(None)?;
        let end =
            ChangeStream::new(&self.watched, now.is_sharded, None, self.start, &[]).token()?;
        Offset { version: VERSION, collection: now.identity, after: None, last: None, end }
            .to_json()
    }

    /// The cluster's time, as one number.
    pub fn now(mut self) -> Result<u64> {
        let Timestamp { time, increment } = self.watched.observe(None)?.clock.operation;
        Ok(u64::from(time) << 32 | u64::from(increment))
    }

    /// The end of the batch after this one, or the same offset if there is none. A batch has no event
    /// later than `until`, if that is given.
    pub fn next_offset(mut self, start: &str, until: Option<u64>) -> Result<String> {
        let before = Offset::from_json(start)?;
        let now = self.watched.observe(Some(&before.collection))?;
        let until = until.map(|it| Timestamp { time: (it >> 32) as u32, increment: it as u32 });
        let after = Some(before.end.clone());
        let mut stream =
            ChangeStream::new(&self.watched, now.is_sharded, after.clone(), Document::new(), &[]);
        let (mut count, mut last) = (0, bson::RawDocumentBuf::new());
        stream.read(until.unwrap_or(now.clock.operation), |event| {
            event.get_document("_id")?.clone_into(&mut last);
            count += 1;
            Ok(count < self.batch_events)
        })?;
        let (end, last) = (stream.token()?, (count > 0).then(|| Token::new(&last)).transpose()?);
        let is_fresh =
            before.after.is_some() && end.time().time < before.end.time().time + REFRESH_SECONDS;
        if last.is_some() || !is_fresh {
            return Offset { after, last, end, ..before }.to_json();
        } else if until.is_none() {
            std::thread::sleep(IDLE_PAUSE);
        }
        Ok(start.into())
    }

    pub fn has_events(offset: &str) -> Result<bool> {
        Ok(Offset::from_json(offset)?.last.is_some())
    }

    /// The rows of the batch that ends at this offset.
    pub(super) fn open(self, offset: &str) -> Result<Box<dyn Source>> {
        let Offset { after, last: Some(last), .. } = Offset::from_json(offset)? else {
            return refuse("the batch has no events");
        };
        let fields: Vec<_> = self.fields.iter().map(String::as_str).collect();
        Ok(Box::new(BatchSource {
            // As if it were sharded, it takes no empty reply for the end of a cluster time.
            stream: ChangeStream::new(&self.watched, true, after, self.lookups.clone(), &fields),
            collection: self.watched.uri.to_string(),
            selector: Selector::new(&Schema::whole(Kind::Bson), &Selection::default()),
            rows: 0,
            last,
            options: self,
        }))
    }
}

struct BatchSource {
    stream: ChangeStream,
    options: Stream,
    last: Token,
    collection: String,
    selector: Selector,
    rows: i64,
}

impl Source for BatchSource {
    fn read(&mut self, sink: &mut dyn Sink, report: &mut Report) -> Result<bool> {
        let (mut bytes, mut has_ended) = (0, false);
        let has_passed = self.stream.read(self.last.time(), |event| {
            let part = |name| event.get_document(name).ok();
            let row: Option<&RawDocument> = match self.options.changes {
                Changes::Events => Some(event),
                Changes::Documents => part("fullDocument"),
            };
            if let Some(row) = row {
                let named = part("documentKey").or(part("fullDocument")).unwrap_or(event);
                self.rows += 1;
                self.selector.push(
                    row,
                    Mark::of_document(self.rows, &self.collection, named),
                    sink,
                    report,
                )?;
            }
            bytes += event.as_bytes().len();
            has_ended = event.get_document("_id")?.get_str("_data")? >= self.last.data();
            Ok(!has_ended && bytes < STEP_BYTES)
        })?;
        if has_passed {
            return Err(self
                .options
                .watched
                .broken(format!("{} no longer has the batch's last event", self.collection)));
        }
        Ok(!has_ended)
    }

    fn progress(&self) -> f32 {
        0.0
    }

    fn place(&self) -> String {
        self.collection.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_of_version_one_is_read_and_written_as_it_was() {
        let token = r#""{\"_data\":\"826B40A1B2000000032B0429296E1404\"}""#;
        let text = format!(
            r#"{{"version":1,"collection":{{"name":"d.c","uuid":"0f"}},"after":{token},"last":null,"end":{token}}}"#
        );
        assert_eq!(Offset::from_json(&text).unwrap().to_json().unwrap(), text);
        assert!(Offset::from_json(r#"{"version":1,"offset":{}}"#).is_err());
    }
}
