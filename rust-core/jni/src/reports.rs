//! The text of `--report`.

use ferrodoop_engine::frontend::command;
use ferrodoop_engine::frontend::report::{CommandRun, JobRun};
use jni::objects::{JByteArray, JClass, JLongArray, JObject, JObjectArray, JString};
use jni::{Env, jni_sig, jni_str};

use crate::convert::{self, Strings, nullable, optional_stage, string_in, strings, strings_in};
use crate::error::Result;

natives! { "io.ferrodoop.internal.Reports":
    fn find_file(arguments: JString[]) -> JString;
    fn to_json(arguments: JString[], command: JObject, jobs: JObject[]) -> JString;
}

fn find_file<'local>(
    env: &mut Env<'local>,
    _: JClass,
    arguments: Strings,
) -> Result<JString<'local>> {
    let file = command::report_file(&strings(env, &arguments)?).map(String::from);
    nullable(env, file)
}

fn times(env: &mut Env, run: &JObject) -> Result<[i64; 2]> {
    let mut time = |name| env.get_field(run, name, jni_sig!(jlong))?.j();
    Ok([time(jni_str!("started"))?, time(jni_str!("ended"))?])
}

fn plan<'local>(env: &mut Env<'local>, run: &JObject) -> Result<JByteArray<'local>> {
    let plan = env.get_field(run, jni_str!("plan"), jni_sig!(jbyte[]))?.l()?;
    Ok(JByteArray::cast_local(env, plan)?)
}

fn job(env: &mut Env, run: &JObject) -> Result<JobRun> {
    let counts = env.get_field(run, jni_str!("counts"), jni_sig!(jlong[]))?.l()?;
    let (counts, plan) = (JLongArray::cast_local(env, counts)?, plan(env, run)?);
    Ok(JobRun {
        id: string_in(env, run, jni_str!("id"))?.unwrap_or_default(),
        stage: convert::stage(env, &plan)?,
        status: string_in(env, run, jni_str!("status"))?.unwrap_or_default(),
        times: times(env, run)?,
        counters: strings_in(env, run, jni_str!("counters"))?
            .into_iter()
            .zip(convert::longs(env, &counts)?)
            .collect(),
    })
}

fn to_json<'local>(
    env: &mut Env<'local>,
    _: JClass,
    arguments: Strings,
    command: JObject,
    jobs: JObjectArray,
) -> Result<JString<'local>> {
    let plan = plan(env, &command)?;
    let mut run = CommandRun {
        arguments: strings(env, &arguments)?,
        status: string_in(env, &command, jni_str!("status"))?.unwrap_or_default(),
        error: string_in(env, &command, jni_str!("error"))?,
        times: times(env, &command)?,
        stage: optional_stage(env, &plan)?,
        jobs: Vec::new(),
        sync: string_in(env, &command, jni_str!("sync"))?,
    };
    for index in 0..jobs.len(env)? {
        run.jobs.push(env.with_local_frame(16, |env| {
            let own = jobs.get_element(env, index)?;
            job(env, &own)
        })?);
    }
    Ok(JString::from_str(env, run.to_json())?)
}
