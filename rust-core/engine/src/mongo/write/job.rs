//! What happens to a collection before a job's tasks write, and after them.

use super::ids::Ids;
use super::indexes::Indexes;
use super::send::{Sender, Work};
use super::staging::Staging;
use super::target::Target;
use crate::io::TaskId;
use crate::mongo::client::connection::runtime;
use crate::mongo::options::{Endpoints, WriteOptions};
use crate::{Error, Result};

impl WriteOptions {
    fn staging(&self, endpoints: &Endpoints) -> Result<Option<Staging>> {
        let target = self.target(endpoints)?;
        Ok(self.overwrites.then(|| Staging::new(target, &endpoints.run)))
    }

    /// The collection that the tasks write to.
    pub(super) fn destination(&self, endpoints: &Endpoints) -> Result<Target> {
        self.staging(endpoints)?.map_or_else(|| self.target(endpoints), |staging| Ok(staging.own))
    }

    /// Refuses a target that cannot be written. It changes nothing.
    pub fn check(&self, endpoints: &Endpoints) -> Result<()> {
        let target = self.target(endpoints)?;
        target.run(async |connection| target.check(connection, !self.overwrites).await)?;
        if self.overwrites && target.is_among(&endpoints.input().unwrap_or_default())? {
            return Err(Error::Data(format!(
                "{} is the job's input, so it cannot be replaced",
                target.uri
            )));
        }
        Ok(())
    }

    /// Takes the indexes of the source. Unless it copies them, it names the unique ones that the target lacks.
    pub(crate) fn take_indexes(&mut self, indexes: Indexes, endpoints: &Endpoints) -> Result<()> {
        if self.copies_indexes == Some(true) {
            self.indexes = indexes;
            return Ok(());
        }
        let (target, unique) = (self.target(endpoints)?, indexes.unique());
        if !unique.in_words().is_empty() {
            // A role may allow writing and not listing.
            let own = target.run(Indexes::list).unwrap_or_default();
            for index in unique.beyond(&own).in_words() {
                log::warn!(
                    "the unique index {index} is left behind; --with-indexes would make it on {}",
                    target.uri
                );
            }
        }
        Ok(())
    }

    /// Unique indexes come before the documents, so that one that breaks them is a bad record. The others
    /// are quicker to build afterwards.
    pub fn set_up(&self, endpoints: &Endpoints) -> Result<()> {
        match self.staging(endpoints)? {
            Some(staging) => staging.create(&self.indexes),
            None => self.create_indexes(self.indexes.clone().unique(), endpoints),
        }
    }

    pub fn commit(&self, endpoints: &Endpoints) -> Result<()> {
        match self.staging(endpoints)? {
            Some(staging) => staging.publish(&self.indexes, self.keeps_collection),
            None => self.create_indexes(self.indexes.clone(), endpoints),
        }
    }

    pub fn abort(&self, endpoints: &Endpoints) -> Result<()> {
        self.staging(endpoints)?.map_or(Ok(()), |staging| staging.discard())
    }

    /// Deletes the documents whose ids these attempts have generated.
    pub(crate) fn discard(&self, endpoints: &Endpoints, attempts: &[TaskId]) -> Result<()> {
        let mut sender = Sender::new(self.destination(endpoints)?, Ids::new(&TaskId::default()));
        runtime()?.block_on(async {
            for some in attempts.chunks(16) {
                sender.run(&Work::Discard(some.iter().map(Ids::new).collect())).await?;
            }
            sender.close().await;
            Ok(())
        })
    }

    fn create_indexes(&self, indexes: Indexes, endpoints: &Endpoints) -> Result<()> {
        if self.copies_indexes != Some(true) {
            return Ok(());
        }
        let target = self.target(endpoints)?;
        target.run(async |connection| indexes.clone().create(&target, connection).await)
    }
}
