//! The steps of `sync`. A table and a commit are JSON.

use std::sync::Arc;

use ferrodoop_engine::exec::TaskContext;
use ferrodoop_engine::sync::{Load, Outcome, Sync, Table};
use jni::objects::{JByteArray, JClass, JObject, JString};
use jni::{Env, jni_sig, jni_str};

use crate::convert::{self, Strings, new_strings, optional_stage, string_in};
use crate::error::Result;
use crate::host::Callback;
use crate::inputs;

natives! { "io.ferrodoop.internal.TableSync":
    fn plan_load(sync: JObject) -> jbyte[];
    fn begin_load(sync: JObject) -> JString;
    fn run(sync: JObject, start: JString, stage: jbyte[], files: JObject, folder: JString, host: JObject, resources: JObject) -> JString[];
}

/// From Java's `TableSync`.
fn sync_of(env: &mut Env, sync: &JObject) -> Result<Sync> {
    let settings =
        env.get_field(sync, jni_str!("settings"), jni_sig!(io.ferrodoop.internal.Settings))?.l()?;
    let table = Table::from_json(&string_in(env, sync, jni_str!("table"))?.unwrap_or_default())?;
    Ok(Sync::new(convert::settings(env, &settings)?, table)?)
}

fn plan_load<'local>(
    env: &mut Env<'local>,
    _: JClass,
    sync: JObject,
) -> Result<JByteArray<'local>> {
    let plan = sync_of(env, &sync)?.load_stage()?.to_bytes()?;
    Ok(env.byte_array_from_slice(&plan)?)
}

fn begin_load<'local>(env: &mut Env<'local>, _: JClass, sync: JObject) -> Result<JString<'local>> {
    let start = sync_of(env, &sync)?.begin_load()?;
    Ok(JString::from_str(env, start)?)
}

#[expect(clippy::too_many_arguments, reason = "two of them are JNI's own")]
fn run<'local>(
    env: &mut Env<'local>,
    _: JClass,
    sync: JObject,
    start: JString,
    stage: JByteArray,
    files: JObject,
    folder: JString,
    host: JObject,
    resources: JObject,
) -> Result<Strings<'local>> {
    let load = match optional_stage(env, &stage)? {
        Some(stage) => Some(Load { start: start.try_to_string(env)?, stage }),
        None => None,
    };
    let (id, endpoints) = Default::default();
    let context = TaskContext { id, endpoints, destination: Arc::new(Callback::new(env, &host)?) };
    let (files, resources) = (inputs::splits(env, &files)?, convert::resources(env, &resources)?);
    let Outcome { commit, summary, message } =
        sync_of(env, &sync)?.run(load, files, &folder.try_to_string(env)?, context, resources)?;
    new_strings(env, &[commit, summary, message])
}
