//! Runs whole jobs in tests, with a sort of the blocks in the place of Hadoop's shuffle.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};

use super::{MapTask, Reader, Resources, TaskContext};
use crate::Result;
use crate::base::Report;
use crate::base::framing::unframe;
use crate::frontend::command::{self, CommandLine};
use crate::io::{Chunk, Destination, Files, Input, OutputFile};
use crate::plan::{Capacity, Job, JobPlan, Settings, SourcePlan, SplitLoad, Splits, Stage};
use crate::types::Schema;
use crate::writable::RecordClasses;

/// Holds what a task writes.
#[derive(Default, Clone)]
pub struct Written(pub Arc<Mutex<Vec<u8>>>);

impl Destination for Written {
    fn create(&self, _: &str, _: &str) -> io::Result<Box<dyn OutputFile>> {
        Ok(Box::new(self.clone()))
    }

    fn keep_alive(&self) -> io::Result<()> {
        Ok(())
    }
}

impl io::Write for Written {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl OutputFile for Written {
    fn close(&mut self) -> io::Result<u64> {
        Ok(self.0.lock().unwrap().len() as u64)
    }
}

impl Written {
    pub fn context(&self) -> TaskContext {
        let (id, endpoints) = Default::default();
        TaskContext { id, endpoints, destination: Arc::new(self.clone()) }
    }
}

/// Files by their paths.
struct Folder(BTreeMap<String, Arc<[u8]>>);

impl Files for Folder {
    fn open(&self, path: &str, offset: u64) -> io::Result<Input> {
        let mut content = io::Cursor::new(self.0[path].clone());
        content.set_position(offset);
        Ok(Box::new(content))
    }
}

impl RecordClasses for Folder {
    fn schema_of(&self, _: &str) -> io::Result<Option<Schema>> {
        Ok(None)
    }
}

/// A split for each file, in chunks of this size. The first file has this name.
pub fn splits(name: &str, contents: &[impl AsRef<[u8]>], size: usize) -> Vec<Splits> {
    let path = |index| "_".repeat(index) + name;
    let named =
        contents.iter().enumerate().map(|(index, bytes)| (path(index), bytes.as_ref().into()));
    let files = Arc::new(Folder(named.collect()));
    let split = |index| {
        let length = files.0[&path(index)].len();
        let chunk = |start: usize| Chunk {
            path: path(index),
            start: start as u64,
            length: size.min(length - start) as u64,
        };
        Splits {
            files: files.clone(),
            chunks: (0..length).step_by(size).map(chunk).collect(),
            ranges: Vec::new(),
        }
    };
    (0..contents.len()).map(split).collect()
}

/// The stage as a task gets it: scheduled on the local runner, completed by a sample, and serialized.
fn submit(mut stage: Stage, splits: &[Splits], maps: Option<usize>) -> Result<Stage> {
    let capacity = Capacity { nodes: 0, containers: 1, cores: 1, master_cores: 0, maps };
    stage.schedule(&vec![SplitLoad { bytes: 1, host: 0 }; splits.len()], &capacity)?;
    let chunks = splits.iter().flat_map(|split| split.chunks.clone()).collect();
    stage.complete(Splits { chunks, ..splits[0].clone() }, &Default::default())?;
    Stage::from_bytes(&stage.to_bytes()?)
}

/// A job with a map for each split.
pub fn plan(
    job: &str,
    splits: &[Splits],
    pairs: &[(&str, &str)],
    reducers: usize,
) -> Result<Stage> {
    let count = reducers.to_string();
    let settings =
        Settings::new(pairs.iter().copied().chain([("mapreduce.job.reduces", &count[..])]))?;
    submit(
        JobPlan::new(Job::named(job)?, false, &settings)?.stages.remove(0),
        splits,
        Some(usize::MAX),
    )
}

fn read_all(mut reader: Box<dyn Reader>, report: &mut Report) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    while reader.read(&mut out, report)? {}
    Ok(out)
}

/// Reads the splits two at a time, as two threads would.
fn read_splits(
    task: &Arc<MapTask>,
    splits: &[Splits],
    report: &mut Report,
) -> Result<Vec<Written>> {
    let parts: Vec<_> = splits.iter().map(|_| Written::default()).collect();
    for (pair, parts) in splits.chunks(2).zip(parts.chunks(2)) {
        let open = |(split, part): (&Splits, &Written)| task.split(split.clone(), part.context());
        for reader in pair.iter().zip(parts).map(open).collect::<Result<Vec<_>>>()? {
            read_all(reader, report)?;
        }
    }
    Ok(parts)
}

/// Runs the stage's tasks, and returns the parts.
pub fn run_stage(stage: &Stage, splits: Vec<Splits>) -> Result<(Vec<Vec<u8>>, Report)> {
    let (mut report, mut blocks, mut parts) =
        (Report::new(stage.on_bad_record), Vec::new(), Vec::new());
    for splits in splits.chunks(if stage.reduces_in_map() { splits.len() } else { 1 }) {
        let resources = Resources { threads: splits.len().min(2), ..Resources::least() };
        let task = MapTask::new(stage.clone(), resources);
        let written = read_splits(&task, splits, &mut report)?;
        if stage.parts() == 0 {
            parts.extend(written);
            continue;
        }
        read_all(task.sort(), &mut report)?;
        if stage.reduces_in_map() {
            for index in 0..stage.parts() as u64 {
                let mut context = parts.push_mut(Written::default()).context();
                context.id.index = index;
                read_all(task.part(context)?, &mut report)?;
            }
            continue;
        }
        let out = read_all(task.blocks()?, &mut report)?;
        let mut rest = &out[..];
        while let Some((key, block)) = unframe(&mut rest).zip(unframe(&mut rest)) {
            blocks.push((key.to_vec(), block.to_vec()));
        }
    }
    blocks.sort_by(|a, b| a.0.cmp(&b.0));
    for number in parts.len() as u32..stage.parts() as u32 {
        let context = parts.push_mut(Written::default()).context();
        let mut reduce = stage.reduce(&Resources::least(), context)?;
        for (_, block) in blocks.iter().filter(|(key, _)| key.starts_with(&number.to_be_bytes())) {
            reduce.write(block.clone(), &mut report)?;
        }
        while reduce.finish(&mut report)? {}
    }
    let parts: Vec<_> = parts.iter().map(|part| part.0.lock().unwrap().clone()).collect();
    assert!(report.files.iter().map(|file| file.bytes as usize).eq(parts.iter().map(Vec::len)));
    Ok((parts, report))
}

/// Runs a command of one stage as the launcher does, over one file that has a split for each `size` bytes.
/// Returns its output and the number of jobs that it took. The arguments have two spaces between them
/// if one has a space of its own. One map reads all the splits, unless `mapreduce.job.maps` is set.
pub fn command(line: &str, name: &str, content: &[u8], size: usize) -> Result<(Vec<u8>, usize)> {
    let arguments = line.split(if line.contains("  ") { "  " } else { " " });
    let arguments: Vec<_> = arguments.chain(["in", "out"]).map(String::from).collect();
    let CommandLine::Run(invocation) = command::parse(&arguments)? else { panic!("{line}") };
    let (maps, pairs): (Vec<_>, _) =
        invocation.settings.0.iter().cloned().partition(|(key, _)| key == "mapreduce.job.maps");
    let (settings, maps) = (Settings::new(pairs)?, maps.first().map(|_| usize::MAX));
    let mut stage = invocation.plan(&settings, true)?.stages.remove(0);
    for jobs in 1.. {
        let cuts = matches!(&stage.source, SourcePlan::Files(_, splitting) if splitting.cuts_plain);
        let all = splits(name, &[content], if cuts { size } else { usize::MAX }).remove(0);
        let one = |chunk: &Chunk| Splits { chunks: vec![chunk.clone()], ..all.clone() };
        let each: Vec<_> = all.chunks.iter().map(one).collect();
        let outcome = submit(stage.clone(), &each, maps).and_then(|it| run_stage(&it, each));
        stage = match outcome {
            Ok((parts, _)) if stage.is_survey() => {
                let parts = splits("part", &parts, usize::MAX);
                let chunks = parts.iter().flat_map(|part| part.chunks.clone()).collect();
                stage.after_survey(&Splits { chunks, ..parts[0].clone() })?
            }
            Ok((parts, _)) => return Ok((parts.concat(), jobs)),
            Err(error) => stage.after_failure(&error.to_string()).ok_or(error)?,
        };
    }
    unreachable!()
}
