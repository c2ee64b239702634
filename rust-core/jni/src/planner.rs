//! What the submitter asks before a job starts. Where a plan may be null, a user's own job asks, and its
//! settings decide.

use std::collections::HashMap;

use ferrodoop_engine::base::{OnBadRecord, framed};
use ferrodoop_engine::frontend::command::{self, CommandLine, SyncOptions};
use ferrodoop_engine::io::{self, FileBlock};
use ferrodoop_engine::plan::{
    self, Capacity, FileFormat, Job, JobPlan, SinkPlan, SourcePlan, SplitLoad, Stage,
};
use ferrodoop_engine::{formats, mongo};
use jni::objects::{JByteArray, JClass, JLongArray, JObject, JObjectArray, JString};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, JValue, jni_sig, jni_str};

use crate::convert::{self, Strings, new_strings, nullable, optional_stage, strings};
use crate::error::Result;
use crate::inputs;

natives! { "io.ferrodoop.internal.Planner":
    fn parse(arguments: JString[]) -> JObject;
    fn plan_command(arguments: JString[], settings: JObject, may_fuse: jboolean) -> JObject;
    fn plan_job(name: JString, from_collections: jboolean, settings: JObject) -> jbyte[];
    fn complete(plan: jbyte[], endpoints: JObject, inputs: JObject) -> jbyte[];
    fn fit(plan: jbyte[], inputs: JObject, splits: jlong[], hosts: jlong[], capacity: JObject) -> JObject;
    fn is_too_large_to_fuse(failure: JString) -> jboolean;
    fn replan(plan: jbyte[], failure: JString) -> jbyte[];
    fn remedy(failure: JString) -> JString;
    fn resume(plan: jbyte[], parts: JObject) -> jbyte[];
    fn describe(plan: jbyte[]) -> JObject;
    fn receipt(plan: jbyte[], sizes: jlong[], marks: JString[]) -> JString[];
    fn follow(plan: jbyte[], top: JString[], newest: JObject, depth: jint, beside: JString[]) -> jbyte[];
    fn explain(plan: jbyte[]) -> JString;
    fn splits(plan: jbyte[], settings: JObject) -> jbyte[];
    fn combine(plan: jbyte[], settings: JObject, inputs: JObject, hosts: jlong[], most: jlong, cores: jint) -> jlong[];
    fn redact(uri: JString) -> JString;
    fn companion(name: JString) -> JString;
}

/// Returns a `CommandLine`, or the `String` to print.
fn parse<'local>(env: &mut Env<'local>, _: JClass, arguments: Strings) -> Result<JObject<'local>> {
    let run = match command::parse(&strings(env, &arguments)?)? {
        CommandLine::Print(text) => return Ok(JString::from_str(env, text)?.into()),
        CommandLine::Run(run) => run,
    };
    let pairs: Vec<_> = run.settings.0.into_iter().flat_map(<[String; 2]>::from).collect();
    let fields: [JObject; 5] = [
        new_strings(env, &pairs)?.into(),
        new_strings(env, &run.sources)?.into(),
        JString::from_str(env, run.out)?.into(),
        nullable(env, run.keep)?.into(),
        match run.sync {
            Some(SyncOptions { catalog, reload }) => {
                let (class, catalog) =
                    (jni_str!("io/ferrodoop/internal/CommandLine$Sync"), nullable(env, catalog)?);
                env.new_object(
                    class,
                    jni_sig!((JString, jboolean)),
                    &[JValue::Object(&catalog), JValue::Bool(reload)],
                )?
            }
            None => JObject::null(),
        },
    ];
    let (class, signature) = (
        jni_str!("io/ferrodoop/internal/CommandLine"),
        jni_sig!((JString[], JString[], JString, JString, jboolean, io.ferrodoop.internal.CommandLine::Sync)),
    );
    let [settings, sources, out, keep, sync] = fields.each_ref().map(JValue::Object);
    Ok(env.new_object(
        class,
        signature,
        &[settings, sources, out, keep, JValue::Bool(run.is_dry_run), sync],
    )?)
}

/// Returns an array with the bytes of each stage.
fn plan_command<'local>(
    env: &mut Env<'local>,
    _: JClass,
    arguments: Strings,
    settings: JObject,
    may_fuse: jboolean,
) -> Result<JObject<'local>> {
    let stages = match command::parse(&strings(env, &arguments)?)? {
        CommandLine::Run(run) => run.plan(&convert::settings(env, &settings)?, may_fuse)?.stages,
        CommandLine::Print(_) => Vec::new(),
    };
    let plans = JObjectArray::<JByteArray>::new(env, stages.len(), JByteArray::null())?;
    for (index, stage) in stages.iter().enumerate() {
        let plan = env.byte_array_from_slice(&stage.to_bytes()?)?;
        plans.set_element(env, index, plan)?;
    }
    Ok(plans.into())
}

fn plan_job<'local>(
    env: &mut Env<'local>,
    _: JClass,
    name: JString,
    from_collections: jboolean,
    settings: JObject,
) -> Result<JByteArray<'local>> {
    let (job, settings) =
        (Job::named(&name.try_to_string(env)?)?, convert::settings(env, &settings)?);
    let plan = JobPlan::new(job, from_collections, &settings)?;
    Ok(env.byte_array_from_slice(&plan.stages[0].to_bytes()?)?)
}

fn complete<'local>(
    env: &mut Env<'local>,
    _: JClass,
    plan: JByteArray,
    endpoints: JObject,
    inputs: JObject,
) -> Result<JByteArray<'local>> {
    let (mut stage, all) = (convert::stage(env, &plan)?, inputs::splits(env, &inputs)?);
    stage.complete(all, &convert::settings(env, &endpoints)?.endpoints)?;
    Ok(env.byte_array_from_slice(&stage.to_bytes()?)?)
}

/// Returns a `Schedule`. `splits` has the split of each chunk, and `hosts` the host of each split.
fn fit<'local>(
    env: &mut Env<'local>,
    _: JClass,
    plan: JByteArray,
    inputs: JObject,
    splits: JLongArray,
    hosts: JLongArray,
    capacity: JObject,
) -> Result<JObject<'local>> {
    let hosts = convert::longs(env, &hosts)?.into_iter();
    let mut loads: Vec<_> = hosts.map(|host| SplitLoad { bytes: 0, host: host as u32 }).collect();
    for (chunk, split) in
        inputs::splits(env, &inputs)?.chunks.iter().zip(convert::longs(env, &splits)?)
    {
        loads[split as usize].bytes += io::cost(chunk);
    }
    let mut count = |name| convert::count_in(env, &capacity, name);
    let capacity = Capacity {
        nodes: count(jni_str!("nodes"))?,
        containers: count(jni_str!("containers"))?.max(1),
        cores: count(jni_str!("cores"))?.max(1),
        master_cores: count(jni_str!("masterCores"))?,
        maps: Some(count(jni_str!("maps"))?).filter(|&maps| maps > 0),
    };
    let mut stage = convert::stage(env, &plan)?;
    let schedule = stage.schedule(&loads, &capacity)?;
    let mut maps = vec![0; loads.len()];
    for (map, splits) in (0..).zip(&schedule.maps) {
        splits.iter().for_each(|&split| maps[split] = map);
    }
    let (plan, maps) =
        (env.byte_array_from_slice(&stage.to_bytes()?)?, convert::new_longs(env, &maps)?);
    let fields = [
        JValue::Object(&plan),
        JValue::Object(&maps),
        JValue::Int(schedule.master_cores as jint),
        JValue::Bool(schedule.reducers_wait),
    ];
    let signature = jni_sig!((jbyte[], jlong[], jint, jboolean));
    Ok(env.new_object(jni_str!("io/ferrodoop/internal/Schedule"), signature, &fields)?)
}

fn is_too_large_to_fuse(env: &mut Env, _: JClass, failure: JString) -> Result<jboolean> {
    Ok(plan::is_too_large_to_fuse(&failure.try_to_string(env)?))
}

/// Returns null if no other plan would help.
fn replan<'local>(
    env: &mut Env<'local>,
    _: JClass,
    plan: JByteArray,
    failure: JString,
) -> Result<JByteArray<'local>> {
    match convert::stage(env, &plan)?.after_failure(&failure.try_to_string(env)?) {
        Some(next) => Ok(env.byte_array_from_slice(&next.to_bytes()?)?),
        None => Ok(JByteArray::default()),
    }
}

fn remedy<'local>(env: &mut Env<'local>, _: JClass, failure: JString) -> Result<JString<'local>> {
    let words = plan::remedy(&failure.try_to_string(env)?);
    nullable(env, words)
}

fn resume<'local>(
    env: &mut Env<'local>,
    _: JClass,
    plan: JByteArray,
    parts: JObject,
) -> Result<JByteArray<'local>> {
    let stage = convert::stage(env, &plan)?.after_survey(&inputs::splits(env, &parts)?)?;
    Ok(env.byte_array_from_slice(&stage.to_bytes()?)?)
}

/// Returns a `Stage`.
fn describe<'local>(env: &mut Env<'local>, _: JClass, plan: JByteArray) -> Result<JObject<'local>> {
    let stage = convert::stage(env, &plan)?;
    let classes = match stage.sink.format() {
        Some(FileFormat::Sequence { classes, .. }) => &classes[..],
        _ => &[],
    };
    let (name, classes) = (JString::from_str(env, &stage.name)?, new_strings(env, classes)?);
    let inferred = nullable(env, stage.inferred_schema())?;
    let zone_mark = nullable(env, stage.zone_mark())?;
    let fields = [
        JValue::Object(&plan),
        JValue::Object(&name),
        JValue::Int(stage.parts() as jint),
        JValue::Bool(stage.reduces_in_map()),
        JValue::Bool(matches!(stage.source, SourcePlan::Collections(..))),
        JValue::Bool(matches!(stage.sink, SinkPlan::Collection(_))),
        JValue::Bool(stage.on_bad_record == OnBadRecord::Skip),
        JValue::Bool(stage.is_survey()),
        JValue::Int(stage.partition_depth() as jint),
        JValue::Bool(stage.overwrites_partitions),
        JValue::Bool(stage.fails_if_empty),
        JValue::Object(&classes),
        JValue::Object(&inferred),
        JValue::Object(&zone_mark),
    ];
    let signature = jni_sig!((jbyte[], JString, jint, jboolean, jboolean, jboolean, jboolean, jboolean, jint, jboolean, jboolean, JString[], JString, JString));
    Ok(env.new_object(jni_str!("io/ferrodoop/internal/Stage"), signature, &fields)?)
}

fn receipt<'local>(
    env: &mut Env<'local>,
    _: JClass,
    plan: JByteArray,
    sizes: JLongArray,
    marks: Strings,
) -> Result<Strings<'local>> {
    let sizes = convert::longs(env, &sizes)?.into_iter().map(jlong::cast_unsigned).collect();
    let receipt = convert::stage(env, &plan)?.final_receipt(sizes, &strings(env, &marks)?);
    new_strings(env, &receipt.map(|receipt| receipt.names()).unwrap_or_default())
}

/// `top` has the names in the output. `newest` has its newest file, if there is one, which lies `depth`
/// folders below it, among the names `beside`.
fn follow<'local>(
    env: &mut Env<'local>,
    _: JClass,
    plan: JByteArray,
    top: Strings,
    newest: JObject,
    depth: jint,
    beside: Strings,
) -> Result<JByteArray<'local>> {
    let (mut stage, newest) = (convert::stage(env, &plan)?, inputs::splits(env, &newest)?);
    stage.check_zone(&strings(env, &top)?)?;
    for chunk in &newest.chunks {
        stage.follow(newest.files.clone(), &chunk.path, depth as usize, &strings(env, &beside)?)?;
    }
    Ok(env.byte_array_from_slice(&stage.to_bytes()?)?)
}

fn explain<'local>(env: &mut Env<'local>, _: JClass, plan: JByteArray) -> Result<JString<'local>> {
    let text = convert::stage(env, &plan)?.explain();
    Ok(JString::from_str(env, text)?)
}

/// For each split: its size as a long, then its collection and its bytes, each after its length.
fn splits<'local>(
    env: &mut Env<'local>,
    _: JClass,
    plan: JByteArray,
    settings: JObject,
) -> Result<JByteArray<'local>> {
    let settings = convert::settings(env, &settings)?;
    let options = match optional_stage(env, &plan)? {
        Some(Stage { source: SourcePlan::Collections(_, options), .. }) => options,
        _ => settings.read_options(),
    };
    let mut out = Vec::new();
    for split in mongo::plan(&options.connect(&settings.endpoints)?)? {
        let bytes = split.to_bytes()?;
        out.extend(split.bytes.to_be_bytes());
        for part in [split.collection.as_bytes(), &bytes] {
            framed(&mut out, |out| out.extend(part));
        }
    }
    Ok(env.byte_array_from_slice(&out)?)
}

/// For each chunk of the result: its split, the first piece of its file, its start and its length.
#[expect(clippy::too_many_arguments, reason = "JNI adds two")]
fn combine<'local>(
    env: &mut Env<'local>,
    _: JClass,
    plan: JByteArray,
    settings: JObject,
    inputs: JObject,
    hosts: JLongArray,
    most: jlong,
    cores: jint,
) -> Result<JLongArray<'local>> {
    let stage = optional_stage(env, &plan)?;
    let splitting = match &stage {
        Some(Stage { source: SourcePlan::Files(_, splitting), .. }) => *splitting,
        _ => convert::settings(env, &settings)?.splitting(),
    };
    let (all, hosts) = (inputs::splits(env, &inputs)?, convert::longs(env, &hosts)?);
    let numbered = all.chunks.iter().enumerate().rev();
    let files: HashMap<_, _> =
        numbered.map(|(piece, chunk)| (chunk.path.clone(), piece as u64)).collect();
    let mut pieces: Vec<_> = all
        .chunks
        .into_iter()
        .zip(hosts)
        .map(|(chunk, host)| FileBlock { chunk, host: host as u32 })
        .collect();
    stage.iter().for_each(|stage| stage.source.prune(&mut pieces, &all.files));
    let mut out = Vec::new();
    for (split, chunks) in (0..).zip(splitting.plan(pieces, most as u64, cores as u64)?) {
        out.extend(chunks.iter().flat_map(|chunk| {
            [split, files[&chunk.path], chunk.start, chunk.length].map(|number| number as jlong)
        }));
    }
    convert::new_longs(env, &out)
}

fn redact<'local>(env: &mut Env<'local>, _: JClass, uri: JString) -> Result<JString<'local>> {
    let redacted = mongo::redact(&uri.try_to_string(env)?);
    Ok(JString::from_str(env, redacted)?)
}

fn companion<'local>(env: &mut Env<'local>, _: JClass, name: JString) -> Result<JString<'local>> {
    let other = formats::companion(&name.try_to_string(env)?);
    nullable(env, other)
}
