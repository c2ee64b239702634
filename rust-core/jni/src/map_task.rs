//! A stage's map task, which gives a reader for each step of its work.

use std::sync::Arc;

use ferrodoop_engine::exec::{MapTask, Reader};
use jni::Env;
use jni::objects::{JByteArray, JClass, JObject};
use jni::sys::jlong;

use crate::error::Result;
use crate::handle::{call, register};
use crate::{convert, host, inputs};

natives! { "io.ferrodoop.internal.MapTask":
    fn open(plan: jbyte[], resources: JObject) -> jlong;
    fn open_split(id: jlong, endpoints: JObject, inputs: JObject, host: JObject, task: JObject) -> jlong;
    fn open_sort(id: jlong) -> jlong;
    fn open_blocks(id: jlong) -> jlong;
    fn open_part(id: jlong, endpoints: JObject, host: JObject, task: JObject) -> jlong;
}

fn open(env: &mut Env, _: JClass, plan: JByteArray, resources: JObject) -> Result<jlong> {
    let task = MapTask::new(convert::stage(env, &plan)?, convert::resources(env, &resources)?);
    Ok(register(task, Default::default()))
}

/// The task's handle is not locked while the reader opens, so several threads can open theirs at once.
fn reader(
    id: jlong,
    open: impl FnOnce(&Arc<MapTask>) -> ferrodoop_engine::Result<Box<dyn Reader>>,
) -> Result<jlong> {
    let task = call(id, |task: &mut Arc<MapTask>, _, _| Ok(task.clone()))?;
    Ok(register(open(&task)?, task.stage().on_bad_record))
}

fn open_split(
    env: &mut Env,
    _: JClass,
    id: jlong,
    endpoints: JObject,
    inputs: JObject,
    host: JObject,
    task: JObject,
) -> Result<jlong> {
    let (split, context) =
        (inputs::splits(env, &inputs)?, host::context(env, &host, &task, &endpoints)?);
    reader(id, |task| task.split(split, context))
}

fn open_sort(_: &mut Env, _: JClass, id: jlong) -> Result<jlong> {
    reader(id, |task| Ok(task.sort()))
}

fn open_blocks(_: &mut Env, _: JClass, id: jlong) -> Result<jlong> {
    reader(id, |task| task.blocks())
}

fn open_part(
    env: &mut Env,
    _: JClass,
    id: jlong,
    endpoints: JObject,
    host: JObject,
    task: JObject,
) -> Result<jlong> {
    let context = host::context(env, &host, &task, &endpoints)?;
    reader(id, |task| task.part(context))
}
