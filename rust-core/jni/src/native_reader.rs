//! The tasks that read a split.

use ferrodoop_engine::exec::{Key, Reader, Records};
use ferrodoop_engine::formats::Dialect;
use ferrodoop_engine::plan::{self, SourcePlan};
use jni::Env;
use jni::objects::{JByteArray, JClass, JObject};
use jni::sys::{jboolean, jfloat, jint, jlong};

use crate::error::Result;
use crate::handle::{call, register};
use crate::record_type::TYPES;
use crate::{convert, inputs};

natives! { "io.ferrodoop.internal.NativeReader":
    fn open_records(settings: JObject, inputs: JObject, record_type: jint) -> jlong;
    fn open_traffic(settings: JObject, inputs: JObject) -> jlong;
    fn prefetch(id: jlong, getters: jbyte[]) -> void;
    fn read(id: jlong) -> jboolean;
    fn progress(id: jlong) -> jfloat;
}

type Boxed = Box<dyn Reader>;

fn open_records(
    env: &mut Env,
    _: JClass,
    settings: JObject,
    inputs: JObject,
    record_type: jint,
) -> Result<jlong> {
    let (settings, split) = (convert::settings(env, &settings)?, inputs::splits(env, &inputs)?);
    let schema = &TYPES.get(record_type)?.schema;
    let source =
        SourcePlan::records(schema, &split, &settings)?.open(split, &settings.endpoints)?;
    Ok(register(Box::new(Records::new(source, schema, Key::Row)) as Boxed, settings.on_bad_record))
}

fn open_traffic(env: &mut Env, _: JClass, settings: JObject, inputs: JObject) -> Result<jlong> {
    let (settings, schema) = (convert::settings(env, &settings)?, plan::traffic()?);
    let plan =
        SourcePlan::Files(settings.text_options(&schema, Dialect::Logs), settings.splitting());
    let source = plan.open(inputs::splits(env, &inputs)?, &settings.endpoints)?;
    Ok(register(
        Box::new(Records::new(source, &schema, Key::FirstField)) as Boxed,
        settings.on_bad_record,
    ))
}

fn prefetch(env: &mut Env, _: JClass, id: jlong, getters: JByteArray) -> Result<()> {
    let getters = env.convert_byte_array(getters)?;
    call(id, |reader: &mut Boxed, _, _| reader.prefetch(&getters))
}

fn read(_: &mut Env, _: JClass, id: jlong) -> Result<jboolean> {
    call(id, |reader: &mut Boxed, out, report| reader.read(out, report))
}

fn progress(_: &mut Env, _: JClass, id: jlong) -> Result<jfloat> {
    call(id, |reader: &mut Boxed, _, _| Ok(reader.progress()))
}
