//! The tasks that Java gives batches to, and that have a sink.

use ferrodoop_engine::exec::{Pairs, Sink, Writer};
use ferrodoop_engine::plan::{FileFormat, SinkPlan};
use jni::Env;
use jni::objects::{JByteArray, JClass, JObject};
use jni::sys::{jboolean, jint, jlong};

use crate::error::Result;
use crate::handle::{call, register};
use crate::{convert, host, inputs};

natives! { "io.ferrodoop.internal.NativeWriter":
    fn open_reduce(plan: jbyte[], resources: JObject, endpoints: JObject, host: JObject, task: JObject) -> jlong;
    fn open_pairs(settings: JObject, classes: JObject, host: JObject, task: JObject, collection: jboolean, ids_kept: jlong) -> jlong;
    fn write(id: jlong, batch: jbyte[], length: jint) -> void;
    fn finish(id: jlong) -> jboolean;
}

type Boxed = Box<dyn Writer>;

fn open_reduce(
    env: &mut Env,
    _: JClass,
    plan: JByteArray,
    resources: JObject,
    endpoints: JObject,
    host: JObject,
    task: JObject,
) -> Result<jlong> {
    let (stage, resources) = (convert::stage(env, &plan)?, convert::resources(env, &resources)?);
    let context = host::context(env, &host, &task, &endpoints)?;
    Ok(register(stage.reduce(&resources, context)?, stage.on_bad_record))
}

/// A negative `ids_kept` is none.
#[expect(clippy::too_many_arguments, reason = "JNI adds two")]
fn open_pairs(
    env: &mut Env,
    _: JClass,
    settings: JObject,
    classes: JObject,
    host: JObject,
    task: JObject,
    collection: jboolean,
    ids_kept: jlong,
) -> Result<jlong> {
    let context = host::context(env, &host, &task, &settings)?;
    let settings = convert::settings(env, &settings)?;
    let plan = match collection {
        true => SinkPlan::Collection(settings.write_options()),
        false => SinkPlan::Files(FileFormat::Dump, settings.output_codec()?),
    };
    let label = context.id.label.clone();
    let sink = Sink::open(&plan, context, settings.on_bad_record, 0, ids_kept.try_into().ok())?;
    let pairs = Pairs::new(sink, inputs::splits(env, &classes)?.files, label);
    Ok(register(Box::new(pairs) as Boxed, settings.on_bad_record))
}

fn write(env: &mut Env, _: JClass, id: jlong, batch: JByteArray, length: jint) -> Result<()> {
    let batch = convert::bytes(env, &batch, length)?.into_vec();
    call(id, |writer: &mut Boxed, _, report| writer.write(batch, report))
}

fn finish(_: &mut Env, _: JClass, id: jlong) -> Result<jboolean> {
    call(id, |writer: &mut Boxed, _, report| writer.finish(report))
}
