//! Copies between Java's arrays and strings and Rust's.

use std::path::Path;

use ferrodoop_engine::exec::Resources;
use ferrodoop_engine::plan::{Settings, Stage};
use jni::objects::{JByteArray, JLongArray, JObject, JObjectArray, JString};
use jni::strings::JNIStr;
use jni::sys::jint;
use jni::{Env, jni_sig, jni_str};
use smallvec::SmallVec;

use crate::error::Result;

pub type Strings<'local> = JObjectArray<'local, JString<'local>>;

/// Most records fit here, and need no allocation.
pub type Small = SmallVec<u8, 64>;

/// The first bytes of the array.
#[inline]
pub fn bytes(env: &Env, array: &JByteArray, length: jint) -> Result<Small> {
    let length = usize::try_from(length).map_err(|_| jni::errors::Error::IndexOutOfBounds)?;
    let mut bytes = smallvec::from_elem(0, length);
    array.get_region(env, 0, bytemuck::cast_slice_mut(&mut bytes))?;
    Ok(bytes)
}

pub fn put_bytes(env: &Env, array: &JByteArray, bytes: &[u8]) -> Result<()> {
    Ok(array.set_region(env, 0, bytemuck::cast_slice(bytes))?)
}

/// Null for none.
pub fn new_bytes<'local>(
    env: &mut Env<'local>,
    bytes: Option<&[u8]>,
) -> Result<JByteArray<'local>> {
    Ok(bytes.map(|bytes| env.byte_array_from_slice(bytes)).transpose()?.unwrap_or_default())
}

pub fn longs(env: &Env, array: &JLongArray) -> Result<SmallVec<i64, 8>> {
    let mut longs = smallvec::from_elem(0, array.len(env)?);
    array.get_region(env, 0, &mut longs)?;
    Ok(longs)
}

pub fn new_longs<'local>(env: &mut Env<'local>, longs: &[i64]) -> Result<JLongArray<'local>> {
    let array = JLongArray::new(env, longs.len())?;
    array.set_region(env, 0, longs)?;
    Ok(array)
}

pub fn strings(env: &mut Env, array: &Strings) -> Result<Vec<String>> {
    let count = array.len(env)?;
    let string = |index| {
        env.with_local_frame(2, |env| Ok(array.get_element(env, index)?.try_to_string(env)?))
    };
    (0..count).map(string).collect()
}

pub fn new_strings<'local>(
    env: &mut Env<'local>,
    strings: &[impl AsRef<str>],
) -> Result<Strings<'local>> {
    let array = JObjectArray::<JString>::new(env, strings.len(), JString::null())?;
    for (index, string) in strings.iter().enumerate() {
        let string = JString::from_str(env, string)?;
        array.set_element(env, index, &string)?;
        env.delete_local_ref(string);
    }
    Ok(array)
}

/// A field that is an array of strings.
pub fn strings_in(env: &mut Env, object: &JObject, field: &JNIStr) -> Result<Vec<String>> {
    let array = env.get_field(object, field, jni_sig!(JString[]))?.l()?;
    let array = Strings::cast_local(env, array)?;
    strings(env, &array)
}

/// From Java's `Settings`.
pub fn settings(env: &mut Env, object: &JObject) -> Result<Settings> {
    let pairs = strings_in(env, object, jni_str!("pairs"))?;
    let mut settings = Settings::new(pairs.as_chunks().0.iter().map(|[key, value]| (key, value)))?;
    let passwords = strings_in(env, object, jni_str!("passwords"))?;
    settings.endpoints.passwords = passwords.try_into().unwrap_or_default();
    Ok(settings)
}

pub fn stage(env: &Env, plan: &JByteArray) -> Result<Stage> {
    Ok(Stage::from_bytes(&env.convert_byte_array(plan)?)?)
}

/// A field that is a count.
pub fn count_in(env: &mut Env, object: &JObject, field: &JNIStr) -> Result<usize> {
    Ok(env.get_field(object, field, jni_sig!(jlong))?.j()?.max(0) as usize)
}

/// From Java's `Resources`.
pub fn resources(env: &mut Env, object: &JObject) -> Result<Resources> {
    let folder = env.get_field(object, jni_str!("folder"), jni_sig!(JString))?.l()?;
    Ok(Resources {
        folder: Path::new(&JString::cast_local(env, folder)?.try_to_string(env)?).into(),
        threads: count_in(env, object, jni_str!("threads"))?.max(1),
        off_heap: count_in(env, object, jni_str!("offHeap"))?,
    })
}

/// Nothing if the plan is null.
pub fn optional_stage(env: &Env, plan: &JByteArray) -> Result<Option<Stage>> {
    (!plan.is_null()).then(|| stage(env, plan)).transpose()
}

pub fn nullable<'local>(env: &mut Env<'local>, text: Option<String>) -> Result<JString<'local>> {
    Ok(text.map(|text| JString::from_str(env, text)).transpose()?.unwrap_or_default())
}

/// A field that is a string, or null.
pub fn string_in(env: &mut Env, object: &JObject, field: &JNIStr) -> Result<Option<String>> {
    let text = env.get_field(object, field, jni_sig!(JString))?.l()?;
    let text = JString::cast_local(env, text)?;
    Ok((!text.is_null()).then(|| text.try_to_string(env)).transpose()?)
}
