//! Java's `Inputs`, as the engine's files and splits.

use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, PoisonError};

use ferrodoop_engine::io::{Chunk, Files, Input, TextLayout};
use ferrodoop_engine::plan::{Receipt, Splits};
use ferrodoop_engine::types::Schema;
use ferrodoop_engine::writable::RecordClasses;
use jni::objects::{JByteArray, JLongArray, JObject, JObjectArray, JString};
use jni::{Env, JValue, jni_sig, jni_str};

use crate::convert::{longs, strings_in};
use crate::error::Result;
use crate::host::Callback;
use crate::record_type::TYPES;

/// Java's object, and the layout of the text in each folder that has been asked for.
struct Inputs(Arc<Callback>, Mutex<HashMap<String, Option<Arc<TextLayout>>>>);

/// Reads a file from an offset on. Java keeps the streams, so any number of these may be in use.
struct Cursor {
    inputs: Arc<Callback>,
    path: String,
    offset: u64,
}

pub fn splits(env: &mut Env, inputs: &JObject) -> Result<Splits> {
    let paths = strings_in(env, inputs, jni_str!("paths"))?;
    let mut numbers = |name| -> Result<_> {
        let array = env.get_field(inputs, name, jni_sig!(jlong[]))?.l()?;
        let array = JLongArray::cast_local(env, array)?;
        longs(env, &array)
    };
    let places = numbers(jni_str!("starts"))?.into_iter().zip(numbers(jni_str!("lengths"))?);
    let chunk =
        |(path, (start, length))| Chunk { path, start: start as u64, length: length as u64 };
    let ranges = env.get_field(inputs, jni_str!("ranges"), jni_sig!(jbyte[][]))?.l()?;
    let ranges = JObjectArray::<JByteArray>::cast_local(env, ranges)?;
    let count = ranges.len(env)?;
    let range = |index| {
        env.with_local_frame(2, |env| {
            ranges.get_element(env, index).and_then(|bytes| env.convert_byte_array(bytes))
        })
    };
    Ok(Splits {
        chunks: paths.into_iter().zip(places).map(chunk).collect(),
        ranges: (0..count).map(range).collect::<jni::errors::Result<_>>()?,
        files: Arc::new(Inputs(Callback::new(env, inputs)?.into(), Mutex::default())),
    })
}

impl Files for Inputs {
    fn open(&self, path: &str, offset: u64) -> io::Result<Input> {
        Ok(Box::new(Cursor { inputs: self.0.clone(), path: path.into(), offset }))
    }

    fn length(&self, path: &str) -> io::Result<u64> {
        self.0.call(|env, inputs| {
            let (path, signature) = (JString::from_str(env, path)?, jni_sig!((JString) -> jlong));
            Ok(env
                .call_method(inputs, jni_str!("length"), signature, &[JValue::Object(&path)])?
                .j()? as u64)
        })
    }

    fn layout_of(&self, path: &str) -> ferrodoop_engine::Result<Option<Arc<TextLayout>>> {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let mut known = self.1.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(folder) {
            let names = self.0.call(|env, inputs| {
                let path = JString::from_str(env, path)?;
                let signature = jni_sig!((JString) -> JString);
                let names = env.call_method(
                    inputs,
                    jni_str!("hiddenNamesBeside"),
                    signature,
                    &[JValue::Object(&path)],
                )?;
                JString::cast_local(env, names.l()?)?.try_to_string(env)
            })?;
            let layout =
                Receipt::among(names.split('/'))?.map(|receipt| receipt.layout()).transpose()?;
            known.insert(folder.into(), layout.flatten().map(Arc::new));
        }
        Ok(known[folder].clone())
    }
}

impl RecordClasses for Inputs {
    fn schema_of(&self, class: &str) -> io::Result<Option<Schema>> {
        let id = self.0.call(|env, inputs| {
            let class = JString::from_str(env, class)?;
            env.call_method(
                inputs,
                jni_str!("typeOf"),
                jni_sig!((JString) -> jint),
                &[JValue::Object(&class)],
            )?
            .i()
        });
        let id =
            id.map_err(|error| io::Error::other(format!("{error}; add its jar with -libjars")))?;
        Ok(TYPES.get(id).ok().map(|found| found.schema.clone()))
    }
}

impl Read for Cursor {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.inputs.call(|env, inputs| {
            let path = JString::from_str(env, &self.path)?;
            // SAFETY: `into` outlives the call, and Java keeps no reference to the buffer after it.
            let buffer = unsafe { env.new_direct_byte_buffer(into.as_mut_ptr(), into.len()) }?;
            let arguments =
                [JValue::Object(&path), JValue::Long(self.offset as i64), JValue::Object(&buffer)];
            let signature = jni_sig!((JString, jlong, java.nio.ByteBuffer) -> jint);
            env.call_method(inputs, jni_str!("read"), signature, &arguments)?.i()
        })?;
        self.offset += count as u64;
        Ok(count as usize)
    }
}
