//! Java's `Host`, as the destination of a sink.

use std::io::{self, Write};
use std::sync::Arc;

use ferrodoop_engine::exec::TaskContext;
use ferrodoop_engine::io::{Destination, OutputFile, TaskId};
use jni::errors::Error;
use jni::objects::{JObject, JString};
use jni::refs::Global;
use jni::{Env, JValue, JavaVM, jni_sig, jni_str};

use crate::convert;
use crate::error::Result;

/// A Java object that Rust calls back.
pub struct Callback(JavaVM, Global<JObject<'static>>);

impl Callback {
    pub fn new(env: &mut Env, object: &JObject) -> jni::errors::Result<Self> {
        Ok(Self(env.get_java_vm()?, env.new_global_ref(object)?))
    }

    /// This fails on a thread that is not Java's, and does not attach it.
    pub fn call<T>(
        &self,
        call: impl FnOnce(&mut Env, &JObject) -> jni::errors::Result<T>,
    ) -> io::Result<T> {
        let caught = |env: &mut Env| {
            call(env, &self.1).map_err(|error| env.exception_catch().err().unwrap_or(error))
        };
        self.0.with_local_frame(4, caught).map_err(|error| match error {
            // Our own exceptions have whole messages.
            Error::CaughtJavaException { name, msg, .. } if name.starts_with("io.ferrodoop") => {
                io::Error::other(msg)
            }
            Error::CaughtJavaException { name, msg, .. } => {
                io::Error::other(format!("{name}: {msg}"))
            }
            error => io::Error::other(error.to_string()),
        })
    }
}

/// From Java's `Host`, `TaskId` and `Settings`.
pub fn context(
    env: &mut Env,
    host: &JObject,
    id: &JObject,
    settings: &JObject,
) -> Result<TaskContext> {
    let endpoints = convert::settings(env, settings)?.endpoints;
    let mut text = |name| -> Result<String> {
        let field = env.get_field(id, name, jni_sig!(JString))?.l()?;
        Ok(JString::cast_local(env, field)?.try_to_string(env)?)
    };
    let id = TaskId {
        label: text(jni_str!("label"))?,
        group: text(jni_str!("group"))?,
        output: text(jni_str!("output"))?,
        started: env.get_field(id, jni_str!("started"), jni_sig!(jlong))?.j()? as u32,
        index: env.get_field(id, jni_str!("index"), jni_sig!(jint))?.i()? as u64,
        attempt: env.get_field(id, jni_str!("attempt"), jni_sig!(jint))?.i()? as u32,
        reads_input: env.get_field(id, jni_str!("readsInput"), jni_sig!(jboolean))?.z()?,
    };
    Ok(TaskContext { id, endpoints, destination: Arc::new(Callback::new(env, host)?) })
}

impl Destination for Callback {
    fn create(&self, name: &str, codec: &str) -> io::Result<Box<dyn OutputFile>> {
        self.call(|env, host| {
            let (name, codec) = (JString::from_str(env, name)?, JString::from_str(env, codec)?);
            let signature = jni_sig!((JString, JString) -> io.ferrodoop.internal.Host::File);
            let file = env.call_method(
                host,
                jni_str!("create"),
                signature,
                &[JValue::Object(&name), JValue::Object(&codec)],
            )?;
            Ok(Box::new(Self::new(env, &file.l()?)?) as _)
        })
    }

    fn keep_alive(&self) -> io::Result<()> {
        self.call(|env, host| env.call_method(host, jni_str!("keepAlive"), jni_sig!(()), &[])?.v())
    }
}

impl Write for Callback {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.call(|env, file| {
            // SAFETY: `bytes` outlives the call. Java only reads the buffer, and keeps no reference to it.
            let buffer =
                unsafe { env.new_direct_byte_buffer(bytes.as_ptr().cast_mut(), bytes.len()) }?;
            env.call_method(
                file,
                jni_str!("write"),
                jni_sig!((java.nio.ByteBuffer)),
                &[JValue::Object(&buffer)],
            )?;
            Ok(bytes.len())
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl OutputFile for Callback {
    fn close(&mut self) -> io::Result<u64> {
        self.call(|env, file| {
            Ok(env.call_method(file, jni_str!("finish"), jni_sig!(() -> jlong), &[])?.j()? as u64)
        })
    }
}
