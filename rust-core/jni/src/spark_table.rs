//! Spark's tables, scans and writes. Options are keys and values by turns, and schemas are Spark's JSON.

use std::sync::Arc;

use ferrodoop_engine::base::{OnBadRecord, framed};
use ferrodoop_engine::spark::{self, Attempt, Direction, Options, Scan, Stream, Write};
use jni::objects::{JByteArray, JClass, JLongArray, JObject, JString};
use jni::sys::{jboolean, jint, jlong};
use jni::{Env, jni_sig, jni_str};

use crate::convert::{self, Strings, new_strings, string_in, strings, strings_in};
use crate::error::Result;
use crate::handle::register;
use crate::host::Callback;
use crate::inputs;

natives! { "io.ferrodoop.internal.SparkTable":
    fn paths(options: JString[]) -> JString[];
    fn pins(options: JString[]) -> JString[];
    fn name(options: JString[], writes: jboolean) -> JString;
    fn names(options: JString[], database: JString) -> JString[];
    fn infer_schema(options: JString[], files: JObject, spark_version: JString) -> JString;
    fn prepare_schema(options: JString[], given: JString, plan: JString, files: JObject) -> JString;
    fn pushes_limit(scan: JObject) -> jboolean;
    fn prunes_columns(scan: JObject) -> jboolean;
    fn filter(scan: JObject, predicates: JString[]) -> jbyte[];
    fn describe(scan: JObject) -> JString;
    fn splits(scan: JObject) -> jbyte[];
    fn open_scan(scan: JObject, inputs: JObject) -> jlong;
    fn first_offset(scan: JObject) -> JString;
    fn cluster_time(scan: JObject) -> jlong;
    fn next_offset(scan: JObject, start: JString, until: jlong) -> JString;
    fn has_events(offset: JString) -> jboolean;
    fn open_batch(scan: JObject, offset: JString) -> jlong;
    fn open_write(write: JObject, attempt: jlong[], host: JObject) -> jlong;
    fn take_step(write: JObject, step: jint, attempts: jlong[]) -> void;
}

fn options_of(pairs: &[String], writes: bool) -> Result<Options> {
    let pairs: Vec<_> =
        pairs.as_chunks().0.iter().cloned().map(|[key, value]| (key, value)).collect();
    Ok(Options::new(&pairs, if writes { Direction::Write } else { Direction::Read })?)
}

/// From Java's `SparkTable.Scan`.
fn scan_of(env: &mut Env, scan: &JObject) -> Result<Scan> {
    let options = options_of(&strings_in(env, scan, jni_str!("options"))?, false)?;
    let table = string_in(env, scan, jni_str!("table"))?.unwrap_or_default();
    let wanted = string_in(env, scan, jni_str!("wanted"))?.unwrap_or_default();
    let is_declared = env.get_field(scan, jni_str!("isDeclared"), jni_sig!(jboolean))?.z()?;
    let filter = env.get_field(scan, jni_str!("filter"), jni_sig!(jbyte[]))?.l()?;
    let filter = JByteArray::cast_local(env, filter)?;
    let filter = env.convert_byte_array(filter)?;
    let limit = env.get_field(scan, jni_str!("limit"), jni_sig!(jint))?.i()?;
    Ok(Scan::new(options, &table, is_declared, &wanted, &filter, limit.try_into().ok())?)
}

/// From Java's `SparkTable.Write`.
fn write_of(env: &mut Env, write: &JObject) -> Result<Write> {
    let options = options_of(&strings_in(env, write, jni_str!("options"))?, true)?;
    let schema = string_in(env, write, jni_str!("schema"))?.unwrap_or_default();
    let run = string_in(env, write, jni_str!("run"))?.unwrap_or_default();
    let started = convert::count_in(env, write, jni_str!("started"))? as u32;
    let overwrites = env.get_field(write, jni_str!("overwrites"), jni_sig!(jboolean))?.z()?;
    Ok(Write::new(&options, &schema, run, started, overwrites)?)
}

/// Each attempt is three numbers.
fn attempts_of(env: &Env, numbers: &JLongArray) -> Result<Vec<Attempt>> {
    let attempt = |numbers: &[i64; 3]| {
        let [partition, stage, number] = numbers.map(|number| number as u32);
        Attempt { partition, stage, number }
    };
    Ok(convert::longs(env, numbers)?.as_chunks().0.iter().map(attempt).collect())
}

fn paths<'local>(env: &mut Env<'local>, _: JClass, options: Strings) -> Result<Strings<'local>> {
    let paths = options_of(&strings(env, &options)?, false)?.paths()?;
    new_strings(env, &paths)
}

fn pins<'local>(env: &mut Env<'local>, _: JClass, options: Strings) -> Result<Strings<'local>> {
    let pins = options_of(&strings(env, &options)?, false)?.pins()?;
    new_strings(env, &pins)
}

fn name<'local>(
    env: &mut Env<'local>,
    _: JClass,
    options: Strings,
    writes: jboolean,
) -> Result<JString<'local>> {
    let name = options_of(&strings(env, &options)?, writes)?.name()?;
    Ok(JString::from_str(env, name)?)
}

fn names<'local>(
    env: &mut Env<'local>,
    _: JClass,
    options: Strings,
    database: JString,
) -> Result<Strings<'local>> {
    let database = (!database.is_null()).then(|| database.try_to_string(env)).transpose()?;
    let names = options_of(&strings(env, &options)?, false)?.names(database.as_deref())?;
    new_strings(env, &names)
}

fn infer_schema<'local>(
    env: &mut Env<'local>,
    _: JClass,
    options: Strings,
    files: JObject,
    spark_version: JString,
) -> Result<JString<'local>> {
    let (options, files) =
        (options_of(&strings(env, &options)?, false)?, inputs::splits(env, &files)?);
    let schema = spark::infer_schema(&options, files, &spark_version.try_to_string(env)?)?;
    Ok(JString::from_str(env, schema)?)
}

fn prepare_schema<'local>(
    env: &mut Env<'local>,
    _: JClass,
    options: Strings,
    given: JString,
    plan: JString,
    files: JObject,
) -> Result<JString<'local>> {
    let plan = (!plan.is_null()).then(|| plan.try_to_string(env)).transpose()?;
    let options = options_of(&strings(env, &options)?, plan.is_some())?;
    let (given, files) = (given.try_to_string(env)?, inputs::splits(env, &files)?);
    Ok(JString::from_str(env, spark::prepare_schema(&options, &given, plan.as_deref(), files)?)?)
}

fn pushes_limit(env: &mut Env, _: JClass, scan: JObject) -> Result<jboolean> {
    Ok(scan_of(env, &scan)?.pushes_down()?)
}

fn prunes_columns(env: &mut Env, _: JClass, scan: JObject) -> Result<jboolean> {
    Ok(scan_of(env, &scan)?.prunes_columns()?)
}

fn filter<'local>(
    env: &mut Env<'local>,
    _: JClass,
    scan: JObject,
    predicates: Strings,
) -> Result<JByteArray<'local>> {
    let filter = scan_of(env, &scan)?.filter(&strings(env, &predicates)?)?;
    Ok(env.byte_array_from_slice(&filter)?)
}

fn describe<'local>(env: &mut Env<'local>, _: JClass, scan: JObject) -> Result<JString<'local>> {
    let text = scan_of(env, &scan)?.describe()?;
    Ok(JString::from_str(env, text)?)
}

/// For each split: its rows and its bytes as longs, and then itself after its length.
fn splits<'local>(env: &mut Env<'local>, _: JClass, scan: JObject) -> Result<JByteArray<'local>> {
    let mut out = Vec::new();
    for split in scan_of(env, &scan)?.splits()? {
        let bytes = split.to_bytes()?;
        out.extend([split.rows, split.bytes].map(u64::to_be_bytes).as_flattened());
        framed(&mut out, |out| out.extend(bytes));
    }
    Ok(env.byte_array_from_slice(&out)?)
}

fn open_scan(env: &mut Env, _: JClass, scan: JObject, inputs: JObject) -> Result<jlong> {
    let (reader, on_bad_record) = scan_of(env, &scan)?.open(inputs::splits(env, &inputs)?)?;
    Ok(register(reader, on_bad_record))
}

fn first_offset<'local>(
    env: &mut Env<'local>,
    _: JClass,
    scan: JObject,
) -> Result<JString<'local>> {
    let offset = scan_of(env, &scan)?.stream()?.first_offset()?;
    Ok(JString::from_str(env, offset)?)
}

fn cluster_time(env: &mut Env, _: JClass, scan: JObject) -> Result<jlong> {
    Ok(scan_of(env, &scan)?.stream()?.now()? as jlong)
}

fn next_offset<'local>(
    env: &mut Env<'local>,
    _: JClass,
    scan: JObject,
    start: JString,
    until: jlong,
) -> Result<JString<'local>> {
    let until = (until != 0).then_some(until as u64);
    let offset = scan_of(env, &scan)?.stream()?.next_offset(&start.try_to_string(env)?, until)?;
    Ok(JString::from_str(env, offset)?)
}

fn has_events(env: &mut Env, _: JClass, offset: JString) -> Result<jboolean> {
    Ok(Stream::has_events(&offset.try_to_string(env)?)?)
}

fn open_batch(env: &mut Env, _: JClass, scan: JObject, offset: JString) -> Result<jlong> {
    let (reader, on_bad_record) = scan_of(env, &scan)?.open_batch(&offset.try_to_string(env)?)?;
    Ok(register(reader, on_bad_record))
}

fn open_write(
    env: &mut Env,
    _: JClass,
    write: JObject,
    attempt: JLongArray,
    host: JObject,
) -> Result<jlong> {
    let (write, attempts) = (write_of(env, &write)?, attempts_of(env, &attempt)?);
    Ok(register(write.open(attempts[0], Arc::new(Callback::new(env, &host)?))?, OnBadRecord::Fail))
}

/// `step` is the number of a constant of Java's enum.
fn take_step(
    env: &mut Env,
    _: JClass,
    write: JObject,
    step: jint,
    attempts: JLongArray,
) -> Result<()> {
    let (write, attempts) = (write_of(env, &write)?, attempts_of(env, &attempts)?);
    Ok(match step {
        0 => write.set_up(),
        1 => write.discard(attempts.into_iter()),
        2 | 3 => write.commit(&attempts, step == 3),
        _ => write.abort(&attempts),
    }?)
}
