//! The task behind a RecordWriter: the pairs of a user's own job, as documents.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Sink, Writer};
use crate::base::Report;
use crate::base::framing::unframe;
use crate::writable::{Pair, RecordClasses};
use crate::{Error, Result, document};

/// A batch is the names of the key's and the value's class, each after its length, and then pairs as
/// those classes write them.
pub struct Pairs {
    sink: Sink,
    classes: Arc<dyn RecordClasses>,
    known: HashMap<[String; 2], Pair>,
    label: String,
    count: u64,
}

impl Pairs {
    /// Messages name the task by `label`.
    pub fn new(sink: Sink, classes: Arc<dyn RecordClasses>, label: String) -> Self {
        Self { sink, classes, known: HashMap::new(), label, count: 0 }
    }
}

impl Writer for Pairs {
    fn write(&mut self, batch: Vec<u8>, report: &mut Report) -> Result<()> {
        let mut rest = &batch[..];
        let names = unframe(&mut rest).zip(unframe(&mut rest));
        let names = names.ok_or_else(|| Error::Io("a batch of pairs is damaged".into()))?;
        let names = <[_; 2]>::from(names).map(|name| String::from_utf8_lossy(name).into_owned());
        if !self.known.contains_key(&names) {
            self.known.insert(names.clone(), Pair::new([&names[0], &names[1]], &*self.classes)?);
        }
        let pair = &self.known[&names];
        while !rest.is_empty() {
            self.count += 1;
            let place = format_args!("{}, record {}", self.label, self.count);
            let document =
                pair.document(&mut rest).and_then(|made| document::check(&made).map(|()| made));
            self.sink.put(&document.map_err(|error| error.at(place))?, &place)?;
        }
        self.sink.flush(false, report)
    }

    fn finish(&mut self, report: &mut Report) -> Result<bool> {
        self.sink.flush(true, report).map(|()| false)
    }
}
