//! Fields of a `BsonWritable`, by dotted path.

use ferrodoop_engine::document::{self, json, parts};
use ferrodoop_engine::types::{Kind, Value};
use jni::Env;
use jni::elements::ReleaseMode;
use jni::objects::{JByteArray, JClass, JString};
use jni::sys::{jboolean, jint, jlong};

use crate::convert::new_bytes;
use crate::error::Result;
use crate::per_record::Raw;

natives! { "io.ferrodoop.internal.Documents":
    fn parse(json: JString) -> jbyte[];
    fn describe(document: jbyte[], path: JString) -> jlong;
    fn to_json(document: jbyte[], path: JString, canonical: jboolean) -> JString;
    fn get_long(document: jbyte[], path: JString, kind: jint) -> jlong;
    fn is_null(document: jbyte[], path: JString, kind: jint) -> jboolean;
    fn get_string(document: jbyte[], path: JString, kind: jint) -> JString;
    fn get_bytes(document: jbyte[], path: JString, kind: jint) -> jbyte[];
    fn hold_long(kind: jint, value: jlong) -> jbyte[];
    fn hold_string(kind: jint, value: JString) -> jbyte[];
    fn hold_bytes(kind: jint, value: jbyte[]) -> jbyte[];
    fn hold_found(document: jbyte[], path: JString) -> jbyte[];
    fn split(document: jbyte[], array: JString) -> jbyte[];
    fn join(parts: jbyte[], as_array: jboolean) -> jbyte[];
}

/// Looks at the document where it lies, as it may be large and the field small.
fn look<T>(
    env: &Env,
    document: &JByteArray,
    path: &JString,
    look: impl FnOnce(&[u8], &str) -> ferrodoop_engine::Result<T>,
) -> Result<T> {
    let path = path.mutf8_chars(env)?;
    let path = path.to_str();
    // SAFETY: until the guard drops, nothing calls JNI or blocks, and the bytes are only read. As
    // with any Writable, the caller does not change the object from another thread meanwhile.
    let bytes = unsafe { document.get_elements_critical(env, ReleaseMode::NoCopyBack)? };
    Ok(look(bytemuck::cast_slice(&bytes), &path)?)
}

fn get<T>(
    env: &Env,
    document: &JByteArray,
    path: &JString,
    kind: jint,
    take: impl FnOnce(Value, Kind) -> T,
) -> Result<T> {
    let kind = Kind::ALL[kind as usize].1;
    look(env, document, path, |bytes, path| {
        document::get(bytes, path, kind, |value| take(value, kind))
    })
}

fn parse<'local>(env: &mut Env<'local>, _: JClass, text: JString) -> Result<JByteArray<'local>> {
    let bytes = json::to_bson(&text.try_to_string(env)?)?;
    new_bytes(env, Some(&bytes))
}

/// The BSON type in the low byte and an array's size above it, or zero if nothing is there.
fn describe(env: &mut Env, _: JClass, document: JByteArray, path: JString) -> Result<jlong> {
    Ok(look(env, &document, &path, document::describe)?
        .map_or(0, |(kind, size)| (size as jlong) << 8 | jlong::from(kind)))
}

fn to_json<'local>(
    env: &mut Env<'local>,
    _: JClass,
    document: JByteArray,
    path: JString,
    canonical: jboolean,
) -> Result<JString<'local>> {
    let form = if canonical { json::Form::Canonical } else { json::Form::Relaxed };
    match look(env, &document, &path, |bytes, path| document::to_json(bytes, path, form))? {
        Some(text) => Ok(JString::from_str(env, text)?),
        None => Ok(JString::null()),
    }
}

/// The least long also stands for null, so that Java seldom has to ask which it is.
fn get_long(
    env: &mut Env,
    _: JClass,
    document: JByteArray,
    path: JString,
    kind: jint,
) -> Result<jlong> {
    get(env, &document, &path, kind, |value, _| value.to_long().unwrap_or(jlong::MIN))
}

fn is_null(
    env: &mut Env,
    _: JClass,
    document: JByteArray,
    path: JString,
    kind: jint,
) -> Result<jboolean> {
    get(env, &document, &path, kind, |value, _| value.is_null())
}

fn get_string<'local>(
    env: &mut Env<'local>,
    _: JClass,
    document: JByteArray,
    path: JString,
    kind: jint,
) -> Result<JString<'local>> {
    let chars = get(env, &document, &path, kind, |value, kind| value.to_chars(kind))??;
    Ok(Raw::of(env).new_chars(chars))
}

fn get_bytes<'local>(
    env: &mut Env<'local>,
    _: JClass,
    document: JByteArray,
    path: JString,
    kind: jint,
) -> Result<JByteArray<'local>> {
    let bytes = get(env, &document, &path, kind, |value, _| value.to_bytes().map(<[u8]>::to_vec))?;
    new_bytes(env, bytes.as_deref())
}

fn hold_long<'local>(
    env: &mut Env<'local>,
    _: JClass,
    kind: jint,
    value: jlong,
) -> Result<JByteArray<'local>> {
    let kind = Kind::ALL[kind as usize].1;
    new_bytes(env, Some(&parts::hold(kind, kind.of_long(value))?))
}

fn hold_string<'local>(
    env: &mut Env<'local>,
    _: JClass,
    kind: jint,
    value: JString,
) -> Result<JByteArray<'local>> {
    let held = parts::hold_text(Kind::ALL[kind as usize].1, value.mutf8_chars(env)?.to_bytes())?;
    new_bytes(env, Some(&held))
}

fn hold_bytes<'local>(
    env: &mut Env<'local>,
    _: JClass,
    kind: jint,
    value: JByteArray,
) -> Result<JByteArray<'local>> {
    let (kind, bytes) = (Kind::ALL[kind as usize].1, env.convert_byte_array(value)?);
    new_bytes(env, Some(&parts::hold(kind, kind.of_bytes(&bytes)?)?))
}

fn hold_found<'local>(
    env: &mut Env<'local>,
    _: JClass,
    document: JByteArray,
    path: JString,
) -> Result<JByteArray<'local>> {
    let held = look(env, &document, &path, parts::hold_found)?;
    new_bytes(env, held.as_deref())
}

/// With no path of an array, it splits the document itself.
fn split<'local>(
    env: &mut Env<'local>,
    _: JClass,
    document: JByteArray,
    array: JString,
) -> Result<JByteArray<'local>> {
    let parts = match array.is_null() {
        true => parts::split(&env.convert_byte_array(document)?, None)?,
        false => look(env, &document, &array, |bytes, path| parts::split(bytes, Some(path)))?,
    };
    new_bytes(env, Some(&parts))
}

fn join<'local>(
    env: &mut Env<'local>,
    _: JClass,
    parts: JByteArray,
    as_array: jboolean,
) -> Result<JByteArray<'local>> {
    let parts = env.convert_byte_array(parts)?;
    new_bytes(env, Some(&if as_array { parts::join_array(&parts) } else { parts::join(&parts) }?))
}
