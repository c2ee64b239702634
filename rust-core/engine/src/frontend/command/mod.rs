//! The command line of `hadoop jar`.

mod line;
mod out;
mod sync;
mod tables;

pub use line::{Mongo, Selection};
pub use out::setting;
pub use sync::SyncOptions;
pub use tables::Tables;

use clap::Parser;
use line::{Aggregate, Command, Flow, Line, Records, Transfer};

use crate::base::error::refuse;
use crate::mongo::is_uri;
use crate::mongo::redact;
use crate::ops::sort::partition;
use crate::plan::{FollowUp, Job, JobPlan, Settings, Stage};
use crate::{Error, Result};

/// Settings, as keys with their values.
#[derive(Debug, Default)]
pub struct Pairs(pub Vec<(String, String)>);

impl Pairs {
    fn put(&mut self, key: &str, value: Option<impl ToString>) {
        self.0.extend(value.map(|value| (key.to_owned(), value.to_string())));
    }
}

#[derive(Debug)]
pub enum CommandLine {
    /// A request for help or the version, with the text to print.
    Print(String),
    Run(Invocation),
}

/// A command to run.
#[derive(Debug)]
pub struct Invocation {
    job: Job,
    follow_up: Option<FollowUp>,
    /// What its options set. The launcher lays these over the site's settings.
    pub settings: Pairs,
    /// Either all paths or all URIs.
    pub sources: Vec<String>,
    /// The folder for the result, or for the bad records of a job that writes to MongoDB.
    pub out: String,
    /// The folder that keeps the result of the first of two stages.
    pub keep: Option<String>,
    pub is_dry_run: bool,
    /// For `sync`, whose `out` is a table.
    pub sync: Option<SyncOptions>,
}

impl Invocation {
    pub fn plan(self, settings: &Settings, may_fuse: bool) -> Result<JobPlan> {
        let from_collections = is_uri(&self.sources[0]);
        let mut plan = match &self.follow_up.or(self.job.partition_order(settings)) {
            Some(next) => {
                JobPlan::with_follow_up(self.job, next, from_collections, settings, may_fuse)?
            }
            None => JobPlan::new(self.job, from_collections, settings)?,
        };
        plan.stages.iter_mut().for_each(Stage::allow_replanning);
        Ok(plan)
    }

    fn with(mut self, key: &str, value: Option<impl ToString>) -> Self {
        self.settings.put(key, value);
        self
    }

    fn flow(job: Job, flow: Flow) -> Result<Self> {
        let run = Self::new(job, flow.common)?;
        if let Some(uri) = run.sources.iter().find(|source| is_uri(source)) {
            let (name, uri) = (job.name(), redact(uri));
            return refuse(format!("{name} reads files, and {uri} is a MongoDB URI"));
        }
        let prefixes = flow.prefixes.as_deref().or(flow.by_prefix.then_some(partition::PREFIXES));
        Ok(run
            .with("ferrodoop.query", flow.query)
            .with("ferrodoop.flow.prefixes", prefixes)
            .with("ferrodoop.flow.columns", flow.columns))
    }

    fn records(job: Job, Records { common, selection, tables, mongo }: Records) -> Result<Self> {
        let mut run = Self::new(job, common)?;
        run.settings.0.extend([selection.settings(), tables.settings(), mongo.settings()].concat());
        match run.sources.iter().filter(|source| is_uri(source)).count() {
            0 if mongo == Mongo::default() => Ok(run),
            0 => refuse("MongoDB's options need a mongodb:// source"),
            uris if uris == run.sources.len() => Ok(run),
            _ => refuse("one job reads either collections or files"),
        }
    }

    fn transfer(job: Job, Transfer { schema, records }: Transfer) -> Result<Self> {
        if records.common.reducers.is_some() && !records.common.is_partitioned() {
            let name = job.name();
            return refuse(format!("{name} has no reducers: it writes what each split holds"));
        }
        let key = if records.common.writes_parquet() {
            "ferrodoop.parquet.schema"
        } else {
            "ferrodoop.schema"
        };
        Ok(Self::records(job, records)?.with(key, schema))
    }

    fn of(command: Command) -> Result<Self> {
        Ok(match command {
            Command::AgeCount(records) => Self::records(Job::AgeCount, records)?,
            Command::FlowSum { by, flow } => Self::flow(Job::FlowSum, flow)?
                .with("ferrodoop.flow.by", by.filter(|by| by != "phone")),
            Command::FlowSort(flow) => Self::flow(Job::FlowSort, flow)?,
            Command::Flow { flow, keep_sums: keep } => {
                let follow_up = Some(FollowUp::Rank { keeps_sums: keep.is_some() });
                Self { follow_up, keep, ..Self::flow(Job::FlowSum, flow)? }
            }
            Command::Aggregate(Aggregate { by, functions, order_by, shape }) => {
                let orders = order_by.is_some() || shape.top.is_some();
                let follow_up = orders.then_some(FollowUp::Order {
                    by: order_by,
                    top: shape.top,
                    per: shape.per,
                });
                Self { follow_up, ..Self::records(Job::Aggregate, shape.records)? }
                    .with("ferrodoop.schema", shape.schema)
                    .with("ferrodoop.by", (!by.is_empty()).then(|| by.join(",")))
                    .with("ferrodoop.functions", Some(functions.0))
            }
            Command::Sort { by, shape } => Self::records(Job::Sort, shape.records)?
                .with("ferrodoop.schema", shape.schema)
                .with("ferrodoop.by", Some(by))
                .with("ferrodoop.top", shape.top)
                .with("ferrodoop.per", shape.per),
            Command::Sync(line) => line.invocation()?,
            Command::Export(transfer) => Self::transfer(Job::Export, transfer)?,
            Command::Import { transfer, with_indexes } => Self::transfer(Job::Import, transfer)?
                .with("ferrodoop.mongo.with_indexes", with_indexes.then_some(true)),
        })
    }
}

/// A message about arguments, which may repeat one of them or its part after `=`.
pub fn without_secrets(message: String, arguments: &[String]) -> String {
    let uris =
        arguments.iter().filter_map(|argument| argument.find("://").map(|at| &argument[at..]));
    uris.fold(message, |message, uri| message.replace(uri, &redact(uri)))
}

/// The file of `--report`. It is found even in a line that is refused, since that is a failure to report.
pub fn report_file(arguments: &[String]) -> Option<&str> {
    let own = arguments.split(|argument| argument == "--").next()?;
    let apart = own.windows(2).find(|pair| pair[0] == "--report").map(|pair| &pair[1][..]);
    let found =
        apart.or_else(|| own.iter().find_map(|argument| argument.strip_prefix("--report=")));
    found.filter(|file| !(file.is_empty() || file.starts_with('-') || is_uri(file)))
}

pub fn parse(arguments: &[String]) -> Result<CommandLine> {
    let generic = ["-conf", "-fs", "-jt", "-files", "-libjars", "-archives"];
    if let Some(late) = arguments.iter().find(|argument| generic.contains(&&argument[..])) {
        return refuse(format!("{late} is Hadoop's own option, and goes right after the command"));
    }
    match Line::try_parse_from(
        std::iter::once("ferrodoop").chain(arguments.iter().map(String::as_str)),
    ) {
        Ok(line) => Invocation::of(line.command).map(CommandLine::Run),
        Err(help) if !help.use_stderr() => Ok(CommandLine::Print(help.to_string())),
        Err(error) => {
            let message = without_secrets(error.to_string(), arguments);
            Err(Error::Usage(message.trim_start_matches("error: ").trim_end().to_owned()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(line: &str) -> Result<Invocation> {
        match parse(&line.split(' ').map(String::from).collect::<Vec<_>>())? {
            CommandLine::Run(run) => Ok(run),
            CommandLine::Print(text) => panic!("{text}"),
        }
    }

    #[test]
    fn options_become_settings() {
        let run = run("flow --columns -4,-3,-2 --by-prefix in -D a.b=c=d out").unwrap();
        for (name, value) in [
            ("ferrodoop.flow.columns", "-4,-3,-2"),
            ("ferrodoop.flow.prefixes", "130-139,150-159,180-189"),
            ("a.b", "c=d"),
        ] {
            assert!(run.settings.0.contains(&(name.into(), value.into())), "{name}");
        }
        assert_eq!((run.sources, run.out), (vec!["in".into()], "out".into()));
    }

    #[test]
    fn columns_come_in_the_order_of_their_options() {
        let receipts = |line| {
            let run = run(line)?;
            let settings = Settings::new(run.settings.0.clone())?;
            let stages = run.plan(&settings, false)?.stages;
            Ok::<_, Error>(
                stages.iter().map(|stage| stage.receipt.names().concat()).collect::<Vec<_>>(),
            )
        };
        let both =
            receipts("aggregate --by a,b --max x --count --sum y,x --order-by sum_y:desc in out")
                .unwrap();
        assert!(both[0].contains("~functions~max%3Ax%2Ccount%2Csum%3Ay%2Csum%3Ax"), "{both:?}");
        assert!(both[1].contains("~by~sum_y%3Adesc%2Ca%2Cb~"), "{both:?}");
        assert!(
            receipts("aggregate --by a --sum y --order-by y in out")
                .unwrap_err()
                .to_string()
                .contains("sum_y")
        );
    }

    #[test]
    fn prefix_groups_fix_the_number_of_reducers() {
        assert!(matches!(run("flow --by-prefix --reducers 2 in out"), Err(Error::Usage(_))));
    }

    #[test]
    fn wrong_usage_never_shows_a_password() {
        for line in
            ["flow URI out", "age-count a b --rejected URI", "URI", "age-count --reducers=URI a b"]
        {
            let error =
                run(&line.replace("URI", "mongodb://me:s3cret@host/a.b")).unwrap_err().to_string();
            assert!(error.contains("me:***@host") && !error.contains("s3cret"), "{error}");
        }
    }
}
