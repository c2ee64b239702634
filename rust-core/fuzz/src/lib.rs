//! What the targets share. An error is a fine outcome; a panic, a hang or a huge allocation is not.

use std::io::{self, Cursor};
use std::sync::Arc;

use ferrodoop_engine::base::{OnBadRecord, Report};
use ferrodoop_engine::exec::{MapTask, Resources, TaskContext};
use ferrodoop_engine::io::{Chunk, Destination, Files, Input, OutputFile};
use ferrodoop_engine::plan::{self, Job, JobPlan, Settings, Splits, Stage};
use ferrodoop_engine::types::Schema;
use ferrodoop_engine::writable::RecordClasses;
use ferrodoop_engine::{Error, Result};

const COLUMNS: &str = "a:list<struct<a:int, b:string>>, b:decimal(9,2), c:double, d:json, e:uuid";

struct Memory(Arc<[u8]>);

impl Files for Memory {
    fn open(&self, _: &str, offset: u64) -> io::Result<Input> {
        let mut content = Cursor::new(self.0.clone());
        content.set_position(offset);
        Ok(Box::new(content))
    }
}

impl RecordClasses for Memory {
    fn schema_of(&self, class: &str) -> io::Result<Option<Schema>> {
        Ok(plan::record_type(class).ok().map(|found| found.schema))
    }
}

struct Discard;

impl Destination for Discard {
    fn create(&self, _: &str, _: &str) -> io::Result<Box<dyn OutputFile>> {
        Ok(Box::new(Self))
    }

    fn keep_alive(&self) -> io::Result<()> {
        Ok(())
    }
}

impl io::Write for Discard {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl OutputFile for Discard {
    fn close(&mut self) -> io::Result<u64> {
        Ok(0)
    }
}

/// For a task whose output is dropped.
pub fn context() -> TaskContext {
    let (id, endpoints) = Default::default();
    TaskContext { id, endpoints, destination: Arc::new(Discard) }
}

/// One of several jobs, which between them use every kind of row.
pub fn job(choice: u8) -> Result<Stage> {
    let typed = ("ferrodoop.schema", "a:text, b:decimal?, c:date?, d:bson?, e:double?, f:string?");
    let functions = ("ferrodoop.functions", "count,sum:b,min:a,max:c,avg:b");
    let (by, sequence) = (("ferrodoop.by", "a"), ("ferrodoop.format", "sequence"));
    let escapes = [("ferrodoop.table.quote", "none"), ("ferrodoop.table.escape", "\\")];
    let (name, pairs) = match choice % 14 {
        0 => ("flow-sum", vec![]),
        1 => ("flow-sort", vec![("ferrodoop.flow.columns", "-1,1,3"), sequence]),
        2 => ("aggregate", vec![by, functions]),
        3 => ("aggregate", vec![by, functions, typed, sequence]),
        4 => ("sort", vec![by]),
        5 => ("sort", vec![by, sequence, ("ferrodoop.decimal_mark", ",")]),
        6 => ("sort", vec![("ferrodoop.by", "key")]),
        7 => ("export", vec![]),
        8 => ("export", vec![("ferrodoop.json.relaxed", "true")]),
        9 => {
            ("export", vec![("ferrodoop.format", "parquet"), ("ferrodoop.parquet.schema", COLUMNS)])
        }
        10 => ("export", vec![("ferrodoop.format", "bson")]),
        11 => ("sort", vec![("ferrodoop.by", "f:desc,b"), typed]),
        12 => ("export", [&escapes[..], &[("ferrodoop.table.separator", "::")]].concat()),
        _ => ("export", vec![("ferrodoop.format", "parquet")]),
    };
    let settings = Settings::new(pairs.into_iter().chain([("ferrodoop.on_bad_record", "skip")]))?;
    Ok(JobPlan::new(Job::named(name)?, false, &settings)?.stages.remove(0))
}

/// Runs `export` over one file, and returns the number of records that it has written.
fn export(pairs: &[(&str, &str)], table: &[u8]) -> Result<u64> {
    let settings = Settings::new(pairs.iter().copied())?;
    let mut stage = JobPlan::new(Job::Export, false, &settings)?.stages.remove(0);
    let chunks = vec![Chunk { path: "in".into(), start: 0, length: table.len() as u64 }];
    let split = Splits { files: Arc::new(Memory(table.into())), chunks, ranges: Vec::new() };
    stage.complete(split.clone(), &settings.endpoints)?;
    let (mut task, mut report) =
        (MapTask::new(stage, Resources::least()).split(split, context())?, Report::default());
    while task.read(&mut Vec::new(), &mut report)? {}
    Ok(report.counts.written)
}

/// Reads the lines of the text as one column: with a declared type, and then with the type that is
/// inferred, which must hold every cell unless it is refused as ambiguous.
pub fn column(setting: Option<(&str, &str)>, declared: &str, cells: &str) {
    let cells: Vec<_> = cells.split(['\n', '\r', '\t']).collect();
    let table: String = cells.iter().map(|cell| format!("x\t{cell}\n")).collect();
    let syntax = [
        ("ferrodoop.table.separator", "tab"),
        ("ferrodoop.table.quote", "none"),
        ("ferrodoop.table.header", "false"),
    ];
    let run = |types| {
        let pairs: Vec<_> = syntax.into_iter().chain(setting).chain(types).collect();
        export(&pairs, table.as_bytes())
    };
    let types = format!("column2:{declared}");
    let _ = run(Some(("ferrodoop.types", &types[..])));
    match run(None) {
        Ok(rows) => assert_eq!(rows, cells.len() as u64),
        Err(Error::Usage(_)) => {}
        Err(why) => assert!(why.to_string().starts_with("column column2: "), "{why}"),
    }
}

/// Runs a map over a file that is cut in two.
pub fn map(choice: u8, path: &str, cut: u8, content: &[u8]) -> Result<()> {
    let mut stage = job(choice)?;
    let (length, cut) = (content.len() as u64, content.len() as u64 * u64::from(cut) / 255);
    let whole =
        ![".log", ".bz2", ".bson", ".json"].iter().any(|ending| path.ends_with(ending)) || cut == 0;
    let ranges = if whole { vec![(0, length)] } else { vec![(cut, length - cut), (0, cut)] };
    let chunks = ranges
        .into_iter()
        .map(|(start, length)| Chunk { path: path.into(), start, length })
        .collect();
    let split = Splits { files: Arc::new(Memory(content.into())), chunks, ranges: Vec::new() };
    stage.complete(split.clone(), &Default::default())?;
    let mut task = MapTask::new(stage, Resources::least()).split(split, context())?;
    let mut report = Report::new(OnBadRecord::Skip);
    while task.read(&mut Vec::new(), &mut report)? {}
    Ok(())
}
